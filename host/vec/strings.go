package vec

import "unsafe"

// Strings holds string or binary values: row i is Data[Offsets[i]:Offsets[i+1]]. Offsets need not start at 0.
type Strings struct {
	Offsets []int
	Data    []byte
}

// MakeStrings returns an empty Strings with room for the rows and bytes.
func MakeStrings(rows, bytes int) Strings {
	return Strings{Offsets: make([]int, 1, rows+1), Data: make([]byte, 0, bytes)}
}

// Len returns the number of rows.
func (s *Strings) Len() int { return len(s.Offsets) - 1 }

// Size returns the number of bytes in all rows.
func (s *Strings) Size() int { return s.Offsets[len(s.Offsets)-1] - s.Offsets[0] }

// Bytes returns a row, which must not be changed.
func (s *Strings) Bytes(row int) []byte {
	end := s.Offsets[row+1]
	return s.Data[s.Offsets[row]:end:end]
}

// At returns a row without copying it, so keeping the result keeps all of Data.
func (s *Strings) At(row int) string {
	value := s.Data[s.Offsets[row]:s.Offsets[row+1]]
	return unsafe.String(unsafe.SliceData(value), len(value))
}

// Append adds a row.
func (s *Strings) Append(value string) {
	s.Data = append(s.Data, value...)
	s.End()
}

// AppendBytes adds a row.
func (s *Strings) AppendBytes(value []byte) {
	s.Data = append(s.Data, value...)
	s.End()
}

// End adds a row made of what was appended to Data since the last one. A NULL row needs its End too.
func (s *Strings) End() { s.Offsets = append(s.Offsets, len(s.Data)) }

func (s *Strings) appendRange(from *Strings, first, last int) {
	shift := len(s.Data) - from.Offsets[first]
	s.Data = append(s.Data, from.Data[from.Offsets[first]:from.Offsets[last]]...)
	for _, end := range from.Offsets[first+1 : last+1] {
		s.Offsets = append(s.Offsets, end+shift)
	}
}

func (s *Strings) take(rows []int32) Strings {
	offsets := takeOffsets(s.Offsets, rows)
	size := offsets[len(rows)]
	// Short values move as one 16-byte word, which is cheaper than a call to copy; the slack takes the overrun.
	const word = 16
	data := make([]byte, size+word)
	for i, row := range rows {
		if row < 0 {
			continue
		}
		start, end := s.Offsets[row], s.Offsets[row+1]
		if end-start <= word && start+word <= len(s.Data) {
			*(*[word]byte)(data[offsets[i]:]) = [word]byte(s.Data[start:])
		} else {
			copy(data[offsets[i]:], s.Data[start:end])
		}
	}
	return Strings{offsets, data[:size]}
}

// takeOffsets returns the offsets, from 0, that the rows have when they are laid end to end.
func takeOffsets(offsets []int, rows []int32) []int {
	out := make([]int, len(rows)+1)
	total := 0
	for i, row := range rows {
		if row >= 0 {
			total += offsets[row+1] - offsets[row]
		}
		out[i+1] = total
	}
	return out
}
