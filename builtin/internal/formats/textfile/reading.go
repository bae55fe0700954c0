package textfile

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

// order says what comes first in a date that ends with its year.
type order uint8

const (
	unsettled order = iota
	dayFirst
	monthFirst
)

// Reading says how a column's text becomes values of a type that is not nested. It comes from a Guess.
type Reading struct {
	Type    vec.Type
	style   *Style
	mark    byte
	order   order
	pattern Pattern
}

// Parse returns the cells as a column. A value that is not of the type is reported to bad, and is NULL.
func (r *Reading) Parse(cells Cells, bad func(row int, reason string)) *vec.Column {
	p := &parser{Reading: r, Cells: cells, bad: bad}
	if !r.Type.IsBytes() {
		r.style.dropQuotedNulls(cells)
	}
	switch r.Type.Kind {
	case vec.String:
		return p.strings()
	case vec.Binary:
		return p.binaries()
	case vec.Bool:
		return parseEach(p, parseBool)
	case vec.Int8:
		return parseNumbers(p, toIntegers[int8], parseNarrow[int8])
	case vec.Int16:
		return parseNumbers(p, toIntegers[int16], parseNarrow[int16])
	case vec.Int32:
		return parseNumbers(p, toIntegers[int32], parseNarrow[int32])
	case vec.Int64:
		return parseNumbers(p, toIntegers[int64], parseInt)
	case vec.Float32:
		return parseNumbers(p, toFloats, func(text []byte) (float32, bool) {
			f, ok := parseFloat(text, r.mark, 32, p.scratch[:])
			return float32(f), ok
		})
	case vec.Float64:
		return parseNumbers(p, toDoubles, func(text []byte) (float64, bool) { return parseFloat(text, r.mark, 64, p.scratch[:]) })
	case vec.Decimal:
		if r.Type.IsWide() {
			return parseEach(p, p.wideDecimal)
		}
		return parseNumbers(p, p.toDecimals, p.narrowDecimal)
	case vec.Date, vec.Timestamp, vec.TimestampNTZ, vec.YearMonth, vec.DayTime:
		return p.times()
	case vec.Calendar:
		return parseEach(p, func(text []byte) (vec.Interval, bool) { return textual.ParseCalendar(view(text)) })
	}
	parseEach(p, func([]byte) (bool, bool) { return false, false })
	return vec.Nulls(r.Type, cells.Rows).Flat()
}

type parser struct {
	*Reading
	Cells
	bad     func(row int, reason string)
	valid   vec.Bitmap
	scratch [64]byte
}

func (p *parser) setNull(row int) {
	if p.valid == nil {
		p.valid = vec.AllValid(p.Rows)
	}
	p.valid.Clear(row)
}

func parseEach[T vec.Fixed](p *parser, parse func([]byte) (T, bool)) *vec.Column {
	values := make([]T, p.Rows)
	for row := range values {
		values[row] = parseCell(p, row, parse)
	}
	return vec.New(p.Type, values, p.valid)
}

func parseCell[T vec.Fixed](p *parser, row int, parse func([]byte) (T, bool)) (value T) {
	span := p.Spans[row*p.Stride]
	if span.IsNull() {
		p.setNull(row)
		return value
	}
	value, ok := parse(span.Of(p.Text))
	if !ok {
		bare := trim(span.Of(p.Text))
		if value, ok = parse(bare); !ok {
			p.setNull(row)
			if len(bare) > 0 || p.style.Plain {
				p.bad(row, p.whyNot(bare))
			}
		}
	}
	return value
}

func parseBool(text []byte) (value, ok bool) {
	if view(text) == "true" || view(text) == "false" {
		return len(text) == len("true"), true
	}
	return textual.ParseBool(view(text))
}

func parseNarrow[T int8 | int16 | int32](text []byte) (T, bool) {
	wide, ok := parseInt(text)
	return T(wide), ok && int64(T(wide)) == wide
}

func (p *parser) strings() *vec.Column {
	text, spans, stride := p.Text[:cap(p.Text)], p.Spans, p.Stride
	offsets := make([]int, p.Rows+1)
	size, signs := 0, int32(0)
	for row, at := 1, 0; row < len(offsets); row, at = row+1, at+stride {
		span := spans[at]
		size, signs = size+int(span.End-span.Start), signs|span.Start
		offsets[row] = size
	}
	if signs < 0 {
		p.valid = vec.AllValid(p.Rows)
		for row := range p.Rows {
			p.valid[row>>6] &^= uint64(uint32(spans[row*stride].Start)>>31) << (row & 63)
		}
	}
	// Short values move as two words, which is cheaper than a call to copy; the slack takes the overrun.
	const word = 16
	data := make([]byte, size+2*word)
	for row, to := range offsets[:p.Rows] {
		span := spans[row*stride]
		start, length := int(span.Start&^(span.Start>>31)), int(span.End-span.Start)
		if length <= 2*word && start+2*word <= len(text) {
			from, into := (*[2 * word]byte)(text[start:start+2*word]), (*[2 * word]byte)(data[to:to+2*word])
			*(*[word]byte)(into[:]), *(*[word]byte)(into[word:]) = [word]byte(from[:]), [word]byte(from[word:])
		} else {
			copy(data[to:], text[start:start+length])
		}
	}
	return vec.NewStrings(p.Type, vec.Strings{Offsets: offsets, Data: data[:size]}, p.valid)
}

func (p *parser) binaries() *vec.Column {
	values := vec.MakeStrings(p.Rows, 0)
	for row := range p.Rows {
		if span := p.Spans[row*p.Stride]; span.IsNull() {
			p.setNull(row)
		} else if data, err := base64.StdEncoding.AppendDecode(values.Data, span.Of(p.Text)); err != nil {
			p.setNull(row)
			p.bad(row, Quote(span.Of(p.Text))+" is not base64, in which binary values are written")
		} else {
			values.Data = data
		}
		values.End()
	}
	return vec.NewStrings(p.Type, values, p.valid)
}

func (p *parser) wideDecimal(text []byte) (vec.Int128, bool) {
	number, ok := withPoint(text, p.mark, p.scratch[:])
	value, fits := textual.ParseDecimal(number, p.Type)
	return value, ok && fits
}

func (p *parser) narrowDecimal(text []byte) (int64, bool) {
	value, ok := p.wideDecimal(text)
	return int64(value.Lo), ok
}

func (p *parser) times() *vec.Column {
	parse := p.time
	if p.pattern != nil {
		parse = func(text []byte) (int64, bool) { return p.pattern(view(text)) }
	} else if p.Type.IsInterval() {
		parse = func(text []byte) (int64, bool) { return textual.ParseInterval(view(text), p.Type) }
	}
	if p.Type.Kind != vec.Date && p.Type.Kind != vec.YearMonth {
		return parseEach(p, parse)
	}
	narrow := func(text []byte) (int32, bool) {
		value, ok := parse(text)
		return int32(value), ok && value >= math.MinInt32 && value <= math.MaxInt32
	}
	if p.pattern != nil || p.Type.Kind != vec.Date {
		return parseEach(p, narrow)
	}
	days := make([]int32, p.Rows)
	for row := range days {
		ok := false
		if span := p.Spans[row*p.Stride]; span.End-span.Start == 10 {
			days[row], ok = isoDate(span.Of(p.Text))
		}
		if !ok {
			days[row] = parseCell(p, row, narrow)
		}
	}
	return vec.New(p.Type, days, p.valid)
}

// time returns a date's days or a timestamp's microseconds. It drops neither a time of day nor a zone.
func (p *parser) time(text []byte) (int64, bool) {
	if len(text) > 10 {
		if days, ok := isoDate(text); ok {
			if clock, offset, zoned, ok := isoTime(text[10:]); ok {
				return p.join(int64(days), clock, offset, zoned)
			}
		}
	}
	var m moment
	if !m.parse(text) {
		return 0, false
	}
	if m.spelling == yearLast {
		if p.order == unsettled && m.day <= 12 && m.month <= 12 && m.day != m.month {
			return 0, false
		}
		if p.order == monthFirst || (p.order == unsettled && m.month > 12) {
			m.day, m.month = m.month, m.day
		}
	}
	if !textual.ValidDate(m.year, m.month, m.day) {
		return 0, false
	}
	return p.join(textual.Days(m.year, m.month, m.day), m.clock, m.offset, m.zoned)
}

func (p *parser) join(days, clock, offset int64, zoned bool) (int64, bool) {
	switch {
	case p.Type.Kind == vec.Date:
		return days, clock == 0
	case p.Type.Kind == vec.Timestamp && !zoned:
		return p.style.Zone.Join(days, clock)
	}
	micros, fits := textual.Micros(days, clock-offset)
	return micros, fits && (p.Type.Kind == vec.Timestamp || offset == 0)
}

func (p *parser) whyNot(text []byte) string {
	reason := fmt.Sprintf("%s is not a valid %s", Quote(text), p.Type)
	var m moment
	var g Guess
	isTime := p.Type.Kind >= vec.Date && p.Type.Kind <= vec.TimestampNTZ
	option := "csv.timestamp_format"
	if p.Type.Kind == vec.Date {
		option = "csv.date_format"
	}
	switch {
	case isTime && p.pattern != nil:
		return reason + " by " + option
	case isTime && m.parse(text) && m.spelling == yearLast && p.order == unsettled && m.day <= 12 && m.month <= 12:
		if reason = Quote(text) + " could have its day or its month first"; p.style.Plain {
			return reason + "; read it as a string, and convert it with a pattern"
		}
		return reason + "; say which with " + option
	case p.Type.Kind == vec.Date && m.clock != 0:
		return reason + ": it has a time of day"
	case p.Type.Kind == vec.TimestampNTZ && m.offset != 0:
		return reason + ": it has a time zone"
	case p.Type.IsNumeric() && !p.Type.IsInteger() && !p.style.Plain && g.AddNumber(text, 0) &&
		g.saw(sawPoint|sawComma) && g.saw(sawPoint) != (p.mark == '.'):
		return fmt.Sprintf("%s with the decimal mark %q; csv.decimal sets it", reason, string(p.mark))
	case p.Type.IsNumeric() && groupsThousands(text):
		return reason + ": it seems to group thousands; read it as a string, and remove the separators with replace"
	case p.Type.IsNumeric() && g.AddNumber(text, p.mark) && (!p.Type.IsInteger() || !g.saw(sawPoint|sawComma|sawExponent)):
		return fmt.Sprintf("%s does not fit %s", Quote(text), p.Type)
	}
	return reason
}

// groupsThousands reports whether text is like 1,234.5, 1.234.567 or 1 234.
func groupsThousands(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("-"))
	first := digitsEnd(text, 0)
	separator, size := utf8.DecodeRune(text[first:])
	const separators = ",.' \u00a0\u202f"
	return first >= 1 && first <= 3 && strings.ContainsRune(separators, separator) && digitsEnd(text, first+size) == first+size+3 &&
		(separator != '.' || len(text) > first+size+3) && len(bytes.Trim(text, "0123456789"+separators)) == 0
}

// Quote shows a file's text in a message, cut short if it is long.
func Quote(text []byte) string {
	const longest = 60
	if len(text) > longest {
		return strconv.Quote(strings.ToValidUTF8(string(text[:longest]), "") + "...")
	}
	return strconv.Quote(string(text))
}
