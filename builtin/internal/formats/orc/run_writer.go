package orc

import (
	"encoding/binary"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"
)

func appendByteRuns(dst, values []byte) []byte {
	const mostRepeats, mostLiterals = 130, 128
	repeats := func(i int) bool { return i+2 < len(values) && values[i] == values[i+1] && values[i] == values[i+2] }
	for len(values) > 0 {
		n := 1
		if repeats(0) {
			for n < min(len(values), mostRepeats) && values[n] == values[0] {
				n++
			}
			dst = append(dst, byte(n-3), values[0])
		} else {
			for n < min(len(values), mostLiterals) && !repeats(n) {
				n++
			}
			dst = append(append(dst, byte(-n)), values[:n]...)
		}
		values = values[n:]
	}
	return dst
}

// integerEncoder writes version 2 of the integer encoding, without patched runs.
type integerEncoder struct {
	signed bool
	stored [maxRun]uint64
}

func (e *integerEncoder) store(value int64) uint64 {
	if e.signed {
		return protowire.EncodeZigZag(value)
	}
	return uint64(value)
}

func (e *integerEncoder) append(dst []byte, values []int64) []byte {
	for len(values) > 0 {
		window := values[:min(len(values), maxRun)]
		from, to := findSequence(window)
		if from > 0 {
			dst, values = e.appendLiterals(dst, window[:from]), values[from:]
		} else {
			dst, values = e.appendSequence(dst, window[:to]), values[to:]
		}
	}
	return dst
}

// moderate reports whether differences of such values cannot overflow.
func moderate(value int64) bool { return value > -1<<61 && value < 1<<61 }

// findSequence returns the first stretch of equal steps that is worth a run of its own, or an empty one at the end.
func findSequence(values []int64) (from, to int) {
	const worthwhile = 8
	for from+worthwhile <= len(values) {
		step := values[from+1] - values[from]
		for to = from + 2; to < len(values) && values[to]-values[to-1] == step; {
			to++
		}
		if to-from >= worthwhile && (step == 0 || moderate(values[from]) && moderate(step) && step > -1<<50 && step < 1<<50) {
			return from, to
		}
		from = to - 1
	}
	return len(values), len(values)
}

func appendHeader(dst []byte, kind, code, count int) []byte {
	return append(dst, byte(kind<<6|code<<1|(count-1)>>8), byte(count-1))
}

func (e *integerEncoder) appendDeltaHeader(dst []byte, code int, values []int64) []byte {
	dst = binary.AppendUvarint(appendHeader(dst, runDelta, code, len(values)), e.store(values[0]))
	return binary.AppendVarint(dst, values[1]-values[0])
}

func (e *integerEncoder) appendSequence(dst []byte, values []int64) []byte {
	if len(values) > 10 || values[0] != values[1] {
		return e.appendDeltaHeader(dst, 0, values)
	}
	stored := [1]uint64{e.store(values[0])}
	size := (bits.Len64(stored[0]|1) + 7) / 8
	return appendPacked(append(dst, byte((size-1)<<3|(len(values)-3))), stored[:], 8*size)
}

func (e *integerEncoder) appendLiterals(dst []byte, values []int64) []byte {
	var all uint64
	if rises(values) {
		steps := e.stored[:len(values)-2]
		for i := range steps {
			steps[i] = uint64(values[i+2] - values[i+1])
			all |= steps[i]
		}
		code := max(codeOf(bits.Len64(all)), 1) // 0 would mean equal steps
		return appendPacked(e.appendDeltaHeader(dst, code, values), steps, widthOf(code))
	}
	stored := e.stored[:len(values)]
	for i, value := range values {
		stored[i] = e.store(value)
		all |= stored[i]
	}
	code := codeOf(bits.Len64(all))
	return appendPacked(appendHeader(dst, runDirect, code, len(values)), stored, widthOf(code))
}

func rises(values []int64) bool {
	for i := 1; i < len(values); i++ {
		if values[i] < values[i-1] {
			return false
		}
	}
	return len(values) > 3 && values[1] > values[0] && moderate(values[0]) && moderate(values[len(values)-1])
}

// appendPacked takes a width from widthOf: one above 32 is whole bytes, so no bit is shifted out of pending.
func appendPacked(dst []byte, values []uint64, width int) []byte {
	var pending uint64
	held := 0
	for _, value := range values {
		pending, held = pending<<width|value, held+width
		whole := len(dst) + held>>3
		dst = binary.BigEndian.AppendUint64(dst, pending<<(64-held))[:whole]
		held &= 7
	}
	if held > 0 {
		dst = append(dst, byte(pending<<(8-held)))
	}
	return dst
}
