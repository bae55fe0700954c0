package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// class is one node's use of a class.
type class struct {
	extension *extension
	declared  *abi.Class
	node      plan.Custom
	request   *abi.Request
	planned   *abi.Plan
}

// Transform checks a custom node against its class, asks the class for its plan, and returns the operator.
func (s *Session) Transform(ctx context.Context, nodeName string, node plan.Custom) (*plan.Op, error) {
	if s.Observe != nil {
		s.Observe(nodeName, node)
	}
	e, err := s.extension(ctx, node.Extension.String(), func(module Module) { s.startEarly(ctx, module, node) })
	if err != nil {
		return nil, diag.At(node.Extension.Span, err)
	}
	c := &class{extension: e, node: node}
	if c.declared, err = e.findClass(ctx, node.Class); err != nil {
		return nil, err
	}
	where := s.Context
	where.Node = nodeName
	if err = c.prepare(where); err == nil {
		err = c.plan(ctx)
	}
	if err != nil {
		return nil, c.withoutSecrets(err)
	}
	return c.operator(), nil
}

func (e *extension) findClass(ctx context.Context, name plan.Value) (*abi.Class, error) {
	names, wanted := classNames(e.described), name.String()
	aliases := slices.Sorted(maps.Keys(e.Classes))
	if i := indexFold(aliases, wanted); i >= 0 {
		wanted = e.Classes[aliases[i]]
	}
	if i := indexFold(names, wanted); i >= 0 {
		return &e.described.Classes[i], nil
	}
	if found, err := e.lookUp(ctx, wanted); err != nil {
		return nil, name.Errorf("%w", err)
	} else if found != nil {
		return found, nil
	}
	return nil, name.Errorf("extension %q has no class %q", e.Name, wanted).WithHint(diag.Suggest(wanted, append(names, aliases...)))
}

func (c *class) prepare(where abi.Context) error {
	c.request = &abi.Request{Class: c.declared.Name, Context: where, Output: FieldsOf(c.node.Output)}
	for i, input := range c.node.Inputs {
		c.request.Inputs = append(c.request.Inputs, abi.Input{Name: c.node.InputNames[i], Columns: FieldsOf(input.Schema)})
	}
	var problems diag.List
	c.request.Properties, problems = c.bindProperties(c.request.Inputs[0].Columns)
	undeclared, err := c.undeclaredProperties()
	c.request.Undeclared = undeclared
	problems.Add(err)
	if least, most, count := c.declared.MinInputs, c.declared.MaxInputs, len(c.node.Inputs); count < least || count > most {
		takes := fmt.Sprintf("%d to %d inputs", least, most)
		if most == 1 {
			takes = "1 input"
		} else if least == most {
			takes = fmt.Sprintf("%d inputs", most)
		}
		problems.Add(c.node.Class.Errorf("class %q takes %s, but the node has %d", c.declared.Name, takes, count))
	}
	if c.declared.NeedsOutput && len(c.node.Output) == 0 {
		problems.Add(c.node.Class.Errorf("class %q does not declare its columns, so the node needs output", c.declared.Name).
			WithHint(`write output = ["name type", ...]`))
	}
	if holdsInterval(vec.StructOf(c.node.Output...)) {
		problems.Add(diag.Errorf(c.node.OutputSpan, "output cannot hold an interval"))
	}
	return problems.Err()
}

func (c *class) plan(ctx context.Context) (err error) {
	node := c.request.Context.Node
	c.planned, err = answer(c.extension, c.extension.plans, node+"\x00"+c.declared.Name, func() (*abi.Plan, error) {
		instance, err := c.extension.start(ctx, node)
		if err != nil {
			return nil, err
		}
		defer instance.Close()
		return instance.Plan(ctx, c.request)
	})
	if err != nil {
		return c.failure(err)
	}
	// Checked first without the node's output, to tell the class's faults from the user's.
	alone := *c.request
	alone.Output = nil
	if err := c.planned.Check(&alone); err != nil {
		return c.failure(err)
	}
	if err := c.planned.Check(c.request); err != nil {
		return diag.Errorf(c.node.OutputSpan, "%w", c.named(err))
	}
	for i, use := range c.planned.Inputs {
		for _, field := range c.node.Inputs[i].Schema.Pick(slices.Concat(use.Reads, use.Keys)) {
			if holdsInterval(field.Type) {
				return c.failure(fmt.Errorf("it uses the column %q, but an extension cannot be given an interval", field.Name))
			}
		}
	}
	return nil
}

func (c *class) named(err error) error {
	return fmt.Errorf("extension %q, class %q: %w", c.extension.Name, c.declared.Name, c.extension.clean(err))
}

// failure places an instance's error at the row or the property that it is about.
func (c *class) failure(err error) error {
	if err == nil {
		return nil
	}
	said := &abi.Error{}
	if errors.As(err, &said); said.HasRow {
		return &plan.RowError{Input: said.Input, Row: said.Row, Err: c.named(err)}
	}
	return c.withoutSecrets(diag.Errorf(c.propertySpan(said.Property), "%w", c.named(err)))
}

func (c *class) operator() *plan.Op {
	t := &plan.Transform{
		Label: c.extension.Name + "." + c.declared.Name, Shape: c.planned.Shape, State: c.planned.State,
		WholeGroups: c.planned.WholeGroups, Uses: c.planned.Inputs, Open: c.open,
	}
	var schema vec.Schema
	if t.Shape != abi.ShapeRows {
		schema = slices.Clone(c.node.Inputs[0].Schema)
		for i := range schema {
			t.Columns = append(t.Columns, plan.TransformColumn{Passed: true, Index: i})
		}
	}
	for i, field := range SchemaOf(c.planned.Fields()) {
		t.Outputs = append(t.Outputs, plan.TransformOutput{Field: field, Sources: c.sources(i)})
		if at := slices.IndexFunc(schema, func(f vec.Field) bool { return strings.EqualFold(f.Name, field.Name) }); at >= 0 {
			schema[at].Type, t.Columns[at] = field.Type, plan.TransformColumn{Index: i}
		} else {
			schema, t.Columns = append(schema, field), append(t.Columns, plan.TransformColumn{Index: i})
		}
	}
	return &plan.Op{Spec: t, Inputs: c.node.Inputs, Schema: schema}
}

func (c *class) sources(output int) []abi.Source {
	sources := c.planned.Outputs[output].Sources
	if len(sources) > 0 {
		return sources
	}
	for input, use := range c.planned.Inputs {
		for _, column := range use.Reads {
			sources = append(sources, abi.Source{Input: input, Column: column})
		}
	}
	return sources
}

func (c *class) open(ctx context.Context) (plan.Transformer, error) {
	instance, err := c.extension.start(ctx, c.request.Context.Node)
	if err != nil {
		return nil, c.failure(err)
	}
	if err := instance.Open(ctx, c.request, c.planned); err != nil {
		instance.Close()
		return nil, c.failure(err)
	}
	return transformer{c, instance}, nil
}

// transformer is an instance whose errors are fit to show.
type transformer struct {
	class    *class
	instance Instance
}

func (t transformer) Side(ctx context.Context, rows plan.TransformRows) error {
	return t.class.failure(t.instance.Side(ctx, rows))
}

func (t transformer) Process(ctx context.Context, call plan.TransformCall) ([]plan.TransformResult, error) {
	results, err := t.instance.Process(ctx, call)
	return results, t.class.failure(err)
}

func (t transformer) Flush(ctx context.Context) ([]plan.TransformResult, error) {
	results, err := t.instance.Flush(ctx)
	return results, t.class.failure(err)
}

func (t transformer) Close() { t.instance.Close() }
