package datepattern

import (
	"math"
	"strings"

	"github.com/weft/weft/builtin/internal/textual"
)

// Parser reads dates and times by a pattern. The whole text must match, in any letter case. What the pattern leaves
// out is taken from 1970-01-01 00:00:00.
type Parser struct {
	items  []item
	layout *layout
}

// NewParser compiles a pattern for parsing.
func NewParser(pattern string) (*Parser, error) {
	items, err := compile(pattern, true)
	if err != nil {
		return nil, err
	}
	return &Parser{items, layoutOf(items)}, nil
}

// Parse returns an instant. The zone is that of a text that names none.
func (p *Parser) Parse(s string, zone *textual.Zone) (int64, bool) {
	if days, clock, ok := p.layout.read(s); ok {
		return zone.Join(days, clock)
	}
	var got parsed
	days, clock, ok := p.read(s, &got)
	switch {
	case !ok:
		return 0, false
	case got.zone != nil:
		zone = got.zone
	case got.has(offset):
		return textual.Micros(days, clock-got.values[offset]*textual.MicrosPerSecond)
	}
	return zone.Join(days, clock)
}

// ParseLocal returns a wall-clock time, and ignores any zone in the text.
func (p *Parser) ParseLocal(s string) (int64, bool) {
	days, clock, ok := p.readLocal(s)
	local, fits := textual.Micros(days, clock)
	return local, ok && fits
}

// ParseDate returns a date, and ignores any time and zone in the text.
func (p *Parser) ParseDate(s string) (int32, bool) {
	days, _, ok := p.readLocal(s)
	return int32(days), ok && days == int64(int32(days))
}

func (p *Parser) readLocal(s string) (days, clock int64, ok bool) {
	if days, clock, ok = p.layout.read(s); ok {
		return days, clock, true
	}
	return p.read(s, new(parsed))
}

func (p *Parser) read(s string, got *parsed) (days, clock int64, ok bool) {
	if rest, ok := got.match(p.items, s); !ok || rest != "" {
		return 0, 0, false
	}
	days, isDate := got.date()
	clock, isClock := got.clock()
	return days, clock, isDate && isClock
}

// parsed is the fields read so far.
type parsed struct {
	values [fieldCount]int64
	seen   uint32
	zone   *textual.Zone
}

func (p *parsed) has(f field) bool { return p.seen>>f&1 != 0 }

// set records a field, and reports whether it agrees with any earlier value.
func (p *parsed) set(f field, value int64) bool {
	agrees := !p.has(f) || p.values[f] == value
	p.values[f], p.seen = value, p.seen|1<<f
	return agrees
}

func (p *parsed) or(f field, otherwise int64) int64 {
	if p.has(f) {
		return p.values[f]
	}
	return otherwise
}

func (p *parsed) within(f field, least, greatest int64) bool {
	return !p.has(f) || (p.values[f] >= least && p.values[f] <= greatest)
}

func (p *parsed) match(items []item, s string) (rest string, ok bool) {
	for i := 0; i < len(items); i++ {
		switch it := &items[i]; it.kind {
		case literal:
			s, ok = cutFold(s, it.text)
		case number, shortYear, fraction:
			s, ok = p.number(it, s)
		case name:
			s, ok = p.name(it, s)
		case section:
			before := *p
			if after, matched := p.match(items[i+1:i+1+it.size], s); matched {
				s = after
			} else {
				*p = before
			}
			i, ok = i+it.size, true
		default:
			s, ok = p.zoneOrOffset(it, s)
		}
		if !ok {
			return s, false
		}
	}
	return s, true
}

func cutFold(s, prefix string) (string, bool) {
	if len(prefix) == 1 && s != "" && s[0] == prefix[0] {
		return s[1:], true
	}
	if len(s) < len(prefix) || !strings.EqualFold(s[:len(prefix)], prefix) {
		return s, false
	}
	return s[len(prefix):], true
}

func countDigits(s string, most int) (n int) {
	for n < len(s) && n < most && s[n]-'0' <= 9 {
		n++
	}
	return n
}

func (p *parsed) number(it *item, s string) (string, bool) {
	var sign byte
	if s != "" && ((s[0] == '-' && it.signs != unsigned) || (s[0] == '+' && it.signs == plusIfLong)) {
		sign, s = s[0], s[1:]
	}
	n := countDigits(s, it.most+it.reserved)
	if n < it.fewest {
		return s, false
	}
	n = max(it.fewest, n-it.reserved)
	var value int64
	for i := range n {
		value = min(value*10+int64(s[i]-'0'), math.MaxInt64/100) // past every field's range
	}
	switch {
	case sign == '-':
		return s[n:], value != 0 && p.set(it.field, -value)
	case it.signs == plusIfLong && (sign == '+') != (n > it.fewest):
		return s, false
	case it.kind == shortYear:
		value += 2000
	case it.kind == fraction:
		value *= powersOfTen[9-n]
	}
	return s[n:], p.set(it.field, value)
}

func (p *parsed) name(it *item, s string) (string, bool) {
	for i, name := range it.names {
		if rest, ok := cutFold(s, name); ok {
			return rest, p.set(it.field, it.first+int64(i))
		}
	}
	return s, false
}

func (p *parsed) date() (days int64, ok bool) {
	const maxYear = 999_999_999
	ok = p.within(year, -maxYear, maxYear) && p.within(yearOfEra, 1, maxYear) && p.within(month, 1, 12) &&
		p.within(day, 1, 31) && p.within(dayOfYear, 1, 366) && p.within(julianDay, -365*maxYear, 365*maxYear)
	y := p.or(year, 1970)
	if p.has(yearOfEra) {
		if y = p.values[yearOfEra]; p.or(era, 1) == 0 {
			y = 1 - y
		}
	}
	switch {
	case p.has(julianDay):
		days = p.values[julianDay] - julianEpoch
	case p.has(dayOfYear):
		days = textual.Days(int(y), 1, int(p.values[dayOfYear]))
	default:
		m, d := int(p.or(month, 1)), int(p.or(day, 1))
		return textual.Days(int(y), m, d), ok && textual.ValidDate(int(y), m, d)
	}
	foundYear, m, d := textual.Civil(days)
	anyYear := p.has(julianDay) && !p.has(year) && !p.has(yearOfEra)
	return days, ok && (anyYear || int64(foundYear) == y) && p.set(month, int64(m)) && p.set(day, int64(d))
}

func (p *parsed) clock() (micros int64, ok bool) {
	ok = p.within(hour, 0, 23) && p.within(minute, 0, 59) && p.within(second, 0, 59) && p.within(offset, -18*3600, 18*3600)
	if p.seen&(1<<hourFrom1|1<<halfHourFrom1|1<<halfHour|1<<halfDay) != 0 {
		ok = ok && p.resolveHour()
	}
	seconds := (p.values[hour]*60+p.values[minute])*60 + p.values[second]
	return seconds*textual.MicrosPerSecond + p.values[nano]/1000, ok
}

// resolveHour derives the hour of the day from the other ways to count hours, which must agree.
func (p *parsed) resolveHour() bool {
	switch {
	case !p.within(hourFrom1, 1, 24) || !p.within(halfHourFrom1, 1, 12) || !p.within(halfHour, 0, 11),
		p.has(hourFrom1) && !p.set(hour, p.values[hourFrom1]%24),
		p.has(halfHourFrom1) && !p.set(halfHour, p.values[halfHourFrom1]%12):
		return false
	case p.has(hour):
		return p.set(halfDay, p.values[hour]/12) && p.set(halfHour, p.values[hour]%12)
	}
	return p.set(hour, p.values[halfDay]*12+p.values[halfHour])
}
