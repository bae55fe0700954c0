package aggregates

import "github.com/weft/weft/host/vec"

const (
	// With up to fewGroups, neighbouring rows often share one, and each addition would wait for the last. So four rows in
	// turn go to four separate tables, which is worth their clearing from leastForFew rows on.
	fewGroups   = 32
	leastForFew = 512
	// A count lies above the sum of the low halves, which mostForFew rows cannot carry into it.
	countShift = 48
	mostForFew = 1 << 15
)

// halves adds the upper and lower 32 bits of values apart, so that neither sum can overflow.
type halves struct {
	high int64
	low  uint64
}

func (h *halves) add(value int64) {
	h.high += value >> 32
	h.low += uint64(uint32(value)) + 1<<countShift
}

// addToFew adds values without NULLs, and reports whether they suited it.
func addToFew[T int32 | int64](s *narrowSum, groups []int32, values []T, valid vec.Bitmap) bool {
	if valid != nil || len(s.totals) > fewGroups || len(values) < leastForFew || len(values) > mostForFew {
		return false
	}
	var tables [4][fewGroups]halves
	for len(values) >= 4 && len(groups) >= 4 {
		tables[0][uint32(groups[0])%fewGroups].add(int64(values[0]))
		tables[1][uint32(groups[1])%fewGroups].add(int64(values[1]))
		tables[2][uint32(groups[2])%fewGroups].add(int64(values[2]))
		tables[3][uint32(groups[3])%fewGroups].add(int64(values[3]))
		values, groups = values[4:], groups[4:]
	}
	for row, value := range values {
		tables[0][groups[row]].add(int64(value))
	}
	for group := range int32(len(s.totals)) {
		var all halves
		for i := range tables {
			all.high, all.low = all.high+tables[i][group].high, all.low+tables[i][group].low
		}
		shifted := all.high << 32
		s.addTotal(group, narrowTotal{sum: shifted}, all.high>>32-shifted>>63)
		s.addTotal(group, narrowTotal{int64(all.low % (1 << countShift)), int64(all.low >> countShift)}, 0)
	}
	return true
}
