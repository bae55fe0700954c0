package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/confine"
	"github.com/weft/weft/host/plan"
)

const (
	maxSecretBytes   = 1 << 20
	maxExpandedBytes = 16 << 20
)

// expander replaces ${name}, ${env:NAME} and ${file:PATH} in strings.
type expander struct {
	root       string
	secrets    *Redactor
	references references
	// bounds hold for a pipeline's own text, and not for weft.toml.
	bounds *confine.Bounds
	params map[string]*param
	names  []string
	// added counts the bytes put in, since parameters made of parameters can grow without bound.
	added int
	// inQuery leaves ${columnList} for the source to fill in.
	inQuery bool
}

type param struct {
	written      diag.Text
	value        string
	secret       bool
	active, done bool
	err          error
}

// declare takes the parameters of a [params] table. Those in overrides are used as they are given.
func (e *expander) declare(table plan.Value, overrides map[string]string) (problems diag.List) {
	e.params = map[string]*param{}
	for _, member := range table.Items() {
		p := &param{done: true}
		e.params[member.Key], e.names = p, append(e.names, member.Key)
		switch data := member.Data.(type) {
		case diag.Text:
			p.written, p.done = data, false
		case plan.List, plan.Members:
			problems.Add(member.Errorf("the parameter %q must be a string, number, boolean or date", member.Key))
		case int64:
			p.value = fmt.Sprint(data)
		case float64:
			p.value = strings.ReplaceAll(written(member), "_", "")
		default:
			p.value = written(member)
		}
		if value, ok := overrides[member.Key]; ok {
			p.value, p.done = value, true
		}
	}
	return problems
}

// written returns a value as it stands in its file.
func written(v plan.Value) string {
	if !v.Span.Known() {
		return ""
	}
	return v.Span.Source.Text[v.Span.Start:v.Span.End]
}

// value returns a copy of v with every string expanded.
func (e *expander) value(v plan.Value, problems *diag.List) plan.Value {
	each := func(values []plan.Value) []plan.Value {
		out := make([]plan.Value, len(values))
		for i, value := range values {
			out[i] = e.value(value, problems)
		}
		return out
	}
	switch data := v.Data.(type) {
	case diag.Text:
		e.inQuery = v.Key == "query"
		text, _, err := e.text(data)
		problems.Add(err)
		v.Data = text
	case plan.List:
		v.Data = plan.List(each(data))
	case plan.Members:
		v.Data = plan.Members(each(data))
	}
	return v
}

// text expands a string. What is put in points at the reference that it replaces.
func (e *expander) text(in diag.Text) (_ diag.Text, secret bool, _ error) {
	if !strings.Contains(in.Value, "${") {
		return in, false, nil
	}
	var out textBuilder
	var problems diag.List
	for at := 0; at < len(in.Value) && len(problems) < MaxErrors; {
		rest, offset := in.Value[at:], in.SpanOf(at, at).Start
		switch {
		case strings.HasPrefix(rest, "$${"):
			out.add("${", offset)
			at += len("$${")
		case strings.HasPrefix(rest, "${"):
			name, _, closed := strings.Cut(rest[len("${"):], "}")
			if !closed {
				return in, false, diag.Errorf(in.SpanOf(at, at+2), "${ has no closing }").WithHint("write $${ for a literal ${")
			}
			span := in.SpanOf(at, at+len(name)+len("${}"))
			value, hidden, err := e.resolve(name, span)
			problems = append(problems, diag.At(span, err)...)
			if e.added += len(value); e.added > maxExpandedBytes {
				return in, false, diag.Errorf(span, "parameters add more than %d MiB to the file", maxExpandedBytes>>20)
			}
			if hidden {
				secret = true
				e.secrets.addPlace(span)
			}
			out.add(value, offset)
			at += len(name) + len("${}")
		default:
			out.add(rest[:1], offset)
			at++
		}
	}
	if len(problems) > 0 {
		return in, false, Distinct(problems)
	}
	return out.finish(in.Span, in.SpanOf(len(in.Value), len(in.Value)).End), secret, nil
}

func (e *expander) resolve(name string, span diag.Span) (value string, secret bool, err error) {
	if p, ok := e.params[name]; ok {
		if p.active {
			return "", false, fmt.Errorf("the parameter %q is defined in terms of itself", name)
		}
		if !p.done {
			var text diag.Text
			p.active = true
			if text, p.secret, p.err = e.text(p.written); p.err == nil {
				p.value = text.Value
			}
			p.active, p.done = false, true
		}
		return p.value, p.secret, p.err
	}
	switch kind, argument, qualified := strings.Cut(name, ":"); {
	case e.inQuery && name == "columnList":
		return "${columnList}", false, nil
	case qualified && kind == "env":
		if value, err = e.references.value(name, func() (string, error) { return readVariable(argument) }); err != nil {
			return "", false, err
		}
	case qualified && kind == "file":
		if value, err = e.references.value(name, func() (string, error) { return e.readSecret(argument) }); err != nil {
			return "", false, fmt.Errorf("cannot read the secret in %s: %w", argument, err)
		}
	case qualified:
		return "", false, diag.Errorf(span, "unknown kind of secret %q", kind).WithHint("write ${env:NAME} or ${file:PATH}")
	default:
		hint := diag.Suggest(name, e.names)
		if !isNearMiss(hint) {
			hint = "declare it under a pipeline's [params], or write $${ for a literal ${"
		}
		return "", false, diag.Errorf(span, "unknown parameter %q", name).WithHint(hint)
	}
	e.secrets.Add(value)
	return value, true, nil
}

func readVariable(name string) (string, error) {
	if value, ok := os.LookupEnv(name); ok {
		return value, nil
	}
	return "", fmt.Errorf("the environment variable %s is not set", name)
}

// readSecret returns a file's text without the line break that editors and echo put at its end.
func (e *expander) readSecret(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.root, path)
	}
	if err := e.bounds.Check(filepath.ToSlash(path), confine.Scan); err != nil {
		return "", err
	}
	data, err := readLimited(path, maxSecretBytes)
	return strings.TrimRight(strings.TrimPrefix(string(data), "\ufeff"), "\r\n"), err
}

// Distinct returns the diagnostics without those that repeat an earlier one's place and words.
func Distinct(list diag.List) diag.List {
	type identity struct {
		file, message string
		start         int
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(slices.Clone(list), func(d *diag.Diagnostic) bool {
		id := identity{message: d.Message, start: d.Span.Start}
		if d.Span.Known() {
			id.file = d.Span.Source.Name
		}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}
