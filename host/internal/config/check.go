package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// MaxErrors is about where the search for more errors in a file stops.
const MaxErrors = 500

// ErrStrayKey is the cause of an error about a key that is like no known one. The rest of its table can be trusted.
var ErrStrayKey = errors.New("unknown key")

// Check holds a table to its declared keys. It returns the table with defaults added, and without the members that
// are wrong.
func Check(table plan.Value, options []plan.Option) (plan.Value, diag.List) {
	var c checker
	return c.table(table, options), c.problems
}

type checker struct{ problems diag.List }

func (c *checker) table(table plan.Value, options []plan.Option) plan.Value {
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = option.Name
	}
	members, hints := plan.Members{}, map[string]bool{}
	for _, member := range table.Items() {
		if len(c.problems) >= MaxErrors {
			break
		}
		if i := slices.Index(names, member.Key); i < 0 {
			d := unknownKey(member, names)
			c.problems, hints[d.Hint] = append(c.problems, d), true
		} else if checked, ok := c.option(member, options[i]); ok {
			members = append(members, checked)
		}
	}
	for _, option := range options {
		switch {
		case table.Get(option.Name).IsSet():
		case option.Default != nil:
			members = append(members, defaultOf(option, table.Span))
		case option.Required && !hints[diag.Suggest(option.Name, names)]: // a misspelling is one error, not two
			d := table.Errorf("the key %q is missing", option.Name)
			if option.Summary != "" {
				d.Hint = option.Name + ": " + option.Summary
			}
			c.problems.Add(d)
		}
	}
	table.Data = members
	return table
}

func unknownKey(member plan.Value, names []string) *diag.Diagnostic {
	d := diag.Errorf(member.KeySpan, "unknown key %q", member.Key).WithHint(diag.Suggest(member.Key, names))
	if !isNearMiss(d.Hint) {
		d.Cause, d.Hint = ErrStrayKey, "the keys here are "+strings.Join(names, ", ")
	}
	return d
}

func isNearMiss(hint string) bool { return strings.HasPrefix(hint, "did you mean") }

func defaultOf(option plan.Option, span diag.Span) plan.Value {
	v := plan.Value{Key: option.Name, KeySpan: span, Span: span, Data: option.Default}
	switch data := option.Default.(type) {
	case string:
		v.Data = diag.Text{Value: data, Span: span}
	case int:
		v.Data = int64(data)
	}
	return v
}

// option checks one member. It reports false if nothing of it can be used.
func (c *checker) option(v plan.Value, option plan.Option) (plan.Value, bool) {
	_, isList := v.Data.(plan.List)
	_, isTable := v.Data.(plan.Members)
	element := option
	switch {
	case option.Keyed && !isTable:
		return v, c.mismatch(v, option, "a table")
	case option.Keyed:
		element.Keyed = false
	case option.List && !isList:
		c.mismatch(v, option, "a list")
		if text := written(v); len(text) < 80 && !strings.Contains(text, "\n") && !strings.HasPrefix(text, "[") {
			c.problems[len(c.problems)-1].Hint = fmt.Sprintf("write %s = [%s]", option.Name, text)
		}
		return v, false
	case option.List:
		element.List = false
	default:
		return c.single(v, option)
	}
	if option.Required && len(v.Items()) == 0 {
		c.problems.Add(v.Errorf("%s must not be empty", option.Name))
		return v, false
	}
	items := make([]plan.Value, 0, len(v.Items()))
	for _, item := range v.Items() {
		if element.Name = "each item of " + option.Name; option.Keyed {
			element.Name = option.Name + "." + item.Key
		}
		if checked, ok := c.option(item, element); ok {
			items = append(items, checked)
		} else if len(c.problems) >= MaxErrors {
			break
		}
	}
	if v.Data = plan.List(items); option.Keyed {
		v.Data = plan.Members(items)
	}
	return v, true
}

func (c *checker) single(v plan.Value, option plan.Option) (plan.Value, bool) {
	_, isTable := v.Data.(plan.Members)
	_, isText := v.Data.(diag.Text)
	// Parameters are text, so this is the only way for one to stand for a number or a flag.
	fromParam := isText && strings.Contains(written(v), "${")
	switch option.Kind {
	case plan.Any:
		return v, true
	case plan.Table:
		if !isTable {
			return v, c.mismatch(v, option, "a table")
		}
		return c.table(v, option.Fields), true
	case plan.Flag:
		if fromParam && (v.String() == "true" || v.String() == "false") {
			v.Data = v.String() == "true"
		}
		_, ok := v.Data.(bool)
		return v, ok || c.mismatch(v, option, "true or false")
	case plan.Integer:
		if number, err := strconv.ParseInt(v.String(), 10, 64); fromParam && err == nil {
			v.Data = number
		}
		_, ok := v.Data.(int64)
		return v, ok || c.mismatch(v, option, "an integer")
	case plan.InputOrSource:
		return v, isText || isTable || c.mismatch(v, option, "a node's name or a table of a source's keys")
	}
	if !isText {
		return v, c.mismatch(v, option, "a string")
	}
	if len(option.Choices) > 0 && !slices.Contains(option.Choices, v.String()) {
		c.problems.Add(v.Errorf("%s cannot be %q", option.Name, v.String()).WithHint(diag.Suggest(v.String(), option.Choices)))
		return v, false
	}
	return v, true
}

// mismatch reports a value of the wrong shape, and returns false.
func (c *checker) mismatch(v plan.Value, option plan.Option, want string) bool {
	c.problems.Add(v.Errorf("%s must be %s, not %s", option.Name, want, describe(v)))
	return false
}

func describe(v plan.Value) string {
	switch v.Data.(type) {
	case diag.Text:
		return "a string"
	case bool:
		return "a boolean"
	case int64:
		return "an integer"
	case float64:
		return "a fractional number"
	case time.Time:
		return "a date or time"
	case plan.List:
		return "a list"
	}
	return "a table"
}
