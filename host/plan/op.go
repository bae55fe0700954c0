// Package plan holds the relational operators that pipelines are made of, and what a node is.
//
// A plan is a graph of Ops. One that several others read is shared by pointer, and runs once.
package plan

import (
	"context"
	"slices"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Op is one operator with its inputs. Expressions in it name the input's columns by position.
// Once its node is built it never changes: rewrites copy it.
type Op struct {
	Spec   Spec
	Inputs []*Op
	Schema vec.Schema
	// Node and Span say which pipeline node the operator came from. The host sets them.
	Node string
	Span diag.Span
}

// Spec is what an operator does: a pointer to one of this package's operator types.
type Spec interface{ spec() }

type operator struct{}

func (operator) spec() {}

// Scan reads a dataset.
type Scan struct {
	operator
	Dataset format.Dataset
	// Label says what is read, for people. It holds no secret.
	Label string
	// Columns and Filters are as in format.Request: a Filter operator above still decides which rows stay.
	Columns []int
	Filters []*expr.Expr
	// Live marks rows that may change at any moment. All readers share the one scan, so that they see the same.
	Live bool
	// Horizon, if set, says how far a mark on one of the dataset's columns may go. The name "" is a value computed from them.
	Horizon func(ctx context.Context, column string) (database.Horizon, error)
	// SetAside, if set, lets the scan go on without the rows that it cannot read, and is told how many there were.
	SetAside func(rows int64)
}

// NewScan reads all of a dataset.
func NewScan(label string, dataset format.Dataset) *Op {
	schema := dataset.Schema()
	return &Op{Spec: &Scan{Dataset: dataset, Label: label, Columns: format.AllColumns(schema)}, Schema: schema}
}

// Filter keeps the rows in which every condition is true. Each sees only the rows that passed those before it.
type Filter struct {
	operator
	Conditions []*expr.Expr
}

// NewFilter keeps the rows in which a boolean condition is true.
func NewFilter(input *Op, condition *expr.Expr) *Op {
	return &Op{Spec: &Filter{Conditions: condition.Conjuncts()}, Inputs: []*Op{input}, Schema: input.Schema}
}

// Project computes a column for each expression.
type Project struct {
	operator
	Exprs []*expr.Expr
}

// NewProject computes the expressions, under the names.
func NewProject(input *Op, names []string, exprs []*expr.Expr) *Op {
	return &Op{Spec: &Project{Exprs: exprs}, Inputs: []*Op{input}, Schema: schemaOf(names, exprs)}
}

func schemaOf(names []string, exprs []*expr.Expr) vec.Schema {
	schema := make(vec.Schema, len(exprs))
	for i, e := range exprs {
		schema[i] = vec.Field{Name: names[i], Type: e.Type}
	}
	return schema
}

// Aggregate gives a row for each distinct value of Groups, or without Groups exactly one row: the groups, then the
// aggregates. Rows come in no stated order.
type Aggregate struct {
	operator
	Groups []*expr.Expr
	// Aggregates all have Op Aggregate.
	Aggregates []*expr.Expr
}

// NewAggregate groups the input. Names covers the groups, then the aggregates.
func NewAggregate(input *Op, names []string, groups, aggregates []*expr.Expr) *Op {
	schema := schemaOf(names, slices.Concat(groups, aggregates))
	return &Op{Spec: &Aggregate{Groups: groups, Aggregates: aggregates}, Inputs: []*Op{input}, Schema: schema}
}

// Union gives the rows of each input in turn. The inputs' types are the same.
type Union struct{ operator }

// NewUnion joins inputs end to end, under the first one's names.
func NewUnion(inputs ...*Op) *Op {
	return &Op{Spec: &Union{}, Inputs: inputs, Schema: inputs[0].Schema}
}

// Sort orders all rows. Rows with equal keys keep their order.
type Sort struct {
	operator
	Keys []expr.SortKey
}

// NewSort orders the input.
func NewSort(input *Op, keys []expr.SortKey) *Op {
	return &Op{Spec: &Sort{Keys: keys}, Inputs: []*Op{input}, Schema: input.Schema}
}

// Limit keeps the first rows.
type Limit struct {
	operator
	Rows int64
}

// NewLimit keeps the input's first rows.
func NewLimit(input *Op, rows int64) *Op {
	return &Op{Spec: &Limit{Rows: rows}, Inputs: []*Op{input}, Schema: input.Schema}
}

// Walk visits each operator under the roots once, inputs first.
func Walk(roots []*Op, visit func(*Op)) {
	seen := map[*Op]bool{}
	var walk func(op *Op)
	walk = func(op *Op) {
		if seen[op] {
			return
		}
		seen[op] = true
		for _, input := range op.Inputs {
			walk(input)
		}
		visit(op)
	}
	for _, root := range roots {
		walk(root)
	}
}
