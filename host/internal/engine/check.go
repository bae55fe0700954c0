package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// verdict holds, for each rule, the rows of a batch that meet it, ascending. The other rows have that rule as a reason.
type verdict [][]int32

func (o *operator) check(ctx context.Context, spec *plan.Check) (stream, error) {
	in, err := o.input(ctx, 0)
	if unique := slices.IndexFunc(spec.Rules, func(r plan.Rule) bool { return r.Unique != nil }); unique >= 0 && err == nil {
		in, err = o.markFirsts(ctx, in, spec.Rules[unique])
	}
	if err != nil {
		return stream{}, err
	}
	checked := in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		passed, err := judge(w.ctx, spec.Rules, batch)
		if err != nil {
			return err
		}
		batch.Columns = slices.Clip(batch.Columns[:len(o.Schema)])
		for i, rows := range passed {
			o.counts.broken[i].Add(int64(batch.Rows - len(rows)))
		}
		switch kept := passed.byAll(batch.Rows); {
		case len(kept) == batch.Rows || spec.OnFail == plan.KeepRow:
			return emit(batch)
		case spec.OnFail == plan.DropRow:
			return emit(narrow(batch, kept))
		case spec.OnFail == plan.SetRowAside:
			if err := o.setBrokenAside(spec.Rules, passed, batch); err != nil {
				return err
			}
			return emit(narrow(batch, kept))
		default:
			return o.brokenRule(spec.Rules, passed, batch, firstMissing(kept))
		}
	})
	return afterAll(checked, func(ctx context.Context) (stream, error) {
		if ctx.Err() == nil {
			WarnOfRules(spec, o.counts.brokenByRule(), o.counts.in.Load())
		}
		return numbered(0, nil), nil
	}), nil
}

// judge takes a batch that, if a rule has Unique, ends in the column that markFirsts adds.
func judge(ctx context.Context, rules []plan.Rule, batch vec.Batch) (passed verdict, err error) {
	passed = make(verdict, len(rules))
	for i, rule := range rules {
		if rule.Unique != nil {
			passed[i] = batch.Columns[len(batch.Columns)-1].TrueRows()
		} else if passed[i], err = expr.Select(ctx, rule.Condition.Conjuncts(), batch); err != nil {
			return nil, err
		}
	}
	return passed, nil
}

// byAll returns the rows that meet every rule.
func (v verdict) byAll(count int) []int32 {
	met := make([]int32, count)
	for _, rows := range v {
		for _, row := range rows {
			met[row]++
		}
	}
	kept := met[:0]
	for row, rules := range met {
		if int(rules) == len(v) {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

func firstMissing(rows []int32) int32 {
	for i, row := range rows {
		if int(row) != i {
			return int32(i)
		}
	}
	return int32(len(rows))
}

func (o *operator) brokenRule(rules []plan.Rule, passed verdict, batch vec.Batch, row int32) error {
	rule := rules[slices.IndexFunc(passed, func(rows []int32) bool { return !slices.Contains(rows, row) })]
	return BrokenRule(rule, batch.Text(o.Schema, int(row)))
}

// BrokenRule is the error for the row that stops a run.
func BrokenRule(rule plan.Rule, row string) error {
	return diag.Errorf(rule.Span, "the rule %q fails on the row %s", rule.Name, row).
		WithHint(`to go on, and count such rows, set on_fail = "warn", "drop" or "quarantine"`)
}

// WarnOfRules says how many of all the rows broke each rule.
func WarnOfRules(spec *plan.Check, brokenByRule []int64, rows int64) {
	for i, rule := range spec.Rules {
		broken, message := brokenByRule[i], rule.Warning
		if message == "" {
			message = fmt.Sprintf("the rule %q fails on %d of %d rows", rule.Name, broken, rows)
		}
		switch spec.OnFail {
		case plan.DropRow:
			message += "; those are dropped"
		case plan.SetRowAside:
			message += "; those are set aside for quarantine"
		}
		if broken > 0 {
			spec.Warn(rule.Span, message)
		}
	}
}

// markFirsts appends two columns: the row's number, and whether no earlier row has its key. It sorts by the key and
// back again, so it spills as a sort does.
func (o *operator) markFirsts(ctx context.Context, in stream, rule plan.Rule) (stream, error) {
	var seen int64
	counted := o.appendInOrder(ctx, in, func(_ context.Context, batch vec.Batch) (*vec.Column, error) {
		seen += int64(batch.Rows)
		return positions(seen-int64(batch.Rows), batch.Rows), nil
	})
	keys := make([]*expr.Expr, len(rule.Unique))
	for i, column := range rule.Unique {
		keys[i] = expr.Ref(o.Schema, column)
	}
	byKey, err := o.sorted(ctx, counted, ascendingBy(keys...), -1)
	if err != nil {
		return stream{}, err
	}
	number := &expr.Expr{Op: expr.Column, Type: vec.Int64.Type(), Index: len(o.Schema)}
	return o.sorted(ctx, o.appendInOrder(ctx, byKey, firstOfKey(rule, o.Schema.Pick(rule.Unique))), ascendingBy(number), -1)
}

// firstOfKey returns a function that takes batches sorted by the key, and marks the rows that differ from the one before.
func firstOfKey(rule plan.Rule, schema vec.Schema) func(context.Context, vec.Batch) (*vec.Column, error) {
	var last vec.Batch
	return func(ctx context.Context, batch vec.Batch) (*vec.Column, error) {
		keys, opening := batch.Pick(rule.Unique), last.Rows == 0
		if opening {
			last = keys.Slice(0, 1)
		}
		before := vec.ConcatBatches(schema, []vec.Batch{last, keys}).Slice(0, keys.Rows)
		last = keys.Slice(keys.Rows-1, keys.Rows)
		repeats, err := expr.Select(ctx, rule.Same, vec.Batch{Columns: slices.Concat(before.Columns, keys.Columns), Rows: keys.Rows})
		firsts := slices.Repeat([]bool{true}, keys.Rows)
		for _, row := range repeats {
			firsts[row] = opening && row == 0
		}
		return vec.New(vec.Bool.Type(), firsts, nil), err
	}
}

// appendInOrder adds a column to each batch. Calls to column come one at a time, in order.
func (o *operator) appendInOrder(ctx context.Context, in stream, column func(context.Context, vec.Batch) (*vec.Column, error)) stream {
	return o.pipe(ctx, func(ctx context.Context, emit emitter) error {
		return o.drainInOrder(ctx, in, func(w *worker, batch vec.Batch) error {
			if batch.Rows == 0 {
				return nil
			}
			added, err := column(w.ctx, batch)
			if err != nil {
				return err
			}
			defer w.enter(w.enter(nil)) // emit waits for the reader
			return emit(vec.Batch{Columns: append(slices.Clip(batch.Columns), added), Rows: batch.Rows})
		})
	})
}
