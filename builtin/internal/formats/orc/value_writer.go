package orc

import (
	"maps"
	"slices"

	"github.com/weft/weft/host/vec"
)

// addValues writes values that are not NULL, and returns their encoding.
func (e *stripeEncoder) addValues(c *vec.Column, edges []int) message {
	direct := message{}.withUint(1, encodingDirect)
	switch e.column.kind {
	case kindStruct:
		return direct
	case kindBoolean:
		e.addFlags(streamData, vec.Values[bool](c), edges)
		return direct
	case kindByte:
		e.addBytes(streamData, c.Raw(), edges)
		return direct
	case kindFloat, kindDouble:
		raw, width := c.Raw(), c.Type.Width()
		e.addGroups(streamData, edges, false, func(dst []byte, from, to int) []byte { return append(dst, raw[from*width:to*width]...) })
		return direct
	case kindString, kindBinary:
		return e.addStrings(c.Strings(), edges)
	case kindList, kindMap:
		e.addIntegers(streamLength, lengthsOf(c.Offsets()), edges, false)
	case kindDecimal:
		e.addGroups(streamData, edges, false, func(dst []byte, from, to int) []byte {
			return appendWideVarints(dst, decimalsOf(c.Slice(from, to)))
		})
		e.addIntegers(streamSecondary, slices.Repeat([]int64{int64(c.Type.Scale)}, c.Len()), edges, true)
	case kindInstant:
		seconds, fractions := make([]int64, c.Len()), make([]int64, c.Len())
		for i, micros := range vec.Values[int64](c) {
			seconds[i], fractions[i] = encodeTimestamp(micros)
		}
		e.addIntegers(streamData, seconds, edges, true)
		e.addIntegers(streamSecondary, fractions, edges, false)
	default:
		e.addIntegers(streamData, integersOf(c), edges, true)
	}
	return message{}.withUint(1, encodingDirectV2)
}

func lengthsOf(offsets []int) []int64 {
	lengths := make([]int64, len(offsets)-1)
	for i := range lengths {
		lengths[i] = int64(offsets[i+1] - offsets[i])
	}
	return lengths
}

func appendWideVarints(dst []byte, values []vec.Int128) []byte {
	for _, value := range values {
		sign := uint64(value.Hi >> 63)
		low, high := value.Lo<<1^sign, (uint64(value.Hi)<<1|value.Lo>>63)^sign
		for high != 0 || low >= 0x80 {
			dst = append(dst, byte(low)|0x80)
			low, high = low>>7|high<<57, high>>7
		}
		dst = append(dst, byte(low))
	}
	return dst
}

func (e *stripeEncoder) addStrings(values *vec.Strings, edges []int) message {
	if e.column.kind == kindString {
		if !allUTF8(values) {
			e.err = errNotUTF8
			return nil
		}
		if entries, codes := dictionaryOf(values); len(codes) > 0 {
			e.addIntegers(streamData, codes, edges, false)
			e.addStream(&e.data, streamDictionary, entries.Data)
			e.addStream(&e.data, streamLength, new(integerEncoder).append(nil, lengthsOf(entries.Offsets)))
			return message{}.withUint(1, encodingDictionaryV2).withCount(2, entries.Len())
		}
	}
	e.addGroups(streamData, edges, false, func(dst []byte, from, to int) []byte {
		return append(dst, values.Data[values.Offsets[from]:values.Offsets[to]]...)
	})
	e.addIntegers(streamLength, lengthsOf(values.Offsets), edges, false)
	return message{}.withUint(1, encodingDirectV2)
}

// dictionaryOf returns the distinct values in order and each row's place among them, or no codes if too few repeat.
func dictionaryOf(values *vec.Strings) (entries vec.Strings, codes []int64) {
	const mostBytes = 16 << 20
	seen, size := map[string]int64{}, 0
	codes = make([]int64, values.Len())
	for row := range codes {
		value := values.At(row)
		code, known := seen[value]
		if !known {
			code, size = int64(len(seen)), size+len(value)
			seen[value] = code
			if len(seen) > len(codes)/2 || size > mostBytes || (row >= groupRows && len(seen) > row/10*9) {
				return entries, nil
			}
		}
		codes[row] = code
	}
	entries = vec.MakeStrings(len(seen), size)
	places := make([]int64, len(seen))
	for place, value := range slices.Sorted(maps.Keys(seen)) {
		places[seen[value]] = int64(place)
		entries.Append(value)
	}
	for row, code := range codes {
		codes[row] = places[code]
	}
	return entries, codes
}
