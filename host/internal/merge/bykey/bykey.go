// Package bykey brings each key's rows together, within the memory budget, and applies a merge's rules to them. It
// knows nothing of where rows are stored. The rows of one key must fit in memory.
package bykey

import (
	"cmp"
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Inputs all start with the table's columns.
type Inputs struct {
	// Stored and Remembered may be nil. They end in an int that says where a row lies, and must have every row of each
	// incoming key, or under DeleteMissing or Truncates of every key.
	Stored, Remembered *plan.Op
	// Incoming ends in the delete flag, if the rules have one.
	Incoming *plan.Op
}

// Decision is what to store for some keys.
type Decision struct{ Table, Memory Edit }

// Edit replaces all the rows of some keys.
type Edit struct {
	// Keys has the key of each row that goes, and Places says where that row lies.
	Keys   vec.Batch
	Places []int32
	Add    vec.Batch
	// Rows is a view of the rows that go.
	Rows vec.Batch
}

// Take is given decisions side by side. What it returns runs one at a time, in the order of the keys.
type Take func(Decision) (apply func() error, err error)

// The columns that follow the table's while rows are sorted.
const (
	originColumn = iota
	placeColumn
	flagColumn
)

// Run merges the inputs. An error of the rules is returned as it is.
func Run(ctx context.Context, spec *rules.Spec, in Inputs, options engine.Options, take Take) (rules.Counts, error) {
	var parts []*plan.Op
	for origin, op := range []*plan.Op{rules.Stored: in.Stored, rules.Remembered: in.Remembered, rules.Incoming: in.Incoming} {
		if op != nil {
			parts = append(parts, tagged(spec, op, rules.Origin(origin)))
		}
	}
	all := plan.NewUnion(parts...)
	order := make([]expr.SortKey, len(spec.Keys))
	for i, key := range spec.Keys {
		order[i] = expr.SortKey{Expr: expr.Ref(all.Schema, key), NullsFirst: true}
	}
	const chunkRows = 32 << 10
	g := &grouper{spec: spec, take: take}
	err := flow.Run(ctx, plan.NewSort(all, order), options, chunkRows, g.encode)
	if err == nil {
		err = g.settle()
	}
	return g.counts, cmp.Or(g.refused, err)
}

func tagged(spec *rules.Spec, op *plan.Op, origin rules.Origin) *plan.Op {
	width := len(spec.Schema)
	place, flag := expr.Lit(vec.Int32.Type(), 0), expr.Lit(vec.Bool.Type(), false)
	if origin != rules.Incoming {
		place = expr.Ref(op.Schema, width)
	} else if spec.Flagged {
		flag = expr.Ref(op.Schema, width)
	}
	columns := append(expr.Refs(op.Schema[:width]), expr.Lit(vec.Int8.Type(), origin), place, flag)
	return plan.NewProject(op, make([]string, len(columns)), columns)
}

// grouper takes sorted chunks. The keys within a chunk are merged in parallel, and those at its ends in order.
type grouper struct {
	spec *rules.Spec
	take Take
	// open holds rows whose last key may go on in the next chunk.
	open   []vec.Batch
	counts rules.Counts
	// refused is the first error of the rules.
	refused error
}

func (g *grouper) encode(batches []vec.Batch) (func() error, error) {
	chunk := spill.Concat(batches)
	from, to := g.inner(chunk)
	if from == chunk.Rows {
		return func() error { return g.extend(chunk) }, nil
	}
	apply := g.decide(chunk.Slice(from, to))
	return func() error {
		if err := g.extend(chunk.Slice(0, from)); err != nil {
			return err
		}
		if err := g.settle(); err != nil {
			return err
		}
		g.open = append(g.open, chunk.Slice(to, chunk.Rows))
		return apply()
	}, nil
}

// inner returns where a chunk's first key ends and its last one starts.
func (g *grouper) inner(chunk vec.Batch) (from, to int) {
	same := g.sameKey(chunk, chunk)
	for from < chunk.Rows && same(0, from) {
		from++
	}
	for to = chunk.Rows; to > from && same(chunk.Rows-1, to-1); {
		to--
	}
	return from, to
}

func (g *grouper) sameKey(a, b vec.Batch) func(i, j int) bool {
	compares := make([]func(i, j int) int, len(g.spec.Keys))
	for i, key := range g.spec.Keys {
		compares[i] = vec.Comparator(a.Columns[key], b.Columns[key])
	}
	return func(i, j int) bool {
		return !slices.ContainsFunc(compares, func(compare func(i, j int) int) bool { return compare(i, j) != 0 })
	}
}

// extend adds rows of one key to the open ones, after settling those if their key is another.
func (g *grouper) extend(rows vec.Batch) (err error) {
	if len(g.open) > 0 && !g.sameKey(g.open[0], rows)(0, 0) {
		err = g.settle()
	}
	g.open = append(g.open, rows)
	return err
}

func (g *grouper) settle() error {
	if len(g.open) == 0 {
		return nil
	}
	rows := spill.Concat(g.open)
	g.open = nil
	return g.decide(rows)()
}

// decide keeps any error for its turn, so that a run always fails on the same key.
func (g *grouper) decide(sorted vec.Batch) (apply func() error) {
	if sorted.Rows == 0 {
		return func() error { return nil }
	}
	width := len(g.spec.Schema)
	extra := sorted.Columns[width:]
	rows := rules.Rows{
		Batch: vec.Batch{Columns: sorted.Columns[:width], Rows: sorted.Rows}, Origins: vec.Values[int8](extra[originColumn]),
	}
	if g.spec.Flagged {
		rows.Deletes = make([]bool, sorted.Rows)
		for _, row := range extra[flagColumn].TrueRows() {
			rows.Deletes[row] = true
		}
	}
	result, err := g.spec.Apply(rows)
	if err != nil {
		return func() error {
			g.refused = cmp.Or(g.refused, err)
			return err
		}
	}
	edit := func(r rules.Replacement) Edit {
		return Edit{rows.Pick(g.spec.Keys).Take(r.Remove), vec.Values[int32](extra[placeColumn].Take(r.Remove)), r.Add, rows.View(r.Remove)}
	}
	store, err := g.take(Decision{edit(result.Table), edit(result.Memory)})
	return func() error {
		if err != nil {
			return err
		}
		g.counts.Add(result.Counts)
		return store()
	}
}
