package regexes

import (
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// maxTrail is the longest text that an automaton searches, since it notes four bytes for each.
const maxTrail = 1 << 20

// withinCharacter stands in the trail for the bytes of a character after its first.
const withinCharacter = math.MaxUint32

// The results of a search other than the end of a match.
const (
	noMatch = -1
	gaveUp  = -2
)

// find returns the end of the first match from an offset on, and the entry that found it. With earliest, it stops
// once there is sure to be a match.
func (a *automaton) find(text string, at int, earliest bool) (end int, last uint32) {
	if len(text) >= len(a.trail) {
		if len(text) > maxTrail {
			return gaveUp, 0
		}
		a.trail = make([]uint32, 2*len(text)+64)
	}
	if a.restarts > maxRestarts {
		return gaveUp, 0
	}
	if a.required != "" && !strings.Contains(text[at:], a.required) {
		return noMatch, 0
	}
	end = noMatch
	for target := uint32(idle); target&dead == 0; {
		if target&idle != 0 {
			at, target = a.skip(text, at)
		}
		var entry uint32
		at, entry = a.run(text, at, target&rowMask)
		size := 1
		if at < len(text) && text[at] >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRuneInString(text[at:])
			entry += uint32(a.classOf(r))
			for i := 1; i < size; i++ {
				a.trail[at+i] = withinCharacter
			}
		}
		if a.table[entry] == unknown {
			if len(a.table)+len(a.links) > maxCells {
				a.restart()
				return gaveUp, 0
			}
			a.workOut(entry)
		}
		if target, a.trail[at] = a.table[entry], entry; target&matched != 0 {
			if end, last = at, entry; earliest {
				break
			}
		}
		at += size
	}
	return end, last
}

// skip moves to where a match may start, and returns the state to start in.
func (a *automaton) skip(text string, at int) (int, uint32) {
	switch starts := &a.starts; {
	case a.anchored:
	case a.onlyStart >= 0:
		at += int(min(uint(strings.IndexByte(text[at:], byte(a.onlyStart))), uint(len(text)-at)))
	default:
		for at < len(text) && !starts[text[at]] {
			at++
		}
	}
	if at == 0 {
		return 0, a.initial[nothingBefore]
	}
	return at, a.initial[a.after(rune(text[at-1]))]
}

// run takes the entries that have no mark, and returns the first that has, with its offset.
func (a *automaton) run(text string, at int, row uint32) (int, uint32) {
	table, trail, classes := a.table, a.trail[:len(text)], &a.byteClass
	for ; uint(at) < uint(len(text)); at++ {
		entry := row + uint32(classes[text[at]])
		if row = table[entry]; row > rowMask {
			return at, entry
		}
		trail[at] = entry
	}
	return at, row + endOfText
}

// appendSpans follows the thread that matched back along the trail, and so finds its start and its groups.
func (a *automaton) appendSpans(spans []int, end int, last uint32) []int {
	spans = append(spans, -1, end)
	for range a.groups {
		spans = append(spans, -1, -1)
	}
	links, firstLink, trail := a.links, a.firstLink, a.trail
	var saved uint64
	for at, path := end, links[firstLink[last]]; ; {
		// A group in a loop keeps its last turn, which is met first.
		for fresh := path.saves &^ saved; fresh != 0; fresh &= fresh - 1 {
			spans[bits.TrailingZeros64(fresh)] = at
		}
		if saved |= path.saves; path.parent < 0 {
			return spans
		}
		for at--; trail[at] == withinCharacter; {
			at--
		}
		path = links[firstLink[trail[at]]+1+uint32(path.parent)]
	}
}
