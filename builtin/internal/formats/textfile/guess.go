package textfile

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

// Cells are the values of one column in a chunk: row i is Spans[i*Stride].
type Cells struct {
	Text         []byte
	Spans        []Span
	Stride, Rows int
}

// Pattern reads the dates (as days) or the timestamps that a user has described.
type Pattern func(text string) (int64, bool)

// Style says how a file spells values.
type Style struct {
	Zone *textual.Zone
	// Plain is for text that programs wrote: inference takes no padded value and only ISO dates, and an empty text is
	// not a NULL of any type.
	Plain bool
	// Mark is the decimal mark, or 0 if it may be a point or a comma.
	Mark byte
	// QuotesAll says that NULLs were quoted too, so that an empty text does not make a column one of strings.
	QuotesAll bool
	// Date, Timestamp and Local, the last for timestamp_ntz, may be nil.
	Date, Timestamp, Local Pattern
	// QuotedNull, unless it is "", stands for NULL in columns that do not hold text, though it was quoted.
	QuotedNull string
	order      order
}

// OrderAs makes all dates that end with their year have the order of day and month that one of the patterns has.
// Patterns that disagree settle nothing.
func (s *Style) OrderAs(patterns ...string) {
	var g Guess
	for _, pattern := range patterns {
		day, month := strings.IndexByte(pattern, 'd'), strings.IndexByte(pattern, 'M')
		switch {
		case day < 0, month < 0, strings.IndexByte(pattern, 'y') < max(day, month), strings.Contains(pattern, "MMM"):
		case day < month:
			g.seen |= sawDayFirst
		default:
			g.seen |= sawMonthFirst
		}
	}
	s.order = g.order()
}

// dropQuotedNulls turns the cells that hold QuotedNull into NULLs, in place.
func (s *Style) dropQuotedNulls(cells Cells) {
	if s.QuotedNull == "" {
		return
	}
	for row := range cells.Rows {
		if span := &cells.Spans[row*cells.Stride]; !span.IsNull() && string(span.Of(cells.Text)) == s.QuotedNull {
			*span = Null()
		}
	}
}

// sighting is a set of things seen in a column.
type sighting uint32

const (
	sawText sighting = 1 << iota
	sawBool
	sawInteger
	sawPoint
	sawComma
	sawExponent
	sawNaN // or an infinity
	sawDate
	sawTime
	sawEitherOrder
	sawDayFirst
	sawMonthFirst
	// A mark is sure where it cannot be one that groups thousands.
	sawSurePoint
	sawSureComma
	sawBeyondBigint
	sawBeyondDouble
	sawDateMatch
	sawDateMiss
	sawTimestampMatch
	sawTimestampMiss

	sawNumber = sawInteger | sawPoint | sawComma | sawExponent
)

// Guess gathers what a column's values say about its type. The zero Guess has seen none.
type Guess struct {
	seen sighting
	// whole and scale are the most digits seen before and after the mark.
	whole, scale int
}

func (g Guess) saw(anyOf sighting) bool { return g.seen&anyOf != 0 }

// Merge adds what another guess has seen.
func (g *Guess) Merge(other Guess) {
	g.seen, g.whole, g.scale = g.seen|other.seen, max(g.whole, other.whole), max(g.scale, other.scale)
}

// IsText reports whether a value was seen that only a string can hold.
func (g Guess) IsText() bool { return g.saw(sawText) }

// CanChange reports whether more values may change the inferred type.
func (g Guess) CanChange(style *Style) bool {
	return !g.IsText() || (style.Date != nil && !g.saw(sawDateMiss)) || (style.Timestamp != nil && !g.saw(sawTimestampMiss))
}

// Unsettled reports whether more values may change how a column of type t is read: its dates' order, or its decimal
// mark. With likelyCommas, a sample of whole numbers leaves the mark open.
func (g Guess) Unsettled(t vec.Type, style *Style, likelyCommas bool) bool {
	if t.Kind >= vec.Date && t.Kind <= vec.TimestampNTZ {
		return g.As(t, style, false).pattern == nil && (!g.saw(sawDate) || g.saw(sawEitherOrder|sawDayFirst|sawMonthFirst))
	}
	return t.IsNumeric() && !t.IsInteger() && style.Mark == 0 && (g.saw(sawComma) || (likelyCommas && !g.saw(sawSurePoint)))
}

// HasDecimalCommas reports whether the column shows that its file writes decimal commas.
func (g Guess) HasDecimalCommas() bool { return g.saw(sawSureComma) && !g.saw(sawSurePoint|sawText) }

// IsMixed reports whether both decimal marks, or both orders of day and month, were seen.
func (g Guess) IsMixed() bool {
	return (g.saw(sawPoint) && g.saw(sawComma)) || (g.saw(sawDayFirst) && g.saw(sawMonthFirst))
}

// Observe looks at a column's values, as far as they can change its inferred type.
func (g *Guess) Observe(cells Cells, style *Style) {
	style.dropQuotedNulls(cells)
	g.match(cells, style.Date, sawDateMatch, sawDateMiss)
	g.match(cells, style.Timestamp, sawTimestampMatch, sawTimestampMiss)
	for from := 0; from < cells.Rows && !g.IsText(); from += tileRows {
		g.addAll(cells.tile(from), style)
	}
}

// ObserveAll looks at every value, for a column whose type is given and whose bad values prove nothing.
func (g *Guess) ObserveAll(cells Cells, style *Style) {
	style.dropQuotedNulls(cells)
	g.addAll(cells, style)
}

func (g *Guess) addAll(cells Cells, style *Style) {
	if g.saw(sawNumber) {
		g.ObserveNumbers(cells, style)
		return
	}
	for row := range cells.Rows {
		if span := cells.Spans[row*cells.Stride]; !span.IsNull() {
			if text := span.Of(cells.Text); view(text) == "true" || view(text) == "false" {
				g.AddBool()
			} else if !g.addISO(text) {
				g.Add(text, style)
			}
		}
	}
}

func (g *Guess) match(cells Cells, pattern Pattern, hit, miss sighting) {
	if pattern == nil || g.saw(miss) {
		return
	}
	for row := range cells.Rows {
		if span := cells.Spans[row*cells.Stride]; span.End > span.Start {
			if _, ok := pattern(view(trim(span.Of(cells.Text)))); !ok {
				g.seen |= miss
				return
			}
			g.seen |= hit
		}
	}
}

// Add looks at one value of any kind.
func (g *Guess) Add(text []byte, style *Style) {
	if g.AddNumber(text, style.Mark) || (len(text) == 0 && style.QuotesAll) {
		return
	}
	if bare := trim(text); len(bare) < len(text) && !style.Plain {
		if text = bare; g.AddNumber(text, style.Mark) {
			return
		}
	}
	if len(text) <= 5 && (strings.EqualFold(view(text), "true") || strings.EqualFold(view(text), "false")) {
		g.AddBool()
	} else {
		g.AddString(text, style.Plain)
	}
}

// AddBool notes a boolean.
func (g *Guess) AddBool() { g.seen |= sawBool }

// AddString looks at a value that is not a number or a boolean. It may be a date, a time, NaN or an infinity.
func (g *Guess) AddString(text []byte, onlyISO bool) {
	if !g.addISO(text) {
		g.addAnyString(text, onlyISO)
	}
}

func (g *Guess) addAnyString(text []byte, onlyISO bool) {
	var m moment
	if !m.parse(text) || m.cut || (onlyISO && m.spelling != iso) {
		switch view(text) {
		case "NaN", "Infinity", "-Infinity", "nan", "inf", "-inf", "Inf", "-Inf":
			g.seen |= sawNaN
		default:
			g.seen |= sawText
		}
		return
	}
	dayFirst := textual.ValidDate(m.year, m.month, m.day)
	monthFirst := m.spelling == yearLast && textual.ValidDate(m.year, m.day, m.month)
	switch {
	case !dayFirst && !monthFirst, m.year > 9999, m.year < 0:
		g.seen |= sawText
	case m.spelling != yearLast:
	case dayFirst && monthFirst:
		g.seen |= sawEitherOrder
	case dayFirst:
		g.seen |= sawDayFirst
	default:
		g.seen |= sawMonthFirst
	}
	if g.seen |= sawDate; m.timed {
		g.seen |= sawTime
	}
}

func digitsEnd(text []byte, from int) int {
	for from < len(text) && isDigit(text[from]) {
		from++
	}
	return from
}

// AddNumber notes a number, and reports whether text is one. With a plus or leading zeros it is a code, and is not.
func (g *Guess) AddNumber(text []byte, mark byte) bool {
	signed := text
	if len(text) > 0 && text[0] == '-' {
		text = text[1:]
	}
	whole := digitsEnd(text, 0)
	if len(text) == 0 || (whole > 1 && text[0] == '0') {
		return false
	}
	seen, end, scale := sawInteger, whole, 0
	if end < len(text) && (text[end] == mark || (mark == 0 && (text[end] == '.' || text[end] == ','))) {
		end = digitsEnd(text, end+1)
		if scale = end - whole - 1; scale == 0 {
			return false
		}
		seen = markSighting(text[whole], mark != 0 || !mayGroup(whole, scale, text[0]))
		mark = text[whole]
	}
	if end < len(text) {
		if end == 0 || !isExponent(text[end:]) {
			return false
		}
		seen |= sawExponent
	}
	if whole+scale > doubleDigits || (end < len(text) && len(bytes.TrimLeft(text[end+1:], "+-")) > 2) { // or an exponent past 99
		if !g.saw(sawBeyondDouble) && !doubleHolds(text, mark) {
			seen |= sawBeyondDouble
		}
		if whole > 18 && whole == len(text) {
			if _, fits := parseInt(signed); !fits {
				seen |= sawBeyondBigint
			}
		}
	}
	g.seen, g.whole, g.scale = g.seen|seen, max(g.whole, whole), max(g.scale, scale)
	return true
}

// mayGroup reports whether a number's mark could be one that groups thousands.
func mayGroup(whole, scale int, first byte) bool {
	return scale == 3 && whole >= 1 && whole <= 3 && first != '0'
}

func markSighting(mark byte, sure bool) sighting {
	switch {
	case mark == '.' && sure:
		return sawPoint | sawSurePoint
	case mark == '.':
		return sawPoint
	case sure:
		return sawComma | sawSureComma
	}
	return sawComma
}

func isExponent(text []byte) bool {
	from := 1
	if len(text) > 1 && (text[1] == '-' || text[1] == '+') {
		from++
	}
	return text[0]|0x20 == 'e' && from < len(text) && digitsEnd(text, from) == len(text)
}

// Infer returns the narrowest reading that changes no value. Commas says that the file writes decimal commas.
func (g Guess) Infer(style *Style, commas bool) Reading {
	switch style.order { // values of the other order then leave the column text
	case dayFirst:
		g.seen |= sawDayFirst
	case monthFirst:
		g.seen |= sawMonthFirst
	}
	r := g.As(g.inferType(commas), style, commas)
	switch {
	case g.saw(sawDateMatch) && !g.saw(sawDateMiss):
		r.Type, r.pattern = vec.Date.Type(), style.Date
	case g.saw(sawTimestampMatch) && !g.saw(sawTimestampMiss):
		r.Type, r.pattern = vec.Timestamp.Type(), style.Timestamp
	case r.pattern != nil && g.saw(sawDateMatch|sawTimestampMatch|sawEitherOrder):
		r.Type = vec.String.Type() // the values contradict the pattern
	default:
		r.pattern = nil
	}
	return r
}

func (g Guess) inferType(commas bool) vec.Type {
	switch kinds := g.seen & (sawText | sawBool | sawNumber | sawNaN | sawDate); {
	case kinds == sawBool:
		return vec.Bool.Type()
	case kinds == sawDate && g.saw(sawEitherOrder|sawDayFirst|sawMonthFirst) && g.order() == unsettled:
	case kinds == sawDate && g.saw(sawTime):
		return vec.Timestamp.Type()
	case kinds == sawDate:
		return vec.Date.Type()
	case kinds&^(sawNumber|sawNaN) != 0, kinds&sawNumber == 0:
	case kinds == sawInteger && !g.saw(sawBeyondBigint):
		return vec.Int64.Type()
	case g.saw(sawComma) && (g.saw(sawPoint) || (!commas && !g.saw(sawSureComma))):
	case g.saw(sawPoint) && commas && !g.saw(sawSurePoint):
	case !g.saw(sawBeyondDouble | sawBeyondBigint):
		return vec.Float64.Type()
	case !g.saw(sawExponent|sawNaN) && g.whole+g.scale <= vec.MaxPrecision:
		return vec.DecimalOf(g.whole+g.scale, g.scale)
	}
	return vec.String.Type()
}

func (g Guess) order() order {
	switch g.seen & (sawDayFirst | sawMonthFirst) {
	case sawDayFirst:
		return dayFirst
	case sawMonthFirst:
		return monthFirst
	}
	return unsettled
}

// As returns the way to read the column as a given type.
func (g Guess) As(t vec.Type, style *Style, commas bool) Reading {
	r := Reading{Type: t, style: style, mark: style.Mark, order: cmp.Or(style.order, g.order())}
	if r.mark == 0 {
		if r.mark = '.'; (commas || g.saw(sawSureComma)) && !g.saw(sawSurePoint) {
			r.mark = ','
		}
	}
	switch t.Kind {
	case vec.Date:
		r.pattern = style.Date
	case vec.Timestamp:
		r.pattern = style.Timestamp
	case vec.TimestampNTZ:
		r.pattern = style.Local
	}
	return r
}
