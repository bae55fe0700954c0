package nodes

import (
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func split() plan.Node {
	return plan.Node{
		Type:    "split",
		Summary: "Gives a row for each element of an array or a map.",
		Options: []plan.Option{
			inputOption(),
			{Name: "expr", Kind: plan.Expression, Required: true, Summary: "The array or the map."},
			{
				Name: "mode", Choices: []string{"array", "array_position", "map"}, Default: "array",
				Summary: "What is appended: the value; its position from 0 and the value; or the key and the value.",
			},
			{Name: "as", List: true, Summary: "The names of the appended columns. By default col; pos and col; or key and value."},
			{Name: "keep_empty", Kind: plan.Flag, Summary: "Keeps a row whose value is NULL or empty, with NULLs."},
		},
		Build: buildSplit,
	}
}

func buildSplit(b plan.Builder) (*plan.Op, error) {
	input, scope, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	var errs diag.List
	option, mode := b.Options().Get("expr"), b.Options().Get("mode").String()
	collection, err := b.Bind(option.Text(), scope, plan.Scalars)
	switch {
	case err != nil:
		errs.Add(err)
	case mode == "map" && collection.Type.Kind != vec.Map:
		errs.Add(option.Errorf("the mode map needs a map, not %s", collection.Type))
	case mode != "map" && collection.Type.Kind != vec.Array:
		errs.Add(option.Errorf("the mode %s needs an array, not %s", mode, collection.Type).
			WithHint(`split(text, ',') makes an array of text, and mode = "map" takes a map`))
	}
	names, err := splitNames(b.Options(), input.Schema)
	if errs.Add(err); len(errs) > 0 {
		return nil, errs
	}
	return plan.NewExplode(input, plan.Explode{
		Collection: collection, Position: mode == "array_position", KeepEmpty: b.Options().Get("keep_empty").Bool(),
	}, names), nil
}

func splitNames(options plan.Value, schema vec.Schema) ([]string, error) {
	as, mode := options.Get("as"), options.Get("mode").String()
	defaults := map[string][]string{"array": {"col"}, "array_position": {"pos", "col"}, "map": {"key", "value"}}[mode]
	items := as.Items()
	if !as.IsSet() {
		for _, name := range defaults {
			items = append(items, plan.Value{Span: options.Get("expr").Span, Data: diag.Text{Value: name}})
		}
	}
	if len(items) != len(defaults) {
		return nil, as.Errorf("the mode %s needs a name for each of (%s), but as has %d", mode, strings.Join(defaults, ", "), len(items))
	}
	return freshNames(schema, items...)
}
