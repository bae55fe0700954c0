package index

import (
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/host/vec"
)

// Edits finds texts within an edit distance. Each text is cut into one more segment than there may be edits, so a
// near text holds one of them unchanged, close to its place.
type Edits struct {
	groups Groups
	limit  int
	texts  *vec.Strings
	// lengths are those that occur, in code points, ascending.
	lengths []int
	// The entries whose segment has the hash h are entries[buckets[h>>shift]:buckets[h>>shift+1]].
	buckets []int32
	entries []entry
	shift   int
	// malformed has, by group, the rows that are not UTF-8. They are candidates for every text.
	malformed map[int32][]int32
}

type entry struct {
	letters    uint64
	row, group int32
}

// NewEdits indexes a column of strings for distances up to limit, which is not negative.
func NewEdits(groups Groups, column *vec.Column, limit int) *Edits {
	column = column.Flat()
	e := &Edits{groups: groups, limit: limit, texts: column.Strings(), malformed: map[int32][]int32{}}
	var hashes []uint64
	var entries []entry
	var text []rune
	for g := range int32(len(groups.Starts) - 1) {
		for _, row := range groups.Members[groups.Starts[g]:groups.Starts[g+1]] {
			if column.IsNull(int(row)) {
				continue
			}
			if !utf8.ValidString(e.texts.At(int(row))) {
				e.malformed[g] = append(e.malformed[g], row)
				continue
			}
			text = decode(text, e.texts.At(int(row)))
			e.lengths = append(e.lengths, len(text))
			made := entry{lettersOf(text), row, g}
			for i := range e.segments(len(text)) {
				from, to := e.segment(len(text), i)
				hashes, entries = append(hashes, hashSegment(g, len(text), i, text[from:to])), append(entries, made)
			}
		}
	}
	slices.Sort(e.lengths)
	e.lengths = slices.Clone(slices.Compact(e.lengths))
	e.fill(hashes, entries)
	return e
}

func (e *Edits) fill(hashes []uint64, entries []entry) {
	size := bits.Len(uint(len(entries)))
	e.shift, e.buckets, e.entries = 64-size, make([]int32, 1<<size+2), make([]entry, len(entries))
	for _, hash := range hashes {
		e.buckets[hash>>e.shift+2]++
	}
	for i := 1; i < len(e.buckets); i++ {
		e.buckets[i] += e.buckets[i-1]
	}
	for i, hash := range hashes {
		next := &e.buckets[hash>>e.shift+1]
		e.entries[*next] = entries[i]
		*next++
	}
}

// Bytes estimates the memory held.
func (e *Edits) Bytes() int64 { return int64(4*len(e.buckets) + 16*len(e.entries)) }

// segments is how many a text has. One that edits could wholly replace has a single, empty one.
func (e *Edits) segments(length int) int {
	if length <= e.limit {
		return 1
	}
	return e.limit + 1
}

func (e *Edits) segment(length, i int) (from, to int) {
	if length <= e.limit {
		return 0, 0
	}
	return length * i / (e.limit + 1), length * (i + 1) / (e.limit + 1)
}

func hashSegment(group int32, length, i int, segment []rune) uint64 {
	const odd = 0x9e3779b97f4a7c15
	hash := (uint64(group)<<32 ^ uint64(length)<<8 ^ uint64(i)) * odd
	for _, r := range segment {
		hash = (bits.RotateLeft64(hash, 29) ^ uint64(r)) * odd
	}
	return hash
}

// lettersOf sums up which code points a text has. An edit clears at most one bit, and sets at most one.
func lettersOf(text []rune) (letters uint64) {
	for _, r := range text {
		letters |= 1 << (r & 63)
	}
	return letters
}

func decode(into []rune, text string) []rune {
	into = into[:0]
	for _, r := range text {
		into = append(into, r)
	}
	return into
}

// EditSearch looks for the rows of one batch, on one goroutine.
type EditSearch struct {
	*Edits
	column *vec.Column
	text   []rune
	// places has a bit for each place in text at which a code point with that low byte stands.
	places [256]uint64
}

// Search takes a column of strings.
func (e *Edits) Search(column *vec.Column) *EditSearch {
	return &EditSearch{Edits: e, column: column.Flat()}
}

// Find returns, ascending and in the memory of found, all rows of a group that are near a row's text, and few others.
func (s *EditSearch) Find(found []int32, group int32, row int) []int32 {
	if found = found[:0]; s.column.IsNull(row) {
		return found
	}
	text := s.column.Strings().At(row)
	if !utf8.ValidString(text) {
		return append(found, s.groups.Members[s.groups.Starts[group]:s.groups.Starts[group+1]]...)
	}
	s.text = decode(s.text, text)
	first, _ := slices.BinarySearch(s.lengths, len(s.text)-s.limit)
	for _, length := range s.lengths[first:] {
		if length > len(s.text)+s.limit {
			break
		}
		found = s.sharingSegments(found, group, length)
	}
	found = append(found, s.malformed[group]...)
	slices.Sort(found)
	return s.near(slices.Compact(found))
}

// sharingSegments appends the rows of one length that have a segment in the text. Some unchanged segment i has at
// most i edits before it and limit-i after it, which bounds how far it has moved.
func (s *EditSearch) sharingSegments(found []int32, group int32, length int) []int32 {
	letters, longer := lettersOf(s.text), len(s.text)-length
	for i := range s.segments(length) {
		from, to := s.segment(length, i)
		least, most := max(-i, longer-(s.limit-i), -from), min(i, longer+s.limit-i, len(s.text)-to)
		for by := least; by <= most; by++ {
			bucket := hashSegment(group, length, i, s.text[from+by:to+by]) >> s.shift
			for _, e := range s.entries[s.buckets[bucket]:s.buckets[bucket+1]] {
				if max(bits.OnesCount64(e.letters&^letters), bits.OnesCount64(letters&^e.letters)) <= s.limit && e.group == group {
					found = append(found, e.row)
				}
			}
		}
	}
	return found
}

// near drops the rows that are surely too far from a text that fits a word.
func (s *EditSearch) near(found []int32) []int32 {
	if len(s.text) == 0 || len(s.text) > 64 {
		return found
	}
	for i, r := range s.text {
		s.places[byte(r)] |= 1 << i
	}
	found = slices.DeleteFunc(found, func(row int32) bool { return s.isFar(s.texts.At(int(row))) })
	for _, r := range s.text {
		s.places[byte(r)] = 0
	}
	return found
}

// isFar runs Myers' bit-parallel distance. Taking code points with one low byte as equal can only lessen it.
func (s *EditSearch) isFar(other string) bool {
	up, down, top, distance := ^uint64(0), uint64(0), len(s.text)-1, len(s.text)
	for at, r := range other {
		if r == utf8.RuneError {
			return false
		}
		if distance-(len(other)-at) > s.limit {
			return true
		}
		equal := s.places[byte(r)] | down
		same := ((equal&up + up) ^ up) | equal
		more, less := down|^(same|up), up&same
		distance += int(more>>top&1) - int(less>>top&1)
		more = more<<1 | 1
		up, down = less<<1|^(same|more), more&same
	}
	return distance > s.limit
}
