// Package guest is the SDK for weft plugins written in Go. A plugin is a main package that calls
// Register from an init function, built with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared
//
// Types are written as in a pipeline: "bigint", "decimal(10,2)", "array<string>". Package guesttest
// runs a plugin in an ordinary test, and docs/plugins-go.md is a tutorial.
package guest

import "github.com/weft/weft/abi"

// Plugin is everything that a module offers.
type Plugin struct {
	Description string
	Classes     []Class
	Functions   []Function
}

// Class is a transformation that a custom node can run.
type Class struct {
	Name, Description    string
	Properties           []Property
	MinInputs, MaxInputs int  // by default, exactly one
	NeedsOutput          bool // the node must have an output key, which Plan.Declared returns

	// Plan declares the columns that the class reads and writes, and sets the functions that do the work;
	// their state lives in its local variables. It runs when a pipeline is checked and again in each
	// worker, and must declare the same each time.
	Plan func(p *Plan) error
}

// Property is a setting in a node's properties table.
type Property struct {
	Name, Description string
	Type              abi.PropertyType // by default, PropertyString
	Required          bool
	Secret            bool // a string that weft keeps out of logs and errors
	Default           any  // a string, int, float64, bool or []string
}

// The types of properties. A column is named by a string, and must exist in the primary input.
const (
	PropertyString  = abi.PropertyString
	PropertyInteger = abi.PropertyInteger
	PropertyFloat   = abi.PropertyFloat
	PropertyBoolean = abi.PropertyBoolean
	PropertyColumn  = abi.PropertyColumn
	PropertyStrings = abi.PropertyStrings
	PropertyColumns = abi.PropertyColumns
)

// Function is a scalar function, which expressions call as extension.name(...).
type Function struct {
	Name, Description string
	Args              []string // each a name and a type, such as "text string"
	Result            string   // a type
	Volatile          bool     // equal arguments may give different results

	// Call appends a value to out for each of the rows. Arguments may be NULL.
	Call func(rows int, args []*Column, out *Builder) error
}

// PropertyError is an error that weft shows at a property in the pipeline file.
func PropertyError(property, text string) error { return &abi.Error{Text: text, Property: property} }

func (p *Plugin) describe() (*abi.Module, error) {
	m := &abi.Module{Description: p.Description}
	for _, c := range p.Classes {
		class := abi.Class{Name: c.Name, Description: c.Description, MinInputs: max(c.MinInputs, 1), NeedsOutput: c.NeedsOutput}
		if class.MaxInputs = c.MaxInputs; c.MaxInputs == 0 {
			class.MaxInputs = class.MinInputs
		}
		for _, property := range c.Properties {
			described, err := property.describe()
			if err != nil {
				return nil, failure("class " + c.Name + ": the default of " + err.Error())
			}
			class.Properties = append(class.Properties, described)
		}
		m.Classes = append(m.Classes, class)
	}
	for _, f := range p.Functions {
		described, err := f.describe()
		if err != nil {
			return nil, failure("function " + f.Name + ": " + err.Error())
		}
		m.Functions = append(m.Functions, described)
	}
	return m, nil
}

func (p Property) describe() (d abi.Property, err error) {
	d = abi.Property{Name: p.Name, Description: p.Description, Type: max(p.Type, PropertyString), Required: p.Required, Secret: p.Secret}
	// A default's columns can be looked up only when there is an input.
	plain := abi.Property{Name: p.Name, Type: d.Type}
	switch d.Type {
	case PropertyColumn:
		plain.Type = PropertyString
	case PropertyColumns:
		plain.Type = PropertyStrings
	}
	d.Default, err = plain.Bind(p.Default, nil)
	return d, err
}

func (f Function) describe() (d abi.Function, err error) {
	d = abi.Function{Name: f.Name, Description: f.Description, Volatile: f.Volatile, Args: make([]abi.Field, len(f.Args))}
	for i, arg := range f.Args {
		if d.Args[i], err = abi.ParseField(arg); err != nil {
			return d, err
		}
	}
	d.Result, err = abi.ParseType(f.Result)
	return d, err
}

func failure(text string) error { return &abi.Error{Text: text} }
