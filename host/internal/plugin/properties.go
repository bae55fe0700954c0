package plugin

import (
	"slices"
	"strings"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// bindProperties checks the node's properties against the class's declarations, and reports every fault.
func (c *class) bindProperties(primary []abi.Field) (values []abi.Value, problems diag.List) {
	var names []string
	for _, declared := range c.declared.Properties {
		names = append(names, declared.Name)
	}
	given := map[int]plan.Value{}
	for _, member := range c.node.Properties.Items() {
		i := indexFold(names, member.Key)
		if _, twice := given[i]; twice {
			problems.Add(diag.Errorf(member.KeySpan, "property %q is given twice", names[i]))
		} else if i < 0 && c.extension.takesAnyProperty {
			value, err := undeclaredValue(member)
			problems.Add(err)
			values = append(values, value)
		} else if i < 0 && !c.declared.AnyProperties {
			problems.Add(diag.Errorf(member.KeySpan, "class %q has no property %q", c.declared.Name, member.Key).
				WithHint(diag.Suggest(member.Key, names)))
		} else if i >= 0 {
			given[i] = member
		}
	}
	for i, declared := range c.declared.Properties {
		value, err := c.bindProperty(declared, given[i], primary)
		if problems.Add(err); value != nil {
			values = append(values, *value)
		}
	}
	return values, problems
}

func (c *class) bindProperty(declared abi.Property, given plan.Value, primary []abi.Field) (*abi.Value, error) {
	if declared.Secret {
		c.extension.secrets.Add(given.String())
	}
	if declared.Type == abi.PropertyColumn || declared.Type == abi.PropertyColumns {
		if err := c.checkColumns(declared.Name, given); err != nil {
			return nil, err
		}
	}
	value, err := declared.Bind(plainValue(given), primary)
	switch {
	case err == nil:
		return value, nil
	case given.IsSet():
		return nil, given.Errorf("%w", err)
	}
	return nil, c.node.Class.Errorf("class %q: %w", c.declared.Name, c.extension.clean(err)).
		WithHint(c.extension.presentable(declared.Description))
}

func (c *class) checkColumns(property string, given plan.Value) error {
	var problems diag.List
	schema := c.node.Inputs[0].Schema
	for _, item := range append([]plan.Value{given}, given.Items()...) {
		if name, ok := item.Data.(diag.Text); ok && schema.Index(name.Value) < 0 {
			problems.Add(item.Errorf("property %q: the input has no column %q", property, name.Value).
				WithHint(diag.Suggest(name.Value, schema.Names())))
		}
	}
	return problems.Err()
}

func plainValue(v plan.Value) any {
	switch data := v.Data.(type) {
	case diag.Text:
		return data.Value
	case plan.List:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = plainValue(item)
		}
		return items
	}
	return v.Data
}

// propertySpan is where a property stands in the file, or else the class does.
func (c *class) propertySpan(name string) diag.Span {
	for _, member := range c.node.Properties.Items() {
		if strings.EqualFold(member.Key, name) {
			return member.Span
		}
	}
	return c.node.Class.Span
}

// withoutSecrets points diagnostics at a copy of the file in which secrets are starred, since an error shows its line.
// A misspelt key may have been meant as a secret, so its value is starred too if the class has any.
func (c *class) withoutSecrets(err error) error {
	isSecret := func(p abi.Property) bool { return p.Secret }
	source := c.node.Properties.Span.Source
	if err == nil || source == nil || !slices.ContainsFunc(c.declared.Properties, isSecret) {
		return err
	}
	text := []byte(source.Text)
	for _, member := range c.node.Properties.Items() {
		open := func(p abi.Property) bool { return !p.Secret && strings.EqualFold(p.Name, member.Key) }
		if member.Span.Source != source || slices.ContainsFunc(c.declared.Properties, open) {
			continue
		}
		for i := member.Span.Start; i < member.Span.End; i++ {
			if text[i] != '\n' {
				text[i] = '*'
			}
		}
	}
	starred := &diag.Source{Name: source.Name, Text: string(text)}
	problems := diag.At(diag.Span{}, err)
	for _, problem := range problems {
		if problem.Span.Source == source {
			problem.Span.Source = starred
		}
	}
	return problems
}
