package pack

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/weft/weft/host/vec"
)

// AppendStrings appends some rows, each after its length.
func AppendStrings(out []byte, s *vec.Strings, rows []int32) []byte {
	// Short values move as two words, which is cheaper than a call to copy; the slack takes the overrun.
	const word, short = 16, 32
	offsets, data, size := s.Offsets, s.Data, len(out)
	out = out[:cap(out)]
	for _, row := range rows {
		start, end := offsets[row], offsets[row+1]
		length := end - start
		if size+4+length+short > len(out) {
			out = Reserve(out[:size], 4+length+short)
			out = out[:cap(out)]
		}
		to := (*[4 + short]byte)(out[size : size+4+short])
		binary.LittleEndian.PutUint32(to[:], uint32(length))
		if length <= short && start+short <= len(data) {
			from := (*[short]byte)(data[start : start+short])
			*(*[word]byte)(to[4:]) = [word]byte(from[:])
			*(*[word]byte)(to[4+word:]) = [word]byte(from[word:])
		} else {
			copy(out[size+4:], data[start:end])
		}
		size += 4 + length
	}
	return out[:size]
}

// Range is the least and the greatest of some strings, whose memory it shares. Low is nil until there is one.
type Range struct{ Low, High []byte }

// Add widens the range to hold some rows.
func (r *Range) Add(s *vec.Strings, rows []int32) {
	if len(rows) == 0 {
		return
	}
	if r.Low == nil {
		r.Low = append([]byte{}, s.Bytes(int(rows[0]))...)
		r.High = r.Low
	}
	// Most values are told from both ends by their first 8 bytes.
	offsets, data := s.Offsets, s.Data
	low, high := leading(r.Low), leading(r.High)
	for _, row := range rows {
		start, end := offsets[row], offsets[row+1]
		key := bits.ReverseBytes64(firstWord(data, start, end))
		if key > low && key < high {
			continue
		}
		if value := data[start:end]; key >= high && bytes.Compare(value, r.High) > 0 {
			r.High, high = value, key
		} else if key <= low && bytes.Compare(value, r.Low) < 0 {
			if r.Low, low = value, key; value == nil {
				r.Low = []byte{}
			}
		}
	}
}

func leading(value []byte) uint64 { return bits.ReverseBytes64(firstWord(value, 0, len(value))) }

// firstWord returns up to 8 bytes from the start of a value, and zeros after them.
func firstWord(data []byte, start, end int) (word uint64) {
	if start+8 <= len(data) {
		return binary.LittleEndian.Uint64(data[start:start+8]) &^ (^uint64(0) << (8 * uint(min(end-start, 8))))
	}
	for ; end > start; end-- {
		word = word<<8 | uint64(data[end-1])
	}
	return word
}
