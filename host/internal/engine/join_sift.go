package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/jointable"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// keyFilter says that a join further on drops every row whose key is not in a set. The key reads one column.
type keyFilter struct {
	key *expr.Expr
	set *jointable.Set
}

// siftProbe tells the scans under the probe side, which is not open yet, what keys the build side has. How many rows
// they then drop depends on timing and on the budget, so no count that settles an order which matters may see them.
func (j *joiner) siftProbe(rows heldRows, lease *spill.Lease) error {
	const fewestBatches, fewestTimesLarger = 4, 3
	probe := j.inputs[j.probe.input]
	if rows.Spilled || (j.orderMatters && !j.sidesFixed && rows.Rows >= fewestToReconsider) || j.probe.outer || (j.kind == plan.Anti && j.probe.input == 0) ||
		probe.unfiltered < float64(max(fewestBatches*int64(j.BatchRows), fewestTimesLarger*rows.Rows)) || !allSafe(j.probe.computed) {
		return nil
	}
	var held int64
	for i, at := range j.probe.keyAt {
		var scans []*operator
		var keys []*expr.Expr
		if key := slices.Concat(expr.Refs(j.probe.schema), j.probe.computed)[at]; !j.nullSafe[i] && isPlainKey(key) {
			probe.traceKey(key, func(scan *operator, key *expr.Expr) { scans, keys = append(scans, scan), append(keys, key) })
		}
		if len(scans) == 0 {
			continue
		}
		var columns []*vec.Column
		err := rows.Each(func(batch vec.Batch) error {
			columns = append(columns, batch.Columns[j.build.keyAt[i]])
			return nil
		})
		if err != nil {
			return err
		}
		set := jointable.NewSet(keys[0].Type, columns, func(bytes int64) bool { return lease.Resize(held + bytes) })
		if set == nil {
			continue
		}
		held += set.Bytes()
		for n, scan := range scans {
			scan.keyFilters = append(scan.keyFilters, keyFilter{keys[n], set})
		}
	}
	return nil
}

func allSafe(exprs []*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.CanFail() || e.IsVolatile() })
}

// isPlainKey reports whether an expression is a column, perhaps under casts.
func isPlainKey(e *expr.Expr) bool {
	for e.Op == expr.Call && e.Name == "cast" && e.Total {
		e = e.Args[0]
	}
	return e.Op == expr.Column && !e.Type.IsNested() && e.Type.Kind != vec.Void
}

// traceKey finds the scans that a key over the operator's columns comes from. It stops wherever leaving a row out could
// change another row, hide an error, or be seen by another reader.
func (o *operator) traceKey(key *expr.Expr, found func(scan *operator, key *expr.Expr)) {
	if o.shared != nil || o.aside != nil {
		return
	}
	at := key.Columns()[0]
	follow := func(input int, column *expr.Expr) {
		if isPlainKey(column) {
			o.inputs[input].traceKey(key.Substitute(func(*expr.Expr) *expr.Expr { return column }), found)
		}
	}
	switch spec := o.Spec.(type) {
	case *plan.Scan:
		if spec.SetAside == nil && !spec.Live {
			found(o, key)
		}
	case *plan.Filter:
		if allSafe(spec.Conditions) {
			o.inputs[0].traceKey(key, found)
		}
	case *plan.Project:
		if allSafe(spec.Exprs) {
			follow(0, spec.Exprs[at])
		}
	case *plan.Union:
		for _, input := range o.inputs {
			input.traceKey(key, found)
		}
	case *plan.Aggregate:
		mayFail := func(e *expr.Expr) bool { return e.Name != "count" && e.Name != "min" && e.Name != "max" }
		// A group stands for both 0 and -0, which a cast may tell apart.
		if at < len(spec.Groups) && !o.Schema[at].Type.IsFloat() && allSafe(spec.Groups) && allSafe(spec.Aggregates) &&
			!slices.ContainsFunc(spec.Aggregates, mayFail) {
			follow(0, spec.Groups[at])
		}
	case *plan.Join:
		if allSafe(spec.Conditions) && (!o.orderMatters || spec.Broadcast[0] != spec.Broadcast[1]) {
			o.traceThroughJoin(spec, at, follow)
		}
	}
}

// traceThroughJoin follows a column to its input, and to the columns of the other that it must equal.
func (o *operator) traceThroughJoin(spec *plan.Join, at int, follow func(input int, column *expr.Expr)) {
	side, width := 0, len(o.inputs[0].Schema)
	if at >= width {
		side, at = 1, at-width
	}
	if spec.Kind == plan.Full || spec.Kind == [2]plan.JoinKind{plan.Right, plan.Left}[side] {
		return
	}
	column := expr.Ref(o.inputs[side].Schema, at)
	follow(side, column)
	keys, _ := spec.Keys(width)
	for _, key := range keys {
		ends := [2]*expr.Expr{key.Left, key.Right}
		// A row that loses its match this way has a key that is dropped further on.
		if ends[side].Equal(column) && ends[1-side].Type.Equal(column.Type) && !column.Type.IsFloat() {
			follow(1-side, ends[1-side])
		}
	}
}

// siftedScan offers the key filters to the dataset, and applies them itself, as a dataset may ignore them.
func (o *operator) siftedScan(ctx context.Context, spec *plan.Scan) (stream, error) {
	if len(o.keyFilters) == 0 {
		return o.scan(ctx, spec)
	}
	sifted, tests := *spec, []*expr.Expr(nil)
	sifted.Filters = slices.Clone(spec.Filters)
	// The nearest join came last, and has usually been narrowed by the others.
	for _, f := range slices.Backward(o.keyFilters) {
		tests = append(tests, f.test())
		f.key = f.key.Remap(func(i int) int { return spec.Columns[i] })
		sifted.Filters = append(sifted.Filters, f.withBounds())
	}
	o.keyFilters = nil
	in, err := o.scan(ctx, &sifted)
	return in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		rows, err := expr.Select(w.ctx, tests, batch)
		if err != nil {
			return err
		}
		o.counts.skipped.Add(int64(batch.Rows - len(rows)))
		return emit(narrow(batch, rows))
	}), err
}

// test returns a condition that holds for every key in the set. After a batch of which it removes little, it lets
// many go by untested.
func (f keyFilter) test() *expr.Expr {
	const batchesOfRest = 31
	var resting atomic.Int64
	always := vec.Of(vec.Bool.Type(), true)
	return &expr.Expr{
		Op: expr.Call, Type: always.Type, Name: "may_join", Args: []*expr.Expr{f.key}, Total: true,
		Lazy: func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
			if resting.Add(-1) >= 0 {
				return always.Repeat(0, frame.Rows), nil
			}
			key, err := frame.Eval(args[0])
			if err != nil {
				return nil, err
			}
			held, count := f.holds(key)
			if 3*count > 2*frame.Rows {
				resting.Store(batchesOfRest)
			}
			return held, nil
		},
	}
}

func (f keyFilter) holds(key *vec.Column) (*vec.Column, int) {
	held, count := f.set.Test(key)
	return vec.New(vec.Bool.Type(), held, key.Valid()), count
}

// withBounds returns the test with the range of the keys, by which statistics rule out whole files and pages.
func (f keyFilter) withBounds() *expr.Expr {
	test, bounds := f.test(), f.set.Bounds()
	if bounds == nil {
		return test
	}
	bound := func(name string, end, wrongSign int) *expr.Expr {
		return &expr.Expr{
			Op: expr.Call, Type: test.Type, Name: name, Args: []*expr.Expr{f.key, expr.LitOf(bounds.Slice(end, end+1))}, Total: true,
			Kernel: func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
				compare, within := vec.Comparator(args[0], args[1]), make([]bool, rows)
				for row := range within {
					within[row] = compare(row, row)*wrongSign <= 0
				}
				return vec.New(test.Type, within, args[0].Valid()), nil
			},
		}
	}
	return &expr.Expr{
		Op: expr.Call, Type: test.Type, Name: "and", Args: []*expr.Expr{bound(">=", 0, -1), bound("<=", 1, 1), test}, Total: true,
		// Row by row, the bounds add nothing to the test.
		Lazy: func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) { return frame.Eval(args[2]) },
	}
}
