package datepattern

import (
	"strings"

	"github.com/weft/weft/builtin/internal/textual"
)

// layout reads the usual texts of a pattern of literals and fixed-width numbers, in which each digit has its place.
type layout struct {
	template []byte
	slots    []slot
	literals []int // the places that hold no digit
}

// layoutOf returns nil for a pattern that needs the general parser.
func layoutOf(items []item) *layout {
	var seen uint32
	for _, it := range items {
		switch {
		case it.kind == literal && !strings.ContainsAny(it.text, "0123456789"):
		case it.kind == number && seen>>it.field&1 == 0:
			seen |= 1 << it.field
		default:
			return nil
		}
	}
	var l layout
	if l.template, l.slots = templateOf(items); l.slots == nil {
		return nil
	}
	for at, c := range l.template {
		if c != '0' {
			l.literals = append(l.literals, at)
		}
	}
	return &l
}

// read gives up on a text that is unusual in any way, which may still be valid.
func (l *layout) read(s string) (days, clock int64, ok bool) {
	if l == nil || len(s) != len(l.template) {
		return 0, 0, false
	}
	for _, at := range l.literals {
		if s[at] != l.template[at] {
			return 0, 0, false
		}
	}
	pairs := [8]int{year: 70, month: 1, day: 1, century: 19}
	for _, slot := range l.slots {
		tens, ones := s[slot.at]-'0', s[slot.at+1]-'0'
		if tens > 9 || ones > 9 {
			return 0, 0, false
		}
		pairs[slot.pair&7] = int(tens)*10 + int(ones)
	}
	y := pairs[century]*100 + pairs[year]
	if !textual.ValidDate(y, pairs[month], pairs[day]) || pairs[hour] > 23 || pairs[minute] > 59 || pairs[second] > 59 {
		return 0, 0, false
	}
	seconds := (pairs[hour]*60+pairs[minute])*60 + pairs[second]
	return textual.Days(y, pairs[month], pairs[day]), int64(seconds) * textual.MicrosPerSecond, true
}
