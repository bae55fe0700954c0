package guest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/abi"
)

// Plan is how a class declares its work. The methods of the embedded Input apply to the primary input.
// By default the class has no state and writes one value to each output for each row, and the columns
// that it does not write pass through. A declaration that cannot hold, such as reading a column that is
// missing, ends the plan with an error for the user.
type Plan struct {
	*Input

	class       *Class
	request     *abi.Request
	send        sender
	planned     bool
	inputs      []*Input
	shape       abi.Shape
	state       abi.State
	wholeGroups bool
	outputs     []abi.Output
	out         output
	onGroup     func(Group) error
	onFlush     func() error
}

func newPlan(class *Class, r *abi.Request, send sender) (*Plan, error) {
	p := &Plan{class: class, request: r, send: send, shape: abi.ShapeColumns}
	for i := range r.Inputs {
		p.inputs = append(p.inputs, &Input{plan: p, index: i})
	}
	p.Input = p.inputs[0]
	if err := class.Plan(p); err != nil {
		return nil, err
	}
	if p.onGroup != nil && p.state != abi.StatePerKey {
		return nil, failure("the class calls OnGroup, but not KeyBy")
	}
	p.planned = true
	return p, nil
}

func (p *Plan) reply() *abi.Plan {
	reply := &abi.Plan{Shape: p.shape, State: p.state, Outputs: p.outputs, WholeGroups: p.wholeGroups}
	for _, in := range p.inputs {
		reply.Inputs = append(reply.Inputs, in.use)
	}
	return reply
}

func (p *Plan) requirePlanning() {
	if p.planned {
		panic("columns, keys and shapes are declared in the class's Plan function, not while it runs")
	}
}

// Inputs lists the node's inputs, the primary first.
func (p *Plan) Inputs() []*Input { return p.inputs }

// Context says where and when the class runs. What it declares must not depend on the run's id or time.
func (p *Plan) Context() abi.Context { return p.request.Context }

// Declared is the schema in the node's output key, if it has one.
func (p *Plan) Declared() []abi.Field { return p.request.Output }

// Write declares an output column, which replaces the primary input's column of that name or else is
// appended. Lineage says that it derives from the columns given or, with none, from all that are read.
func (p *Plan) Write(name, typ string, from ...*Column) *Builder {
	p.requirePlanning()
	o := abi.Output{Field: abi.Field{Name: name, Type: parseType(typ)}}
	for _, c := range from {
		o.Sources = append(o.Sources, c.source)
	}
	b := newBuilder(o.Field)
	p.outputs, p.out.builders = append(p.outputs, o), append(p.out.builders, b)
	return b
}

// NewRows lets the class write any number of rows. The node then has only the columns that it writes.
func (p *Plan) NewRows() { p.requirePlanning(); p.shape = abi.ShapeRows }

// PickRows lets the class drop, repeat and reorder rows, by calling Pick for each row that it writes.
// The columns that it does not write pass through.
func (p *Plan) PickRows() { p.requirePlanning(); p.shape = abi.ShapeIndexed }

// Global sends all rows to one instance, in order.
func (p *Plan) Global() { p.requirePlanning(); p.state = abi.StateGlobal }

// WholeGroups keeps each group in one part. The largest must then fit in the plugin's memory.
func (p *Plan) WholeGroups() { p.requirePlanning(); p.wholeGroups = true }

// OnGroup sets what runs for each group of a class with keys, after any OnBatch.
func (p *Plan) OnGroup(handle func(g Group) error) { p.onGroup = handle }

// OnFlush sets what runs after the last batch. After NewRows or PickRows it may write rows.
func (p *Plan) OnFlush(handle func() error) { p.onFlush = handle }

// Pick adds an output row whose other columns come from a row of the current primary batch, or are NULL for -1.
func (p *Plan) Pick(row int) {
	if p.shape != abi.ShapeIndexed {
		panic("Pick needs PickRows")
	}
	if row < -1 || row >= p.rows {
		panic("Pick of row " + strconv.Itoa(row) + " from a batch of " + strconv.Itoa(p.rows))
	}
	p.out.picks = append(p.out.picks, int32(row))
}

// Emit sends the rows written so far, after NewRows or PickRows. That happens anyway after each batch
// and the flush; calling it sooner bounds the memory of a class that multiplies rows.
func (p *Plan) Emit() {
	rows := len(p.out.picks)
	switch p.shape {
	case abi.ShapeColumns:
		panic("Emit needs NewRows or PickRows")
	case abi.ShapeRows:
		rows = p.out.builders[0].length
	}
	p.out.emit(rows, p.send)
}

// Log adds a line to the run's log.
func (p *Plan) Log(text string) { p.log(abi.LevelInfo, text) }

// Warn adds a warning to the run's log.
func (p *Plan) Warn(text string) { p.log(abi.LevelWarning, text) }

func (p *Plan) log(level abi.Level, text string) {
	p.send(abi.SendLog, abi.Encode(&abi.Log{Level: level, Text: text}), nil)
}

// Has reports whether a property has a value, given or default. The getters return zero for one that has not.
func (p *Plan) Has(property string) bool { return p.value(property).Name != "" }

// String is the value of a string or column property.
func (p *Plan) String(property string) string {
	return strings.Join(p.value(property, PropertyString, PropertyColumn).Texts, "")
}

// Strings is the value of a property that is a list of strings or columns.
func (p *Plan) Strings(property string) []string {
	return p.value(property, PropertyStrings, PropertyColumns).Texts
}

// Int is the value of an integer property.
func (p *Plan) Int(property string) int64 { return p.value(property, PropertyInteger).Int }

// Float is the value of a float property.
func (p *Plan) Float(property string) float64 { return p.value(property, PropertyFloat).Float }

// Bool is the value of a boolean property.
func (p *Plan) Bool(property string) bool { return p.value(property, PropertyBoolean).Bool }

func (p *Plan) value(name string, types ...abi.PropertyType) abi.Value {
	i := slices.IndexFunc(p.class.Properties, func(d Property) bool { return d.Name == name })
	if i < 0 {
		panic("the class declares no property " + strconv.Quote(name))
	}
	if t := max(p.class.Properties[i].Type, PropertyString); len(types) > 0 && !slices.Contains(types, t) {
		panic("property " + strconv.Quote(name) + " is of type " + t.String() + ", not " + types[0].String())
	}
	for _, v := range p.request.Properties {
		if v.Name == name {
			return v
		}
	}
	return abi.Value{}
}

// columnError blames the property that named the column, if one did.
func (p *Plan) columnError(column, text string) error {
	for _, v := range p.request.Properties {
		if slices.Contains(v.Texts, column) {
			return PropertyError(v.Name, text)
		}
	}
	return failure(text)
}

// output is the columns of the batch being built.
type output struct {
	builders []*Builder
	picks    []int32
	batch    abi.Batch
}

func (o *output) emit(rows int, send sender) {
	o.batch = abi.Batch{Rows: rows, Columns: o.batch.Columns[:0], SourceRows: o.picks}
	for _, b := range o.builders {
		o.batch.Columns = b.finish(o.batch.Columns, rows)
	}
	send(abi.SendBatch, nil, &o.batch)
	o.picks = o.picks[:0]
	for _, b := range o.builders {
		b.reset()
	}
}
