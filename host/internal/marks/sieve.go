package marks

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const (
	maxRemembered = 50_000_000
	// rememberedBytes is what a row is taken to cost: its hash and its value.
	rememberedBytes = hashBytes + 8
	firstSweep      = 1 << 16
	refreshHint     = "--full-refresh builds the target and its mark anew"
)

// sieve is a watermark in one run, under one committed mark.
type sieve struct {
	*Binder
	spec     *plan.Watermark
	schema   vec.Schema
	identity []int
	earlier  []*earlier
	// forgiving lets rows through that may have been loaded under other columns.
	forgiving bool
	// lower is the least value that is read, and ceiling the greatest that the mark may take.
	lower, ceiling *vec.Column
	// result is the mark to commit: the committed one, until all rows have passed.
	result []byte

	mutex       sync.Mutex
	high, floor *vec.Column
	// met holds the rows of this run that were not below the floor as it then stood.
	met           []rows
	held, sweepAt int
}

func (b *Binder) newSieve(ctx context.Context, op *plan.Op, spec *plan.Watermark, stored []byte) (s *sieve, err error) {
	s = &sieve{Binder: b, spec: spec, schema: op.Schema, identity: identityOf(op, spec), result: stored, sweepAt: firstSweep, forgiving: b.forgives(op)}
	if stored != nil {
		if err := s.load(stored); err != nil {
			return nil, diag.Errorf(op.Span, "%w", err).WithHint(refreshHint)
		}
	}
	if spec.StartFrom != nil && (!spec.PinStart || stored == nil) {
		s.lower = greater(s.lower, spec.StartFrom.Value)
	}
	if spec.PinStart && stored == nil {
		s.result = mark{column: s.field(), floor: s.lower}.encode()
	}
	if spec.Ceiling != nil && !b.dry && !b.Pins.Replaying() {
		s.ceiling, err = spec.Ceiling(ctx)
	}
	s.floor = s.lower
	return s, err
}

func (s *sieve) field() vec.Field { return s.schema[s.spec.Column.Index] }

func (s *sieve) load(stored []byte) error {
	m, err := decode(stored)
	if err != nil {
		return err
	}
	if !strings.EqualFold(m.column.Name, s.field().Name) {
		return fmt.Errorf("the stored mark is of the column %q, not %q", m.column.Name, s.field().Name)
	}
	if s.lower, err = retyped(s.Env, m.floor, s.field().Type); err != nil {
		return err
	}
	for _, g := range m.generations {
		if len(g.hashes) == 0 {
			return errDamaged
		}
		if g.values, err = retyped(s.Env, g.values, s.field().Type); err != nil {
			return err
		}
		s.earlier = append(s.earlier, newEarlier(s.Env, g, s.schema))
	}
	return nil
}

// bounds returns the conditions on the rows to read. They let NULL through, for pass to refuse.
func (s *sieve) bounds() (conditions []*expr.Expr, err error) {
	call := func(name string, args ...*expr.Expr) (bound *expr.Expr) {
		if err == nil {
			bound, err = s.Env.Call(s.spec.Column.Span, name, args...)
		}
		return bound
	}
	add := func(comparison string, bound *expr.Expr) {
		conditions = append(conditions, call("or", call(comparison, s.spec.Column, bound), call("isnull", s.spec.Column)))
	}
	if s.lower != nil {
		add(">=", expr.LitOf(s.lower))
	}
	if s.spec.EndAt != nil {
		add("<=", s.spec.EndAt)
	}
	return conditions, err
}

func (s *sieve) pass(ctx context.Context, batch vec.Batch) ([]int32, error) {
	values := batch.Columns[s.spec.Column.Index].Flat()
	if row := s.firstNull(batch, values); row != "" {
		return nil, s.refuseNull(row)
	}
	fresh, err := s.unloaded(ctx, batch, values)
	if err != nil || s.dry {
		return fresh, err
	}
	return fresh, s.remember(ctx, batch, values)
}

// unloaded returns the rows that no generation claims.
func (s *sieve) unloaded(ctx context.Context, batch vec.Batch, values *vec.Column) ([]int32, error) {
	loaded := make([]bool, batch.Rows)
	for _, e := range s.earlier {
		if err := e.claim(ctx, batch, values, loaded); err != nil {
			return nil, err
		}
	}
	fresh := make([]int32, 0, batch.Rows)
	for row, isOld := range loaded {
		if !isOld {
			fresh = append(fresh, int32(row))
		}
	}
	return fresh, nil
}

// firstNull spells the first row that has no value, or gives "".
func (s *sieve) firstNull(batch vec.Batch, values *vec.Column) string {
	if values.NullCount() == 0 {
		return ""
	}
	row := 0
	for !values.IsNull(row) {
		row++
	}
	return batch.Text(s.schema, row)
}

func (s *sieve) refuseNull(row string) error {
	return diag.Errorf(s.spec.Column.Span, "the watermark's column %q is NULL in the row %s", s.field().Name, row).
		WithHint("leave such rows out with where, or derive a value for them and put the watermark on a filter")
}

// remember hashes only the rows that may still be at or above the floor when the run ends.
func (s *sieve) remember(ctx context.Context, batch vec.Batch, values *vec.Column) error {
	floor, err := s.raise(ctx, greatest(values))
	if err != nil {
		return err
	}
	recent := atLeast(values, floor)
	if len(recent) == 0 {
		return nil
	}
	return s.hold(rows{values.Take(recent), hashRows(batch.Pick(s.identity).View(recent))})
}

func (s *sieve) hold(part rows) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.met, s.held = append(s.met, part), s.held+len(part.hashes)
	s.Budget.Force(int64(len(part.hashes)) * rememberedBytes)
	if s.held < s.sweepAt {
		return nil
	}
	s.sweep()
	s.sweepAt = max(firstSweep, s.held+s.held/2)
	return s.checkSize(s.held)
}

func (s *sieve) checkSize(count int) error {
	if count <= maxRemembered {
		return nil
	}
	return diag.Errorf(s.spec.Column.Span, "more than %d rows are at the mark or within its offset, and each must be remembered", maxRemembered).
		WithHint("shorten the offset, or use a column with finer values")
}

// raise moves the floor up for a value that was read, and returns it.
func (s *sieve) raise(ctx context.Context, value *vec.Column) (_ *vec.Column, err error) {
	if value.Type.IsFloat() && !isFinite(value.Value(0)) {
		return nil, diag.Errorf(s.spec.Column.Span, "the watermark's column %q holds %s, which no later value could pass", s.field().Name, value.Text(0))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.high != nil && !isBelow(s.high, value) {
		return s.floor, nil
	}
	s.high = value
	if s.ceiling != nil && isBelow(s.ceiling, value) {
		value = s.ceiling
	}
	if s.spec.Back != nil {
		if value, err = evaluate(ctx, s.spec.Back, value); err != nil {
			return nil, err
		}
	}
	s.floor = greater(s.floor, value.Flat())
	return s.floor, nil
}

func isFinite(value any) bool {
	number, ok := value.(float64)
	if !ok {
		number = float64(value.(float32))
	}
	return !math.IsNaN(number) && !math.IsInf(number, 1)
}

// sweep forgets the rows that the floor has passed.
func (s *sieve) sweep() {
	before := s.held
	for i, part := range s.met {
		if kept := atLeast(part.values, s.floor); len(kept) < len(part.hashes) {
			s.met[i], s.held = part.take(kept), s.held-len(part.hashes)+len(kept)
		}
	}
	s.met = slices.DeleteFunc(s.met, func(part rows) bool { return len(part.hashes) == 0 })
	s.Budget.Release(int64(before-s.held) * rememberedBytes)
}

// end makes the next mark, of the rows met and of those remembered that the source no longer holds.
func (s *sieve) end(context.Context) error {
	if s.high == nil {
		return nil
	}
	s.sweep()
	defer s.Budget.Release(int64(s.held) * rememberedBytes)
	columns, parts := s.schema.Pick(s.identity), s.met
	s.met = nil
	var older []generation
	for _, e := range s.earlier {
		left := e.unclaimed()
		if len(left.hashes) > 0 && e.strangers.Load() && !s.forgiving {
			return diag.Errorf(s.spec.Column.Span, "%s, so rows at the mark cannot be told from those that were loaded before", e.doubt).
				WithHint("keep the column as it was, with schema or types, until the mark has passed those rows; or " + refreshHint)
		}
		if left = left.take(atLeast(left.values, s.floor)); e.columns.Equal(columns) {
			parts = append(parts, left)
		} else if len(left.hashes) > 0 {
			older = append(older, generation{e.columns, left})
		}
	}
	m, current := mark{column: s.field(), floor: s.floor, generations: older}, merged(s.field().Type, parts)
	if len(current.hashes) > 0 {
		m.generations = slices.Insert(older, 0, generation{columns, current})
	}
	s.result = m.encode()
	return s.checkSize(len(current.hashes))
}

func (s *sieve) next() ([]byte, error) { return s.result, nil }
