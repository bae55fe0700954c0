package orc

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

// The fields of a column's statistics that depend on its type.
const (
	statsInteger protowire.Number = iota + 2
	statsFloat
	statsString
	statsBoolean
	statsDecimal
	statsDate
	statsBinary
	statsTimestamp
)

const maxBoundBytes = 1024

// statsField returns 0 for a nested kind.
func statsField(kind int) protowire.Number {
	return [kindInstant + 1]protowire.Number{
		kindBoolean: statsBoolean, kindByte: statsInteger, kindShort: statsInteger, kindInt: statsInteger, kindLong: statsInteger,
		kindFloat: statsFloat, kindDouble: statsFloat, kindString: statsString, kindVarchar: statsString, kindChar: statsString,
		kindBinary: statsBinary, kindDecimal: statsDecimal, kindDate: statsDate, kindTimestamp: statsTimestamp, kindInstant: statsTimestamp,
	}[kind]
}

type bounds[T any] struct {
	low, high T
	set       bool
}

func (b *bounds[T]) merge(other bounds[T], compare func(a, b T) int) {
	if other.set && (!b.set || compare(other.low, b.low) < 0) {
		b.low = other.low
	}
	if other.set && (!b.set || compare(other.high, b.high) > 0) {
		b.high = other.high
	}
	b.set = b.set || other.set
}

// summary is the statistics of one column in a row group, a stripe or a file.
type summary struct {
	values   int
	hasNull  bool
	integers bounds[int64]
	floats   bounds[float64]
	strings  bounds[string]
	decimals bounds[vec.Int128]
	sum      vec.Int128 // of integers or lengths, or the count of trues
	floatSum float64
}

// summarise takes values that are not NULL.
func summarise(n *node, c *vec.Column, hasNull bool) summary {
	s := summary{values: c.Len(), hasNull: hasNull}
	switch {
	case s.values == 0 || n.t.IsNested():
	case n.kind == kindBoolean:
		s.sum = vec.Widen(int64(len(c.TrueRows())))
	case n.t.IsBytes():
		values := c.Strings()
		s.sum = vec.Widen(int64(values.Size()))
		if n.kind == kindString {
			low, high := values.At(0), values.At(0)
			for row := range values.Len() {
				low, high = min(low, values.At(row)), max(high, values.At(row))
			}
			s.strings = bounds[string]{strings.Clone(low), strings.Clone(high), true}
		}
	case n.t.IsFloat():
		s.addFloats(floatsOf(c))
	case n.kind == kindDecimal:
		values := decimalsOf(c)
		s.decimals = bounds[vec.Int128]{slices.MinFunc(values, vec.Int128.Compare), slices.MaxFunc(values, vec.Int128.Compare), true}
	default:
		values := integersOf(c)
		s.integers = bounds[int64]{slices.Min(values), slices.Max(values), true}
		for _, value := range values {
			s.sum, _ = decimal.Plus(s.sum, vec.Widen(value))
		}
	}
	return s
}

// addFloats gives a NaN the widest bounds, for readers that do not look for it in the sum.
func (s *summary) addFloats(values []float64) {
	for _, value := range values {
		s.floatSum += value
	}
	low, high := slices.Min(values), slices.Max(values)
	if math.IsNaN(low) {
		low, high = math.Inf(-1), math.Inf(1)
	}
	s.floats = bounds[float64]{low, high, true}
}

func (s *summary) merge(other *summary) {
	s.values, s.hasNull, s.floatSum = s.values+other.values, s.hasNull || other.hasNull, s.floatSum+other.floatSum
	s.sum, _ = decimal.Plus(s.sum, other.sum)
	s.integers.merge(other.integers, cmp.Compare)
	s.floats.merge(other.floats, cmp.Compare)
	s.strings.merge(other.strings, strings.Compare)
	s.decimals.merge(other.decimals, vec.Int128.Compare)
}

func (s *summary) encode(n *node) message {
	m := message{}.withCount(1, s.values)
	if number := statsField(n.kind); number != 0 {
		m = m.with(number, s.encodeTyped(n))
	}
	return m.withUint(10, protowire.EncodeBool(s.hasNull))
}

// encodeForIndex keeps a row group's string bounds free of characters from U+E000 up. Java compares bounds in UTF-16,
// which orders those differently, and would skip rows that match.
func (s *summary) encodeForIndex(n *node) message {
	disputed := func(r rune) bool { return r >= 0xe000 }
	low, high := s.strings.low, s.strings.high
	lowEnd, highEnd := strings.IndexFunc(low, disputed), strings.IndexFunc(high, disputed)
	if lowEnd < 0 && highEnd < 0 {
		return s.encode(n)
	}
	if lowEnd >= 0 {
		low = low[:lowEnd]
	}
	bounded := true
	if highEnd >= 0 {
		high, bounded = successor(high[:highEnd])
	}
	m := message{}.withCount(1, s.values)
	if sum, _ := s.sum.Int64(); bounded {
		m = m.with(statsString, encodeStringBounds(low, high).withSigned(3, sum))
	}
	return m.withUint(10, protowire.EncodeBool(s.hasNull))
}

// successor returns a string above all that start with the prefix, if it finds one.
func successor(prefix string) (string, bool) {
	runes := []rune(prefix)
	for i, last := range slices.Backward(runes) {
		if utf8.ValidRune(last + 1) {
			return string(append(runes[:i], last+1)), true
		}
	}
	return "", false
}

func (s *summary) encodeTyped(n *node) (m message) {
	sum, summed := s.sum.Int64()
	switch {
	case n.kind == kindBoolean:
		return m.withPacked(1, int(sum))
	case n.kind == kindBinary:
		return m.withSigned(1, sum)
	case s.values == 0:
		return nil
	case n.kind == kindString:
		return encodeStringBounds(s.strings.low, s.strings.high).withSigned(3, sum)
	case n.t.IsFloat():
		// Java orders the two zeros, and SQL does not, so a bound of zero takes in both.
		low, high := s.floats.low, s.floats.high
		if low == 0 {
			low = math.Copysign(0, -1)
		}
		if high == 0 {
			high = 0
		}
		return m.withFloat(1, low).withFloat(2, high).withFloat(3, s.floatSum)
	case n.kind == kindDecimal:
		return m.with(1, appendShortDecimal(nil, s.decimals.low, n.t.Scale)).with(2, appendShortDecimal(nil, s.decimals.high, n.t.Scale))
	case n.kind == kindInstant:
		return m.withSigned(3, floorDiv(s.integers.low, 1000)).withSigned(4, floorDiv(s.integers.high, 1000))
	}
	if m = m.withSigned(1, s.integers.low).withSigned(2, s.integers.high); summed && n.kind != kindDate {
		return m.withSigned(3, sum)
	}
	return m
}

// encodeStringBounds cuts long bounds, and rounds the upper one up.
func encodeStringBounds(low, high string) (m message) {
	cut := func(text string) string { return strings.ToValidUTF8(text[:maxBoundBytes], "") }
	if len(low) > maxBoundBytes {
		m = m.withText(4, cut(low))
	} else {
		m = m.withText(1, low)
	}
	if len(high) > maxBoundBytes {
		if above, ok := successor(cut(high)); ok {
			return m.withText(5, above)
		}
	}
	return m.withText(2, high)
}

func converted[To int64 | float64, From int8 | int16 | int32 | float32](c *vec.Column) []To {
	out := make([]To, c.Len())
	for i, value := range vec.Values[From](c) {
		out[i] = To(value)
	}
	return out
}

func integersOf(c *vec.Column) []int64 {
	switch c.Type.Width() {
	case 1:
		return converted[int64, int8](c)
	case 2:
		return converted[int64, int16](c)
	case 4:
		return converted[int64, int32](c)
	}
	return vec.Values[int64](c)
}

func floatsOf(c *vec.Column) []float64 {
	if c.Type.Kind == vec.Float32 {
		return converted[float64, float32](c)
	}
	return vec.Values[float64](c)
}

func decimalsOf(c *vec.Column) []vec.Int128 {
	if c.Type.IsWide() {
		return vec.Values[vec.Int128](c)
	}
	out := make([]vec.Int128, c.Len())
	for i, value := range vec.Values[int64](c) {
		out[i] = vec.Widen(value)
	}
	return out
}
