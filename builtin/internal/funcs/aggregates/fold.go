package aggregates

import (
	"math"
	"unsafe"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func folds() []expr.Function {
	return []expr.Function{
		unary("min", "The least value.", extreme(false)),
		unary("max", "The greatest value.", extreme(true)),
		unary("bool_and", "Whether every value is true.", logical(func(a, b bool) bool { return a && b }), "every"),
		unary("bool_or", "Whether any value is true.", logical(func(a, b bool) bool { return a || b }), "any", "some"),
		unary("bit_and", "The bitwise AND of the values.", bitwise(func(a, b int64) int64 { return a & b })),
		unary("bit_or", "The bitwise OR of the values.", bitwise(func(a, b int64) int64 { return a | b })),
		unary("bit_xor", "The bitwise XOR of the values.", bitwise(func(a, b int64) int64 { return a ^ b })),
	}
}

func logical(combine func(a, b bool) bool) func(*expr.Binding) (*expr.Expr, error) {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := coerce.Args(b, vec.Bool); err != nil {
			return nil, err
		}
		return folding(b, combining(combine)), nil
	}
}

func bitwise(combine func(a, b int64) int64) func(*expr.Binding) (*expr.Expr, error) {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if !b.Args[0].Type.IsInteger() {
			return nil, coerce.Mismatch(b, 0, "an integer")
		}
		return folding(b, combining(combine)), nil
	}
}

func extreme(greatest bool) func(*expr.Binding) (*expr.Expr, error) {
	return func(b *expr.Binding) (*expr.Expr, error) {
		switch t := b.Args[0].Type; {
		case !coerce.IsOrderable(t):
			return nil, coerce.Mismatch(b, 0, "of a type that can be sorted")
		case t.Kind == vec.Float32:
			return folding(b, extremes[float32](greatest)), nil
		case t.Kind == vec.Float64:
			return folding(b, extremes[float64](greatest)), nil
		case t.Width() == 4:
			return folding(b, integerExtremes[int32](greatest)), nil
		case t.Width() == 8:
			return folding(b, integerExtremes[int64](greatest)), nil
		}
		return choosing(b, choice{keys: []rank{{0, greatest}}, required: 0}), nil
	}
}

// slot is one group's value so far.
type slot[T vec.Fixed] struct {
	value T
	seen  bool
}

// foldLoop adds the valid values to their groups' slots.
type foldLoop[T vec.Fixed] func(slots []slot[T], groups []int32, values []T, valid vec.Bitmap)

func combining[T vec.Fixed](combine func(a, b T) T) foldLoop[T] {
	return func(slots []slot[T], groups []int32, values []T, valid vec.Bitmap) {
		for row, value := range values {
			if s := &slots[groups[row]]; valid.Has(row) {
				if s.seen {
					value = combine(s.value, value)
				}
				*s = slot[T]{value, true}
			}
		}
	}
}

func integerExtremes[T int32 | int64](greatest bool) foldLoop[T] {
	// Flipping every bit reverses the order, so one loop without branches serves both.
	var flip T
	if !greatest {
		flip = -1
	}
	return func(slots []slot[T], groups []int32, values []T, valid vec.Bitmap) {
		flip, groups := flip, groups[:len(values)]
		for row, value := range values {
			if valid.Has(row) {
				s := &slots[groups[row]]
				best := max(s.value^flip, value^flip) ^ flip
				if !s.seen {
					best = value
				}
				s.value, s.seen = best, true
			}
		}
	}
}

func extremes[T float32 | float64](greatest bool) foldLoop[T] {
	return func(slots []slot[T], groups []int32, values []T, valid vec.Bitmap) {
		for row, value := range values {
			// NaN is the greatest value: Go's max agrees, and its min does not.
			switch s := &slots[groups[row]]; {
			case !valid.Has(row):
			case !s.seen:
				*s = slot[T]{value, true}
			case greatest:
				s.value = max(s.value, value)
			case math.IsNaN(float64(s.value)):
				s.value = value
			case value <= s.value:
				s.value = min(s.value, value)
			}
		}
	}
}

func folding[T vec.Fixed](b *expr.Binding, loop foldLoop[T]) *expr.Expr {
	t := b.Args[0].Type
	return b.Aggregate(t, expr.Aggregator{
		State: []vec.Type{t},
		New:   func() expr.Accumulator { return &folder[T]{t: t, loop: loop} },
	})
}

// folder computes an aggregate whose partial result is itself a value, in any order.
type folder[T vec.Fixed] struct {
	t     vec.Type
	loop  foldLoop[T]
	slots []slot[T]
}

func (f *folder[T]) Grow(groups int) { f.slots = grown(f.slots, groups) }

func (f *folder[T]) Update(groups []int32, args []*vec.Column) error {
	f.loop(f.slots, groups, kernel.Values[T](args[0]), args[0].Valid())
	return nil
}

func (f *folder[T]) Merge(groups []int32, state []*vec.Column) error { return f.Update(groups, state) }

func (f *folder[T]) State(from, to int) []*vec.Column {
	values, valid := make([]T, to-from), vec.NoneValid(to-from)
	for i, s := range f.slots[from:to] {
		var seen uint64
		if s.seen {
			seen = 1
		}
		values[i] = s.value
		valid[i>>6] |= seen << (i & 63)
	}
	if valid.Count(len(values)) == len(values) {
		valid = nil
	}
	return []*vec.Column{kernel.Column(f.t, values, valid)}
}

func (f *folder[T]) Result(from, to int) (*vec.Column, error) { return f.State(from, to)[0], nil }

func (f *folder[T]) Bytes() int64 { return int64(cap(f.slots)) * int64(unsafe.Sizeof(slot[T]{})) }
