package nodes

import (
	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func custom() plan.Node {
	return plan.Node{
		Type:    "custom",
		Summary: "Runs a class of a registered extension.",
		Options: []plan.Option{
			{Name: "input", Kind: plan.Input, Summary: "The node whose rows are read."},
			{Name: "inputs", Kind: plan.Input, List: true, Summary: "Several nodes in place of input, the primary one first."},
			{Name: "extension", Required: true, Summary: "The extension's name. It must be granted to the pipeline's domain."},
			{Name: "class", Required: true, Summary: "The class, or an alias of it."},
			{Name: "properties", Kind: plan.Any, Keyed: true, Summary: "The class's settings."},
			{Name: "output", Kind: plan.FieldSpec, List: true, Summary: "The node's columns, if the class does not declare them. Otherwise they must agree."},
			onBadRowOption("a row that the class complains of"),
		},
		Build: buildCustom,
	}
}

func buildCustom(b plan.Builder) (*plan.Op, error) {
	options := b.Options()
	node := plan.Custom{
		Extension: options.Get("extension"), Class: options.Get("class"), Properties: options.Get("properties"),
		OutputSpan: options.Get("output").Span,
	}
	inputs, err := customInputs(options)
	if err != nil {
		return nil, err
	}
	for _, option := range inputs {
		input, err := b.Input(option)
		if err != nil {
			return nil, err
		}
		node.Inputs, node.InputNames = append(node.Inputs, input), append(node.InputNames, option.String())
	}
	if node.Output, err = customOutput(options.Get("output")); err != nil {
		return nil, err
	}
	op, err := b.Transform(node)
	if err != nil {
		return op, err
	}
	return op, quarantineComplaints(b, op)
}

func quarantineComplaints(b plan.Builder, op *plan.Op) error {
	option, transform := b.Options().Get("on_bad_row"), op.Spec.(*plan.Transform)
	if transform.SetAside = setAsideOf(b); op.SetsAside() && transform.State != abi.StateNone {
		return option.Errorf("%s keeps state from row to row, which a bad row may already have changed, so it cannot be quarantined", transform.Label).
			WithHint(`set such rows aside before it, in an expect node with on_fail = "quarantine"`)
	}
	return quarantine(b, op, option)
}

func customInputs(options plan.Value) ([]plan.Value, error) {
	switch one, several := options.Get("input"), options.Get("inputs"); {
	case one.IsSet() && several.IsSet():
		return nil, diag.Errorf(several.KeySpan, "a custom node takes input or inputs, not both")
	case one.IsSet():
		return []plan.Value{one}, nil
	case len(several.Items()) == 0:
		return nil, diag.Errorf(several.Span, "a custom node needs input, or a list of inputs")
	default:
		return several.Items(), nil
	}
}

func customOutput(option plan.Value) (schema vec.Schema, _ error) {
	if option.IsSet() && len(option.Items()) == 0 {
		return nil, option.Errorf("output must list at least one column")
	}
	var problems diag.List
	for _, item := range option.Items() {
		if field, err := vec.ParseField(item.String()); err != nil {
			problems.Add(item.Errorf("%w", err))
		} else if schema.Index(field.Name) >= 0 {
			problems.Add(item.Errorf("output lists the column %q twice", field.Name))
		} else {
			schema = append(schema, field)
		}
	}
	return schema, problems.Err()
}
