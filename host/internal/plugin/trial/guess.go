package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// guessed tries a class that no sample uses, with columns of one type after another until it accepts them.
func (t *Trial) guessed(ctx context.Context, class abi.Class) Result {
	r := Result{Subject: "class " + class.Name, Skipped: true}
	for _, kind := range []vec.Kind{vec.Void, vec.String, vec.Int64, vec.Float64, vec.Timestamp, vec.Date, vec.Int32, vec.Binary, vec.Bool} {
		node := t.guess(class, kind)
		s, err := t.class(ctx, "test", node, madeUp(node.Inputs[0].Schema))
		if err == nil {
			if _, _, err = s.run([]vec.Batch{s.rows}); err == nil || !isRefusal(err) && !t.inventsSettings(class) {
				r = Result{Subject: r.Subject, Notes: []string{"made-up rows"}, Err: err}
				if err == nil {
					r.Err = s.check(&r)
				}
				return r
			}
		}
		if r.Err == nil {
			r.Err = err
		}
	}
	return r
}

// inventsSettings reports whether a class needs a value that cannot be guessed, so that its error may be the guess's fault.
func (t *Trial) inventsSettings(class abi.Class) bool {
	return class.NeedsOutput || slices.ContainsFunc(class.Properties, func(p abi.Property) bool {
		_, given := t.Properties[t.keyOf(p)]
		return !given && p.Required && p.Default == nil && p.Type != abi.PropertyColumn && p.Type != abi.PropertyColumns
	})
}

// guess makes up a node. The columns that its properties name are of a kind or, for Void, as the property's name hints.
func (t *Trial) guess(class abi.Class, kind vec.Kind) plan.Custom {
	schema := vec.Schema{{Name: "id", Type: vec.Int64.Type()}, {Name: "name", Type: vec.String.Type()}, {Name: "amount", Type: vec.Float64.Type()}}
	var properties plan.Members
	for _, p := range class.Properties {
		text, given := t.Properties[t.keyOf(p)]
		isColumn := p.Type == abi.PropertyColumn || p.Type == abi.PropertyColumns
		switch {
		case given:
		case isColumn && p.Default != nil:
			text = strings.Join(p.Default.Texts, ",")
		case !p.Required || p.Default != nil:
			continue
		case isColumn:
			text = p.Name + "_value"
		case p.Type == abi.PropertyBoolean:
			text = "false"
		default:
			text = "1"
		}
		properties = append(properties, valueOf(p, text))
		for name := range strings.SplitSeq(text, ",") {
			if isColumn && name != "" && schema.Index(name) < 0 {
				schema = append(schema, vec.Field{Name: name, Type: kindFor(p.Name, kind).Type()})
			}
		}
	}
	node := plan.Custom{Extension: textValue(t.Extension), Class: textValue(class.Name), Properties: plan.Value{Data: properties}}
	for i := range max(class.MinInputs, 1) {
		node.Inputs, node.InputNames = append(node.Inputs, scan(schema, madeUp(schema))), append(node.InputNames, fmt.Sprint("input", i+1))
	}
	if class.NeedsOutput {
		node.Output = schema
	}
	return node
}

func kindFor(property string, kind vec.Kind) vec.Kind {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(property), word) })
	}
	switch {
	case kind != vec.Void:
		return kind
	case has("time"):
		return vec.Timestamp
	case has("date", "day"):
		return vec.Date
	case has("lat", "lon", "amount", "price"):
		return vec.Float64
	}
	return vec.String
}

func textValue(text string) plan.Value { return plan.Value{Data: diag.Text{Value: text}} }

// valueOf reads a flag's text as a property's type. What is not of that type stays text, for the class to refuse.
func valueOf(p abi.Property, text string) plan.Value {
	var data any
	var err error
	switch p.Type {
	case abi.PropertyInteger:
		data, err = strconv.ParseInt(text, 10, 64)
	case abi.PropertyFloat:
		data, err = strconv.ParseFloat(text, 64)
	case abi.PropertyBoolean:
		data, err = strconv.ParseBool(text)
	case abi.PropertyStrings, abi.PropertyColumns:
		items := plan.List{}
		for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) {
			items = append(items, textValue(item))
		}
		data = items
	}
	if data == nil || err != nil {
		data = diag.Text{Value: text}
	}
	return plan.Value{Key: p.Name, Data: data}
}

// keyOf returns a property's name as the user spelled it.
func (t *Trial) keyOf(p abi.Property) (key string) {
	for name := range t.Properties {
		if strings.EqualFold(name, p.Name) {
			key = name
		}
	}
	return cmp.Or(key, p.Name)
}

func (t *Trial) overridden(class abi.Class, properties plan.Value) plan.Value {
	members := plan.Members(slices.Clone(properties.Items()))
	for _, p := range class.Properties {
		if text, given := t.Properties[t.keyOf(p)]; given {
			members = append(slices.DeleteFunc(members, func(v plan.Value) bool { return strings.EqualFold(v.Key, p.Name) }), valueOf(p, text))
		}
	}
	properties.Data = members
	return properties
}

func (t *Trial) checkProperties() error {
	var known []string
	for _, class := range t.Offered.Classes {
		for _, p := range class.Properties {
			known = append(known, t.keyOf(p))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Properties)) {
		if !slices.Contains(known, name) {
			return diag.Errorf(diag.Span{}, "no class of %s has the property %q", t.Extension, name).WithHint(diag.Suggest(name, known))
		}
	}
	return nil
}
