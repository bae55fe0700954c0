package vec

import "unsafe"

// Strings holds string or binary values: row i is Data[Offsets[i]:Offsets[i+1]]. Offsets need not start at 0.
type Strings struct {
	Offsets []int
	Data    []byte
}

// MakeStrings returns an empty Strings with room for the rows and bytes.
func MakeStrings(rows, bytes int) Strings {
	return Strings{Offsets: append(Unset[int](rows + 1)[:0], 0), Data: Unset[byte](bytes)[:0]}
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
	offsets := s.Offsets
	for _, end := range from.Offsets[first+1 : last+1] {
		offsets = append(offsets, end+shift)
	}
	s.Offsets = offsets
}
