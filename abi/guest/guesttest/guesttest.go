// Package guesttest runs a plugin in an ordinary Go test, with no WebAssembly. It plays the host's part,
// through the same encoding and the same checks.
//
// Values are plain Go:
//
//	NULL                 nil
//	boolean              bool
//	any integer          int (any size of integer is accepted)
//	float, double        float64
//	decimal              a string such as "12.50"
//	string, binary       string, []byte
//	date, timestamps     time.Time, in UTC
//	array, struct        []any
//	map                  [][2]any, a key and a value each
package guesttest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/guest"
)

// Table is rows and their schema, such as {"id bigint", "name string"}.
type Table struct {
	Schema []string
	Rows   [][]any
}

// Node is what a pipeline's custom node would say.
type Node struct {
	Class      string
	Properties map[string]any
	Inputs     []Table
	Output     []string
	Context    abi.Context
	BatchRows  int // by default 3, so that even a small test crosses batches
}

// Result is a node's output, with the columns that pass through, and what it logged.
type Result struct {
	Table
	Log []abi.Log
}

// Run runs a class in one instance. A class with keys gets them in ascending order. If the plugin fails,
// the error is an *abi.Error, whose Row counts from the start of that input's Table.
func Run(plugin *guest.Plugin, node Node) (Result, error) {
	h, module, err := start(plugin)
	if err != nil {
		return Result{}, err
	}
	i := slices.IndexFunc(module.Classes, func(c abi.Class) bool { return c.Name == node.Class })
	if i < 0 {
		return Result{}, fmt.Errorf("the plugin has no class %q", node.Class)
	}
	r := &run{host: h, batchRows: cmp.Or(max(node.BatchRows, 0), 3)}
	if err := r.prepare(module.Classes[i], node); err != nil {
		return Result{}, err
	}
	err = r.execute()
	return Result{Table: r.result, Log: h.log}, err
}

// Call runs a scalar function on rows of arguments, and returns a value for each.
func Call(plugin *guest.Plugin, function string, rows ...[]any) ([]any, error) {
	h, module, err := start(plugin)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(module.Functions, func(f abi.Function) bool { return f.Name == function })
	if i < 0 {
		return nil, fmt.Errorf("the plugin has no function %q", function)
	}
	f := module.Functions[i]
	args, err := toColumns(f.Args, rows)
	if err != nil {
		return nil, err
	}
	var values []any
	h.expect = abi.Expect{Fields: []abi.Field{{Name: f.Name, Type: f.Result}}, Shape: abi.ShapeColumns, InputRows: len(rows)}
	h.receive = func(b abi.Batch) {
		for row := range b.Rows {
			values = append(values, valueAt(&b.Columns[0], f.Result, row))
		}
	}
	err = h.call(abi.OpFunction, &abi.Call{Function: i, Batches: []abi.Batch{{Rows: len(rows), Columns: args}}})
	return values, err
}

func parseSchema(schema []string) (fields []abi.Field, err error) {
	fields = make([]abi.Field, len(schema))
	for i, text := range schema {
		if fields[i], err = abi.ParseField(text); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func newRequest(class abi.Class, node Node) (r abi.Request, err error) {
	r = abi.Request{Class: class.Name, Context: node.Context}
	if n := len(node.Inputs); n < class.MinInputs || n > class.MaxInputs {
		return r, fmt.Errorf("class %s takes %d to %d inputs, not %d", class.Name, class.MinInputs, class.MaxInputs, n)
	}
	if class.NeedsOutput && len(node.Output) == 0 {
		return r, fmt.Errorf("class %s needs an output", class.Name)
	}
	if r.Output, err = parseSchema(node.Output); err != nil {
		return r, err
	}
	for i, table := range node.Inputs {
		columns, err := parseSchema(table.Schema)
		if err != nil {
			return r, err
		}
		r.Inputs = append(r.Inputs, abi.Input{Name: fmt.Sprint("input", i), Columns: columns})
	}
	for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
		if !slices.ContainsFunc(class.Properties, func(p abi.Property) bool { return p.Name == name }) {
			return r, fmt.Errorf("class %s has no property %q", class.Name, name)
		}
	}
	for _, p := range class.Properties {
		v, err := p.Bind(node.Properties[p.Name], r.Inputs[0].Columns)
		if err != nil {
			return r, err
		}
		if v != nil {
			r.Properties = append(r.Properties, *v)
		}
	}
	return r, nil
}
