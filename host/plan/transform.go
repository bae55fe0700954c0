package plan

import (
	"context"
	"slices"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// TransformBatchBytes bounds each batch that a class is given, unless it is a single row or a whole group.
const TransformBatchBytes = 4 << 20

// Custom is a node's request to run a class of an extension.
type Custom struct {
	Extension, Class, Properties Value
	// Inputs has the primary input first. InputNames are the nodes that they come from.
	Inputs     []*Op
	InputNames []string
	// Output, if set, is the schema that the user expects.
	Output     vec.Schema
	OutputSpan diag.Span
}

// Transform runs a class of an extension over one or more inputs, of which the first is the primary one.
// docs/abi.md defines the shapes and states, which every runtime shares.
type Transform struct {
	operator
	// Label names the extension and the class, as "pii.mask". It holds no secret.
	Label       string
	Shape       abi.Shape
	State       abi.State
	WholeGroups bool
	// Uses says what the class needs of each input. The engine sorts the inputs that have keys or an order.
	Uses []abi.Use
	// Outputs are the columns of the batches that the class gives.
	Outputs []TransformOutput
	// Columns says where each column of the operator's schema comes from.
	Columns []TransformColumn
	// Open starts an instance of the class.
	Open func(ctx context.Context) (Transformer, error)
	// SetAside, if set, lets a class without state go on without the primary rows that it complains of, and is told how
	// many there were. The operator then needs every column of that input.
	SetAside func(rows int64)
}

// TransformOutput is a column that a class computes, with the input columns that it derives from.
type TransformOutput struct {
	vec.Field
	Sources []abi.Source
}

// TransformColumn is the primary input's column at Index if it passes through, and otherwise the output at Index.
type TransformColumn struct {
	Passed bool
	Index  int
}

// Passes returns the column of the primary input that a column of the operator copies unchanged.
func (t *Transform) Passes(column int) (input int, ok bool) {
	return t.Columns[column].Index, t.Columns[column].Passed
}

// Sources returns the input columns that a column of the operator derives from.
func (t *Transform) Sources(column int) []abi.Source {
	if input, ok := t.Passes(column); ok {
		return []abi.Source{{Column: input}}
	}
	return t.Outputs[t.Columns[column].Index].Sources
}

// Below returns a condition on the operator's columns as one on the primary input's, if filtering there gives the same
// rows. That takes a class that treats each row alone, and a condition on columns that pass through.
func (t *Transform) Below(condition *expr.Expr) (*expr.Expr, bool) {
	computed := func(column int) bool { return !t.Columns[column].Passed }
	if t.SetAside != nil || t.Shape != abi.ShapeColumns || t.State != abi.StateNone || condition.IsVolatile() ||
		slices.ContainsFunc(condition.Columns(), computed) {
		return nil, false
	}
	return condition.Remap(func(column int) int { return t.Columns[column].Index }), true
}

// Needs returns the columns of an input, ascending, without which the operator cannot give its columns at keep.
func (t *Transform) Needs(input int, keep []int) []int {
	use := t.Uses[input]
	needs := slices.Concat(use.Reads, use.Keys)
	for _, order := range use.Order {
		needs = append(needs, order.Column)
	}
	for _, column := range keep {
		if passed, ok := t.Passes(column); ok && input == 0 {
			needs = append(needs, passed)
		}
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

// Pruned returns a copy that gives only the columns at keep, in that order, from inputs in which each column that
// Needs names has gone to the position that move gives. Outputs keep only the sources that Needs names.
func (t *Transform) Pruned(keep []int, move func(input, column int) int) *Transform {
	out := *t
	out.Columns, out.Uses, out.Outputs = nil, nil, nil
	for _, position := range keep {
		column := t.Columns[position]
		if column.Passed {
			column.Index = move(0, column.Index)
		}
		out.Columns = append(out.Columns, column)
	}
	needs := make([][]int, len(t.Uses))
	for input, use := range t.Uses {
		needs[input] = t.Needs(input, keep)
		out.Uses = append(out.Uses, movedUse(use, func(column int) int { return move(input, column) }))
	}
	for _, output := range t.Outputs {
		moved := TransformOutput{Field: output.Field}
		for _, source := range output.Sources {
			if slices.Contains(needs[source.Input], source.Column) {
				moved.Sources = append(moved.Sources, abi.Source{Input: source.Input, Column: move(source.Input, source.Column)})
			}
		}
		out.Outputs = append(out.Outputs, moved)
	}
	return &out
}

func movedUse(use abi.Use, move func(column int) int) (moved abi.Use) {
	for _, column := range use.Reads {
		moved.Reads = append(moved.Reads, move(column))
	}
	for _, column := range use.Keys {
		moved.Keys = append(moved.Keys, move(column))
	}
	for _, order := range use.Order {
		order.Column = move(order.Column)
		moved.Order = append(moved.Order, order)
	}
	return moved
}

// Transformer is one instance of a class, which one goroutine uses at a time: Side for every batch of each side input,
// then any number of Process, then Flush. After an error only Close may be called.
type Transformer interface {
	Side(ctx context.Context, rows TransformRows) error
	Process(ctx context.Context, call TransformCall) ([]TransformResult, error)
	Flush(ctx context.Context) ([]TransformResult, error)
	// Close frees the instance.
	Close()
}

// TransformRows is some rows of one input, with only the columns that the class reads.
type TransformRows struct {
	Input int
	vec.Batch
	// Groups, for a class with keys, is where each key's rows start, and then the number of rows.
	Groups []int32
}

// TransformCall is a batch of the primary input, then one of each other input that has keys.
type TransformCall struct {
	Batches []TransformRows
	// Continued says that the first group began in the last call, and Unfinished that the last goes on in the next.
	Continued, Unfinished bool
}

// TransformResult is a batch of a class's outputs. In the shape columns, a call with rows gives exactly one, as long.
type TransformResult struct {
	vec.Batch
	// SourceRows, in the shape indexed, is the row of the primary batch that each row's other columns come from, or -1.
	SourceRows []int32
}

// RowError is a class's complaint about one row of a batch that it was given. The engine adds the row's values.
type RowError struct {
	Input, Row int
	Err        error
}

func (e *RowError) Error() string { return e.Err.Error() }

func (e *RowError) Unwrap() error { return e.Err }
