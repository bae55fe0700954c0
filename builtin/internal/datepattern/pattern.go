// Package datepattern formats and parses dates and times by Spark's datetime patterns, such as yyyy-MM-dd HH:mm:ss.
//
// A Formatter or a Parser is compiled once, allocates nothing for a value, and is safe for concurrent use. Dates are
// days from 1970-01-01; instants and wall-clock times are microseconds.
package datepattern

import (
	"errors"
	"fmt"
	"strings"
)

// field is a quantity that a letter stands for.
type field uint8

const (
	year field = iota
	month
	day
	hour
	minute
	second
	nano
	yearOfEra
	era
	dayOfYear
	quarter
	weekday
	weekOfMonth
	julianDay
	halfDay
	hourFrom1     // 1 to 24
	halfHour      // 0 to 11
	halfHourFrom1 // 1 to 12
	offset        // in seconds
	fieldCount
)

type kind uint8

const (
	literal kind = iota
	number
	shortYear
	fraction
	name
	isoOffset
	gmtOffset
	zoneID
	zoneName
	section // optional when parsing
)

// signs says which signs a number may have.
type signs uint8

const (
	unsigned signs = iota
	minusOnly
	plusIfLong // a plus marks more than the fewest digits
)

const (
	anyWidth   = 19
	maxNesting = 64
)

// item is one step of a pattern.
type item struct {
	kind         kind
	field        field
	signs        signs
	count        int // of letters
	fewest, most int // digits
	reserved     int // digits that belong to the fixed-width numbers straight after this one
	size         int // of a section, in items
	text         string
	names        []string // by value, from first
	first        int64
}

type compiler struct {
	parsing bool
	items   []item
	open    []int // the sections still open
	leader  int   // the number that starts the current run of numbers, or -1
	hasEra  bool
}

func compile(pattern string, parsing bool) ([]item, error) {
	c := compiler{parsing: parsing, leader: -1}
	for rest := pattern; rest != ""; {
		n, err := c.step(rest)
		if err != nil {
			return nil, fmt.Errorf("datetime pattern %.80q: %w", pattern, err)
		}
		rest = rest[n:]
	}
	for len(c.open) > 0 {
		c.closeSection()
	}
	for i := range c.items {
		if it := &c.items[i]; c.hasEra && it.field == year {
			it.field = yearOfEra
		}
	}
	return c.items, nil
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// step compiles what starts s, and returns its length.
func (c *compiler) step(s string) (int, error) {
	switch first := s[0]; {
	case isLetter(first):
		count := len(s) - len(strings.TrimLeft(s, s[:1]))
		it, err := letterItem(first, count, c.parsing)
		it.count, c.hasEra = count, c.hasEra || first == 'G'
		c.add(it)
		return count, err
	case first == '\'':
		return c.quoted(s)
	case first == '[':
		if len(c.open) == maxNesting {
			return 0, fmt.Errorf("optional sections nest more than %d deep", maxNesting)
		}
		c.open = append(c.open, len(c.items))
		c.add(item{kind: section})
	case first == ']':
		if len(c.open) == 0 {
			return 0, errors.New("a ] has no [ before it")
		}
		c.closeSection()
	case first == '{' || first == '}' || first == '#':
		return 0, fmt.Errorf("%c is reserved: write '%[1]c' for the character itself", first)
	default:
		n := 1
		for n < len(s) && s[n] >= 0x80 {
			n++
		}
		c.add(item{text: s[:n]})
		return n, nil
	}
	return 1, nil
}

func (c *compiler) quoted(s string) (int, error) {
	end := 1
	for ; end < len(s) && (s[end] != '\'' || strings.HasPrefix(s[end:], "''")); end++ {
		if s[end] == '\'' {
			end++
		}
	}
	if end == len(s) && !c.parsing { // Spark's parser lets the last quote stay open.
		return 0, errors.New("a quote is not closed")
	}
	text := strings.ReplaceAll(s[1:end], "''", "'")
	if text == "" && end < len(s) {
		text = "'"
	}
	c.add(item{text: text})
	return min(end+1, len(s)), nil
}

func (c *compiler) closeSection() {
	start := c.open[len(c.open)-1]
	c.items[start].size = len(c.items) - start - 1
	c.open, c.leader = c.open[:len(c.open)-1], -1
}

// add appends an item. In a run of numbers such as yyyyMMdd, the first leaves digits for the fixed-width ones after it.
func (c *compiler) add(it item) {
	fixed := it.fewest == it.most
	switch {
	case it.kind != number && it.kind != shortYear && (it.kind != fraction || !fixed):
		c.leader = -1
	case c.leader >= 0 && fixed:
		c.items[c.leader].reserved += it.most
	default:
		if c.leader >= 0 {
			c.items[c.leader].reserved = 0
		}
		c.leader = len(c.items)
	}
	c.items = append(c.items, it)
}
