package pack

import (
	"encoding/binary"
)

// Short strings such as codes and addresses mostly repeat at their two ends. So each record, a length and its bytes,
// is written as a copy of its start, a literal, and a copy of its end, with no search in between.
const (
	longestRecord = 60 // what the tag of a literal can state
	longestAffix  = 32
	longestShift  = 16
	// firstPlace leaves room for all that is read before a record.
	firstPlace = longestAffix + longestShift
	// margin is how far past a record the loops may read or write.
	margin = 64
)

// affixes remembers, by the low 16 bits of their places, where records that look alike last started and ended.
type affixes struct {
	starts, ends [4096]uint16
	byLength     [64]uint16
	affixSettings
}

type affixSettings struct {
	// startKey and endKey, from 8 to 16, are how many bytes make records look alike.
	startKey, endKey int
	// The last shift bytes of each record count as the start of the next, so that one copy covers both.
	shift int
}

// sharedEnd returns how many last bytes, up to longestShift, all the records have in common.
func sharedEnd(data []byte) int {
	first := recordEnd(data, 0)
	shared := min(longestShift, first)
	for at := first; at < len(data) && shared > 0; {
		end, same := recordEnd(data, at), 0
		for same < min(shared, end-at) && data[end-1-same] == data[first-1-same] {
			same++
		}
		shared, at = same, end
	}
	return shared
}

// append appends the Snappy elements of whole records.
func (a *affixes) append(out, data []byte, loop func(a *affixes, out, data []byte, at int) (written, next int)) []byte {
	for i := range a.ends {
		a.starts[i], a.ends[i], a.byLength[i%len(a.byLength)] = firstPlace, firstPlace, firstPlace
	}
	out = Reserve(out, len(data)+len(data)/4+2*margin)
	for at := 0; at < len(data); {
		// The loop stops for records that are long or near an end of the data.
		if at > firstPlace {
			written, next := loop(a, out[len(out):cap(out)], data, at)
			out, at = out[:len(out)+written], next
		}
		end := recordEnd(data, at)
		out, at = appendLiteral(out, data[max(at-a.shift, 0):max(end-a.shift, 0)]), end
	}
	return appendLiteral(out, data[max(len(data)-a.shift, 0):])
}

func recordEnd(data []byte, at int) int { return at + 4 + int(binary.LittleEndian.Uint32(data[at:])) }

// encodePortable writes records from a place on, until it meets one that it cannot.
func (a *affixes) encodePortable(out, data []byte, at int) (written, next int) {
	out = out[:0]
	for at+margin <= len(data) {
		end := recordEnd(data, at)
		size := end - at
		if size > longestRecord || end+margin > len(data) {
			break
		}
		from, to := at-a.shift, end-a.shift
		start := max(
			matchAfter(data, from, distance(&a.starts[affixSlot(data[at:], data[at+a.startKey-8:])], at)),
			matchAfter(data, from, distance(&a.byLength[size], at))).cut(size)
		finish := max(
			matchBefore(data, to, distance(&a.ends[affixSlot(data[to-8:], data[to-a.endKey:])], end)),
			matchBefore(data, to, size)).cut(size - start.length())
		out = finish.append(appendLiteral(start.append(out), data[from+start.length():to-finish.length()]))
		at = end
	}
	return len(out), at
}

func affixSlot(a, b []byte) uint64 {
	return (binary.LittleEndian.Uint64(a)*goldenRatio + binary.LittleEndian.Uint64(b)) * goldenRatio >> 52
}

// distance returns how far back a slot points, and points it at a place.
func distance(slot *uint16, at int) int {
	back := max(uint16(at)-*slot, 1)
	*slot = uint16(at)
	return int(back)
}

// match is a length above 16 inverted bits of distance, so that the greater is the longer, or else the nearer.
type match int

func (m match) length() int { return int(m >> 16) }

func matchAfter(data []byte, at, back int) match {
	length := 0
	for length < longestAffix && load64(data, at+length) == load64(data, at+length-back) {
		length += 8
	}
	for length < longestAffix && data[at+length] == data[at+length-back] {
		length++
	}
	return match(length<<16 | back ^ 0xffff)
}

func matchBefore(data []byte, end, back int) match {
	length := 0
	for length < longestAffix && load64(data, end-8-length) == load64(data, end-8-length-back) {
		length += 8
	}
	for length < longestAffix && data[end-1-length] == data[end-1-length-back] {
		length++
	}
	return match(length<<16 | back ^ 0xffff)
}

func load64(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at:]) }

// cut shortens a match to the room there is, and to nothing if a copy would then not pay.
func (m match) cut(room int) match {
	if length := min(m.length(), room); length >= 4 {
		return match(length<<16) | m&0xffff
	}
	return 0
}

func (m match) append(out []byte) []byte {
	switch length, back := m.length(), int(m&0xffff^0xffff); {
	case length == 0:
		return out
	case length < 12 && back < 2048:
		return append(out, byte(1|(length-4)<<2|back>>8<<5), byte(back))
	default:
		return append(out, byte(2|(length-1)<<2), byte(back), byte(back>>8))
	}
}
