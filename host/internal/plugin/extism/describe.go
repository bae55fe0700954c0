package extism

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/abi"
)

// The properties that weft reads itself. Every other goes to the plugin's config.
const (
	propertyColumn = "column"
	propertyInto   = "into"
	propertyType   = "result_type"
)

const binarySuffix = "_binary"

// scalar is an export as a function of expressions.
type scalar struct {
	name, export string
	kind         abi.Kind
}

// identifier spells an export's name so that an expression can call it.
func identifier(export string) string {
	if export == exportMain {
		return "main"
	}
	name := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, export)
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

func scalarsOf(exports []string) []scalar {
	var scalars []scalar
	taken := map[string]bool{}
	for _, export := range exports {
		taken[strings.ToLower(identifier(export))] = true
	}
	for _, export := range exports {
		name := identifier(export)
		scalars = append(scalars, scalar{name, export, abi.String})
		if !taken[strings.ToLower(name+binarySuffix)] {
			scalars = append(scalars, scalar{name + binarySuffix, export, abi.Binary})
		}
	}
	return scalars
}

func (in *instance) Describe(context.Context) (*abi.Module, error) {
	if len(in.exports) == 0 {
		return nil, errors.New("it exports no Extism function, which takes no parameter and returns an i32 or nothing")
	}
	described := &abi.Module{Description: "An Extism plugin."}
	for _, export := range in.exports {
		described.Classes = append(described.Classes, abi.Class{
			Name: identifier(export), MinInputs: 1, MaxInputs: 1,
			Description: "Calls the function for each value of a column, or for each row as JSON. Other properties are its config.",
			Properties: []abi.Property{
				{Name: propertyColumn, Type: abi.PropertyColumn, Description: "a string or binary column; without it, rows pass as JSON"},
				{Name: propertyInto, Type: abi.PropertyString, Description: "the column for the results; by default they replace the values"},
				{Name: propertyType, Type: abi.PropertyString, Description: "string or binary; by default the column's type"},
			},
		})
	}
	for _, s := range in.scalars {
		// Nothing says that a plugin does not use randomness, the clock or its variables.
		t := abi.Type{Kind: s.kind}
		described.Functions = append(described.Functions, abi.Function{Name: s.name, Args: []abi.Field{{Name: "input", Type: t}}, Result: t, Volatile: true})
	}
	return described, nil
}

func (in *instance) Plan(_ context.Context, r *abi.Request) (*abi.Plan, error) {
	if column := property(r, propertyColumn); column != nil {
		return planColumn(r, column.Columns[0])
	}
	for _, name := range []string{propertyInto, propertyType} {
		if property(r, name) != nil {
			return nil, &abi.Error{Property: name, Text: fmt.Sprintf("property %q needs the property %q", name, propertyColumn)}
		}
	}
	if len(r.Output) == 0 {
		return nil, errors.New(`the node needs the property "column", to pass its values, or output = ["name type", ...], to pass rows as JSON`)
	}
	planned := &abi.Plan{Shape: abi.ShapeRows, Inputs: make([]abi.Use, 1)}
	for i := range r.Inputs[0].Columns {
		planned.Inputs[0].Reads = append(planned.Inputs[0].Reads, i)
	}
	for _, field := range r.Output {
		planned.Outputs = append(planned.Outputs, abi.Output{Field: field})
	}
	return planned, nil
}

func planColumn(r *abi.Request, column int) (*abi.Plan, error) {
	result := r.Inputs[0].Columns[column]
	if result.Type.Kind != abi.String && result.Type.Kind != abi.Binary {
		return nil, &abi.Error{
			Property: propertyColumn, Text: fmt.Sprintf("column %q is %s, and must be a string or binary: cast it first", result.Name, result.Type),
		}
	}
	if into := property(r, propertyInto); into != nil {
		result.Name = into.Texts[0]
	}
	if given := property(r, propertyType); given != nil {
		kind, known := map[string]abi.Kind{"string": abi.String, "binary": abi.Binary}[strings.ToLower(given.Texts[0])]
		if !known {
			return nil, &abi.Error{Property: propertyType, Text: fmt.Sprintf(`property %q must be "string" or "binary"`, propertyType)}
		}
		result.Type.Kind = kind
	}
	return &abi.Plan{Shape: abi.ShapeColumns, Inputs: []abi.Use{{Reads: []int{column}}}, Outputs: []abi.Output{{Field: result}}}, nil
}

func property(r *abi.Request, name string) *abi.Value {
	if i := slices.IndexFunc(r.Properties, func(v abi.Value) bool { return v.Name == name }); i >= 0 {
		return &r.Properties[i]
	}
	return nil
}

func configOf(r *abi.Request) map[string]string {
	config := map[string]string{}
	for _, v := range r.Properties {
		if v.Name != propertyColumn && v.Name != propertyInto && v.Name != propertyType {
			config[v.Name] = v.Texts[0]
		}
	}
	return config
}
