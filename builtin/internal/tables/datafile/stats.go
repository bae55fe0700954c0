package datafile

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// MaxBoundBytes is where the bounds of strings and binary values are cut.
const MaxBoundBytes = 64

// summary is the statistics of some rows of a column.
type summary struct {
	min, max *vec.Column
	nulls    int64
	hasNaN   bool
}

func (s *summary) merge(other summary) {
	s.nulls, s.hasNaN = s.nulls+other.nulls, s.hasNaN || other.hasNaN
	if other.min == nil {
		return
	}
	if s.min == nil || vec.Comparator(other.min, s.min)(0, 0) < 0 {
		s.min = other.min
	}
	if s.max == nil || vec.Comparator(other.max, s.max)(0, 0) > 0 {
		s.max = other.max
	}
}

func (s *summary) stats() table.Stats {
	stats := table.Stats{Min: s.min, Max: s.max, Nulls: s.nulls, NullsKnown: true, NoNaN: !s.hasNaN}
	switch {
	case s.min == nil:
	case s.min.Type.IsBytes():
		stats.Min, stats.Max = Shorten(s.min, MaxBoundBytes, false), Shorten(s.max, MaxBoundBytes, true)
	case s.min.Type.IsFloat():
		stats.Min, stats.Max = signZero(s.min, -1), signZero(s.max, 1)
	}
	return stats
}

// signZero makes a bound cover both zeros, for readers that order them.
func signZero(bound *vec.Column, sign float64) *vec.Column {
	switch bound.Value(0) {
	case float32(0):
		return vec.Of(bound.Type, float32(math.Copysign(0, sign)))
	case float64(0):
		return vec.Of(bound.Type, math.Copysign(0, sign))
	}
	return bound
}

// Shorten cuts a string or binary bound to about limit bytes, rounding an upper one up. It is nil if none exists.
func Shorten(bound *vec.Column, limit int, upper bool) *vec.Column {
	value, isText := bound.Strings().At(0), bound.Type.Kind == vec.String
	if len(value) <= limit {
		return bound
	}
	for isText && limit > 0 && !utf8.RuneStart(value[limit]) {
		limit--
	}
	if value = value[:limit]; !upper {
		return vec.Of(bound.Type, value)
	}
	for value != "" {
		last, size := rune(value[len(value)-1]), 1
		if isText {
			last, size = utf8.DecodeLastRuneInString(value)
		}
		if value = value[:len(value)-size]; isText && last != utf8.RuneError && utf8.ValidRune(last+1) {
			return vec.Of(bound.Type, value+string(last+1))
		} else if !isText && last < math.MaxUint8 {
			return vec.Of(bound.Type, append([]byte(value), byte(last+1)))
		}
	}
	return nil
}

func summarise(c *vec.Column) summary {
	s := summary{nulls: int64(c.NullCount())}
	if c.Type.IsNested() || c.Type.Kind == vec.Calendar || s.nulls == int64(c.Len()) {
		return s
	}
	if one, ok := c.Constant(); ok {
		c = one
	} else if base, rows, ok := c.Encoded(); ok && base.Len() <= len(rows) {
		c = base.Take(usedRows(rows, base.Len()))
	}
	var low, high int
	switch t := c.Type; {
	case t.IsBytes():
		low, high = textExtremes(c.Strings(), c.Valid())
	case t.Kind == vec.Float32:
		low, high, s.hasNaN = extremes(vec.Values[float32](c), c.Valid())
	case t.Kind == vec.Float64:
		low, high, s.hasNaN = extremes(vec.Values[float64](c), c.Valid())
	case t.Width() == 4:
		low, high, _ = extremes(vec.Values[int32](c), c.Valid())
	case t.Width() == 8:
		low, high, _ = extremes(vec.Values[int64](c), c.Valid())
	default:
		low, high = comparedExtremes(c)
	}
	if low >= 0 {
		s.min, s.max = vec.Of(c.Type, c.Value(low)), vec.Of(c.Type, c.Value(high))
	}
	return s
}

// usedRows returns the rows of a base that a view points at.
func usedRows(rows []int32, baseRows int) (used []int32) {
	seen := make([]bool, baseRows)
	for _, row := range rows {
		if row >= 0 && !seen[row] {
			seen[row], used = true, append(used, row)
		}
	}
	return used
}

// extremes returns the rows of the least and the greatest value, or -1.
func extremes[T int32 | int64 | float32 | float64](values []T, valid vec.Bitmap) (low, high int, hasNaN bool) {
	low, high = -1, -1
	least, greatest := T(1), T(0)
	for i, value := range values {
		switch {
		case value >= least && value <= greatest, !valid.Has(i):
		case math.IsNaN(float64(value)):
			hasNaN = true
		case low < 0:
			low, high, least, greatest = i, i, value, value
		case value < least:
			low, least = i, value
		default:
			high, greatest = i, value
		}
	}
	return low, high, hasNaN
}

func textExtremes(values *vec.Strings, valid vec.Bitmap) (low, high int) {
	low, high = -1, -1
	var least, greatest string
	for i := range values.Len() {
		switch value := values.At(i); {
		case !valid.Has(i):
		case low < 0:
			low, high, least, greatest = i, i, value, value
		case strings.Compare(value, greatest) > 0:
			high, greatest = i, value
		case strings.Compare(value, least) < 0:
			low, least = i, value
		}
	}
	return low, high
}

func comparedExtremes(c *vec.Column) (low, high int) {
	low, high = -1, -1
	compare, valid := vec.Comparator(c, c), c.Valid()
	for i := range c.Len() {
		switch {
		case !valid.Has(i):
		case low < 0:
			low, high = i, i
		case compare(i, high) > 0:
			high = i
		case compare(i, low) < 0:
			low = i
		}
	}
	return low, high
}
