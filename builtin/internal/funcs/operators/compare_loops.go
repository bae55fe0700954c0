package operators

import (
	"math"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/vec"
)

// values compares every row, NULL ones included. The operands are already swapped.
func (c comparison) values(a, b *vec.Column) []bool {
	t := a.Type
	switch {
	case t.Kind == vec.Void:
		return make([]bool, a.Len())
	case t.Kind == vec.Float32:
		return zipped(a, b, compareFloats[float32](c))
	case t.Kind == vec.Float64:
		return zipped(a, b, compareFloats[float64](c))
	case t.IsBytes():
		return c.strings(a, b)
	case t.IsWide():
		return zipped(a, b, c.wides)
	case t.Kind == vec.Bool || t.IsNested():
		return c.others(a, b)
	case t.Width() == 4:
		return compareIntegers[int32](c, a, b, math.MaxInt32)
	}
	return compareIntegers[int64](c, a, b, math.MaxInt64)
}

func zipped[T vec.Fixed](a, b *vec.Column, loop kernel.Loop[T, T, bool]) []bool {
	out := vec.Unset[bool](a.Len())
	kernel.Run(out, a, b, loop)
	return out
}

func compareIntegers[T int32 | int64](c comparison, a, b *vec.Column, top T) []bool {
	// Against a constant, a comparison or its opposite is a range that is never empty.
	within := func(column, one *vec.Column, openBelow, openAbove bool) []bool {
		least := kernel.Values[T](one)[0]
		greatest := least
		if openBelow {
			least = ^top
		} else if openAbove {
			greatest = top
		}
		marks := kernel.Within(kernel.Values[T](column), least, greatest)
		if c.negate != c.less {
			marks = marks.Not(a.Len())
		}
		return marks.Bools(a.Len())
	}
	if one, constant := b.Constant(); constant {
		return within(a, one, false, c.less)
	}
	if one, constant := a.Constant(); constant {
		return within(b, one, c.less, false)
	}
	return zipped(a, b, func(out []bool, a, b []T) bool {
		a, b, negate := a[:len(out)], b[:len(out)], c.negate
		if c.less {
			for i := range out {
				out[i] = (a[i] < b[i]) != negate
			}
			return true
		}
		for i := range out {
			out[i] = (a[i] == b[i]) != negate
		}
		return true
	})
}

// compareFloats joins its tests as bits, since a branch on data is often mispredicted.
func compareFloats[T kernel.Float](c comparison) kernel.Loop[T, T, bool] {
	return func(out []bool, a, b []T) bool {
		a, b, negate := a[:len(out)], b[:len(out)], bit(c.negate)
		if c.less {
			for i := range out {
				out[i] = bit(a[i] >= b[i])|bit(math.IsNaN(float64(a[i]))) == negate
			}
			return true
		}
		for i := range out {
			x, y := a[i], b[i]
			out[i] = bit(x == y)|bit(math.IsNaN(float64(x)))&bit(math.IsNaN(float64(y))) != negate
		}
		return true
	}
}

func (c comparison) wides(out []bool, a, b []vec.Int128) bool {
	a, b, negate := a[:len(out)], b[:len(out)], bit(c.negate)
	for i := range out {
		x, y := a[i], b[i]
		if c.less {
			out[i] = bit(x.Hi < y.Hi)|bit(x.Hi == y.Hi)&bit(x.Lo < y.Lo) != negate
		} else {
			out[i] = bit(x.Hi == y.Hi)&bit(x.Lo == y.Lo) != negate
		}
	}
	return true
}

func (c comparison) strings(a, b *vec.Column) []bool {
	out := vec.Unset[bool](a.Len())
	a, aMask := kernel.Unspread(a)
	b, bMask := kernel.Unspread(b)
	x, y := a.Strings(), b.Strings()
	if c.less {
		for i := range out {
			out[i] = (x.At(i&aMask) < y.At(i&bMask)) != c.negate
		}
		return out
	}
	for i := range out {
		out[i] = (x.At(i&aMask) == y.At(i&bMask)) != c.negate
	}
	return out
}

func (c comparison) others(a, b *vec.Column) []bool {
	out := vec.Unset[bool](a.Len())
	a, aMask := kernel.Unspread(a)
	b, bMask := kernel.Unspread(b)
	compare, wanted := vec.Comparator(a, b), -bit(c.less)
	for i := range out {
		out[i] = (compare(i&aMask, i&bMask) == wanted) != c.negate
	}
	return out
}
