package textfile

import (
	"strings"

	"github.com/weft/weft/builtin/internal/textual"
)

const (
	microsPerSecond = 1_000_000
	microsPerHour   = 3600 * microsPerSecond
)

// spelling is the way in which a date is written.
type spelling uint8

const (
	iso      spelling = iota // 2026-01-05
	evident                  // 2026/01/05, 5 Jan 2026
	yearLast                 // 05/01/2026: month and day may be the other way round
)

// moment is a date, perhaps with a time, as it is written. Its date may not exist.
type moment struct {
	year, month, day int
	clock, offset    int64
	spelling         spelling
	timed, zoned     bool
	// cut says that the fraction has more than microseconds.
	cut bool
}

// cursor reads text from the left. After a failure it reads nothing.
type cursor struct {
	text   []byte
	at     int
	failed bool
}

func (c *cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

func (c *cursor) take(b byte) bool {
	if c.at < len(c.text) && c.text[c.at] == b {
		c.at++
		return true
	}
	return false
}

func (c *cursor) need(ok bool) { c.failed = c.failed || !ok }

func (c *cursor) number(least, most int) (value int) {
	start := c.at
	for ; c.at-start < most && isDigit(c.peek()); c.at++ {
		value = value*10 + int(c.text[c.at]-'0')
	}
	c.need(c.at-start >= least)
	return value
}

func (c *cursor) word() string {
	start := c.at
	for c.peek()|0x20-'a' < 26 {
		c.at++
	}
	return view(c.text[start:c.at])
}

func (c *cursor) monthName() int {
	word := c.word()
	for i, name := range [...]string{
		"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december",
	} {
		if strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return i + 1
		}
	}
	c.need(false)
	return 0
}

func pair(text []byte) (int, bool) {
	high, low := text[0]-'0', text[1]-'0'
	return int(high)*10 + int(low), high < 10 && low < 10
}

func (m *moment) parse(text []byte) bool {
	*m = moment{}
	c := cursor{text: text}
	if m.parseISODate(text) {
		c.at = len("2006-01-02")
	} else {
		m.parseDate(&c)
	}
	if !c.failed && c.at < len(text) {
		c.need(c.take('T') || c.take(' '))
		m.parseTime(&c)
	}
	return !c.failed && c.at == len(text)
}

func (m *moment) parseISODate(text []byte) bool {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return false
	}
	century, a := pair(text)
	year, b := pair(text[2:])
	month, c := pair(text[5:])
	day, d := pair(text[8:])
	m.year, m.month, m.day = century*100+year, month, day
	return a && b && c && d
}

func (m *moment) parseDate(c *cursor) {
	m.spelling = evident
	if c.peek() > '9' {
		m.month = c.monthName()
		c.need(c.take(' '))
		m.day = c.number(1, 2)
		c.take(',')
		c.need(c.take(' '))
		m.year = c.number(4, 4)
		return
	}
	negative := c.take('-')
	signed := negative || c.take('+')
	first := c.number(1, 7)
	width, separator := c.at, c.peek()
	c.need(c.take('-') || c.take('/') || c.take('.') || c.take(' '))
	switch {
	case width == 4 && !signed, width > 4 && signed:
		m.year, m.month = first, c.number(1, 2)
		c.need(separator != ' ' && c.take(separator))
		m.day = c.number(1, 2)
		if negative {
			m.year = -first
		}
		if signed && separator == '-' {
			m.spelling = iso
		}
		return
	case c.peek() > '9':
		m.day, m.month = first, c.monthName()
	default:
		m.day, m.month, m.spelling = first, c.number(1, 2), yearLast
		c.need(separator != ' ')
	}
	c.need(width <= 2 && !signed && c.take(separator))
	m.year = c.number(4, 4)
}

func (m *moment) parseTime(c *cursor) {
	hour := c.number(1, 2)
	c.need(c.take(':'))
	minute, second, micros := c.number(2, 2), 0, 0
	if c.take(':') {
		if second = c.number(2, 2); c.take('.') {
			start := c.at
			micros = c.number(1, 6)
			for range 6 - (c.at - start) {
				micros *= 10
			}
			m.cut = c.number(0, 9) != 0
		}
	}
	if c.at < len(c.text) {
		c.take(' ')
		start := c.at
		if half := c.word(); strings.EqualFold(half, "am") || strings.EqualFold(half, "pm") {
			c.need(hour >= 1 && hour <= 12)
			if hour %= 12; half[0]|0x20 == 'p' {
				hour += 12
			}
		} else {
			m.offset, m.zoned = textual.ParseOffset(view(c.text[start:]))
			c.need(m.zoned)
			c.at = len(c.text)
		}
	}
	c.need(hour < 24 && minute < 60 && second < 60)
	m.clock, m.timed = int64(hour)*microsPerHour+int64(minute*60+second)*microsPerSecond+int64(micros), true
}
