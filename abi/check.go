package abi

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// problem joins strings, integers and errors. Guests link this package, and fmt would make them larger.
func problem(parts ...any) error {
	var b strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case string:
			b.WriteString(p)
		case int:
			b.WriteString(strconv.Itoa(p))
		case int64:
			b.WriteString(strconv.FormatInt(p, 10))
		case error:
			b.WriteString(p.Error())
		}
	}
	return errors.New(b.String())
}

// names finds names that differ only in letter case.
type names map[string]bool

func (n names) add(what, name string) error {
	key := strings.ToLower(name)
	if name == "" {
		return problem("a ", what, " has no name")
	}
	if n[key] {
		return problem("the ", what, " ", strconv.Quote(name), " is declared twice")
	}
	n[key] = true
	return nil
}

func (n names) addIdentifier(what, name string) error {
	for i, c := range name {
		if letter := c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (i == 0 || c < '0' || c > '9') {
			return problem("the ", what, " name ", strconv.Quote(name), " must be letters, digits and _, and not start with a digit")
		}
	}
	return n.add(what, name)
}

// addClass also allows names like package.module.Class.
func (n names) addClass(name string) error {
	for part := range strings.SplitSeq(name, ".") {
		if err := (names{}).addIdentifier("class", part); err != nil {
			return err
		}
	}
	return n.add("class", name)
}

// Check reports the first thing in a decoded module that breaks the ABI.
func (m *Module) Check() error {
	classes, functions := names{}, names{}
	for _, c := range m.Classes {
		if err := classes.addClass(c.Name); err != nil {
			return err
		}
		if err := c.check(); err != nil {
			return problem("class ", c.Name, ": ", err)
		}
	}
	for _, f := range m.Functions {
		if err := functions.addIdentifier("function", f.Name); err != nil {
			return err
		}
		if err := checkDeclared(f.Result); err != nil {
			return problem("the result of function ", f.Name, ": ", err)
		}
	}
	return nil
}

func (c Class) check() error {
	if c.MaxInputs < c.MinInputs {
		return problem("it takes at least ", c.MinInputs, " inputs but at most ", c.MaxInputs)
	}
	seen := names{}
	for _, p := range c.Properties {
		if err := seen.addIdentifier("property", p.Name); err != nil {
			return err
		}
		switch single := p.Type == PropertyString || p.Type == PropertyColumn; {
		case p.Type < PropertyString || p.Type > PropertyColumns:
			return problem("property ", p.Name, " has the unknown ", p.Type.String())
		case p.Secret && (p.Type != PropertyString || p.Default != nil):
			return problem("the secret property ", p.Name, " must be a string with no default")
		case p.Required && p.Default != nil:
			return problem("property ", p.Name, " is required, yet has a default")
		case single && p.Default != nil && len(p.Default.Texts) != 1:
			return problem("the default of property ", p.Name, " must be one text")
		}
	}
	return nil
}

// checkDeclared holds a type that a guest will send to rules that the host's own types need not meet.
func checkDeclared(t Type) error {
	if t.Kind == 0 {
		return errors.New("it has no type")
	}
	seen := names{}
	for _, f := range t.Children {
		if t.Kind == Struct {
			if err := seen.add("struct field", f.Name); err != nil {
				return err
			}
		}
		if err := checkDeclared(f.Type); err != nil {
			return err
		}
	}
	return nil
}

// Check reports the first thing in a decoded plan that breaks the ABI, or that disagrees with the
// node's output key.
func (p *Plan) Check(r *Request) error {
	switch {
	case p.Shape < ShapeColumns || p.Shape > ShapeIndexed:
		return problem("the plan has the unknown shape ", int64(p.Shape))
	case p.State > StateGlobal:
		return problem("the plan has the unknown state ", int64(p.State))
	case len(p.Inputs) != len(r.Inputs) || len(p.Inputs) == 0:
		return problem("the plan covers ", len(p.Inputs), " inputs, but the node has ", len(r.Inputs))
	case p.State == StatePerKey && len(p.Inputs[0].Keys) == 0:
		return problem("the plan is per key, but its primary input has no keys")
	case p.State != StatePerKey && p.WholeGroups:
		return problem("the plan asks for whole groups, but is not per key")
	case p.Shape == ShapeRows && len(p.Outputs) == 0:
		return problem("the plan has no output columns")
	}
	for i := range p.Inputs {
		if err := p.checkUse(r, i); err != nil {
			return problem("the plan for input ", i, " ", err)
		}
	}
	if err := p.checkOutputs(r); err != nil {
		return err
	}
	return checkAgreement(p.Schema(r), r.Output)
}

func (p *Plan) checkUse(r *Request, input int) error {
	use, columns := p.Inputs[input], r.Inputs[input].Columns
	named := slices.Concat(use.Reads, use.Keys)
	for _, o := range use.Order {
		named = append(named, o.Column)
	}
	for _, c := range named {
		if c < 0 || c >= len(columns) {
			return problem("names column ", c, ", but there are only ", len(columns))
		}
	}
	// Reading a column twice is harmless, but without a bound it would multiply every batch.
	if len(named) > 3*len(columns)+64 {
		return problem("names ", len(named), " columns, but there are only ", len(columns))
	}
	if len(use.Keys) == 0 {
		if len(use.Order) > 0 && (input > 0 || p.State != StateGlobal) {
			return problem("has an order, which needs keys or global state")
		}
		return nil
	}
	if p.State != StatePerKey {
		return problem("has keys, but the state is not per key")
	}
	primary := p.Inputs[0].Keys
	if len(use.Keys) != len(primary) {
		return problem("has ", len(use.Keys), " keys, but the primary input has ", len(primary))
	}
	for i, k := range use.Keys {
		if got, want := columns[k], r.Inputs[0].Columns[primary[i]]; !got.Type.Equal(want.Type) {
			return problem("has the key ", got.Name, " of type ", got.Type.String(), ", but the primary input's ", want.Name, " is ", want.Type.String())
		}
	}
	return nil
}

func (p *Plan) checkOutputs(r *Request) error {
	seen := names{}
	for _, o := range p.Outputs {
		if err := seen.add("column", o.Name); err != nil {
			return err
		}
		if err := checkDeclared(o.Type); err != nil {
			return problem("output column ", o.Name, ": ", err)
		}
		for _, s := range o.Sources {
			if s.Input < 0 || s.Input >= len(r.Inputs) || s.Column < 0 || s.Column >= len(r.Inputs[s.Input].Columns) {
				return problem("output column ", o.Name, " derives from column ", s.Column, " of input ", s.Input, ", which does not exist")
			}
		}
	}
	return nil
}

func checkAgreement(got, want []Field) error {
	same := func(a, b Field) bool { return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type) }
	if len(want) == 0 || slices.EqualFunc(got, want, same) {
		return nil
	}
	return problem("the class gives (", describe(got), "), but the node's output says (", describe(want), ")")
}

func describe(fields []Field) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = f.Name + " " + f.Type.String()
	}
	return strings.Join(parts, ", ")
}

// Fields lists the columns of the batches that the guest sends.
func (p *Plan) Fields() []Field {
	fields := make([]Field, len(p.Outputs))
	for i, o := range p.Outputs {
		fields[i] = o.Field
	}
	return fields
}

// Schema lists the columns of the node. One that Find finds in Fields comes from the guest, and any
// other is the primary input's column at the same position.
func (p *Plan) Schema(r *Request) []Field {
	if p.Shape == ShapeRows {
		return p.Fields()
	}
	primary := r.Inputs[0].Columns
	schema := slices.Clone(primary)
	for _, o := range p.Outputs {
		if i := Find(primary, o.Name); i >= 0 {
			schema[i].Type = o.Type
		} else {
			schema = append(schema, o.Field)
		}
	}
	return schema
}
