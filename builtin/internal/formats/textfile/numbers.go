package textfile

import (
	"math"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

const (
	// numberWindow is the most bytes in a number. They are loaded back from its end, so those that end within the
	// text's first window are left to the general parsers.
	numberWindow = 32
	// leadingLimit bounds the digits before the last sixteen, so that all fit a bigint.
	leadingLimit = 922
	// doubleDigits is how many digits a double always holds.
	doubleDigits = 15
	// tileRows keeps a run of numbers in the first-level cache.
	tileRows = 256
)

// number is a cell of the commonest form: an optional minus and digits, among which a mark may stand, but not last.
// Any other cell, a NULL too, is the zero number.
type number struct {
	digits int64
	// count is the number of all digits, and scale of those after the mark.
	count, scale uint8
	negative     uint8 // 1 or 0
	first        byte  // what follows the sign
}

func (n *number) signed(value int64) int64 { return value ^ -int64(n.negative) + int64(n.negative) }

// readNumbersPortable only checks the numbers of up to short digits, and leaves their digits 0.
func readNumbersPortable(numbers []number, cells Cells, mark, short byte) {
	for row := range numbers {
		numbers[row] = number{}
		if span := cells.Spans[row*cells.Stride]; span.End > numberWindow && span.End-span.Start <= numberWindow {
			if numbers[row] = numberOf(span.Of(cells.Text), mark); numbers[row].count <= short {
				numbers[row].digits = 0
			}
		}
	}
}

func numberOf(text []byte, mark byte) (n number) {
	if len(text) > 0 && text[0] == '-' {
		text, n.negative = text[1:], 1
	}
	for i, c := range text {
		switch {
		case isDigit(c) && n.digits < leadingLimit*1e15:
			n.digits, n.count, n.first = n.digits*10+int64(c-'0'), n.count+1, text[0]
		case c == mark && n.scale == 0 && i < len(text)-1:
			n.scale = uint8(len(text) - 1 - i)
		default:
			return number{}
		}
	}
	if n.count == 0 {
		return number{}
	}
	return n
}

func (c Cells) tile(from int) Cells {
	c.Spans, c.Rows = c.Spans[from*c.Stride:], min(c.Rows-from, tileRows)
	return c
}

// parseNumbers converts a column a tile at a time. The cells whose count convert leaves or sets 0 go to parse.
func parseNumbers[T vec.Fixed](p *parser, convert func(values []T, numbers []number), parse func([]byte) (T, bool)) *vec.Column {
	values, tile := make([]T, p.Rows), make([]number, min(p.Rows, tileRows))
	for from := 0; from < p.Rows; from += tileRows {
		cells := p.tile(from)
		numbers := tile[:cells.Rows]
		readNumbers(numbers, cells, p.mark, 0)
		convert(values[from:], numbers)
		for i := range numbers {
			if numbers[i].count == 0 {
				values[from+i] = parseCell(p, from+i, parse)
			}
		}
	}
	return vec.New(p.Type, values, p.valid)
}

func toIntegers[T int8 | int16 | int32 | int64](values []T, numbers []number) {
	values = values[:len(numbers)]
	for i := range numbers {
		n := &numbers[i]
		value := n.signed(n.digits)
		if values[i] = T(value); n.scale != 0 || int64(T(value)) != value {
			n.count = 0
		}
	}
}

func (p *parser) toDecimals(values []int64, numbers []number) {
	for i := range numbers {
		n := &numbers[i]
		if missing := p.Type.Scale - int(n.scale); missing >= 0 && n.digits < decimal.Pow10Int64(p.Type.Precision-missing) {
			values[i] = n.signed(n.digits * decimal.Pow10Int64(missing))
		} else {
			n.count = 0
		}
	}
}

// exactScale is the highest power of ten that a double holds.
const exactScale = 22

var (
	tens  = powers[float64](10)
	fives = powers[int64](5)
)

func powers[T int64 | float64](base T) (table [exactScale + 1]T) {
	table[0] = 1
	for i := range exactScale {
		table[i+1] = table[i] * base
	}
	return table
}

func toFloats(values []float32, numbers []number) {
	for i := range numbers {
		if n := &numbers[i]; n.digits <= 1<<24 && n.scale <= 10 { // both are exact
			values[i] = math.Float32frombits(math.Float32bits(float32(n.digits)/float32(tens[n.scale])) | uint32(n.negative)<<31)
		} else {
			n.count = 0
		}
	}
}

func toDoubles(values []float64, numbers []number) {
	values = values[:len(numbers)]
	for i := range numbers {
		n := &numbers[i]
		if n.scale > exactScale {
			n.count = 0
			continue
		}
		// Where both the digits and the power of ten are exact, one division rounds correctly.
		bits := math.Float64bits(float64(n.digits) / tens[n.scale])
		if n.digits > 1<<53 {
			var ok bool
			if bits, _, _, ok = n.corrected(bits); !ok {
				n.count = 0
			}
		}
		values[i] = math.Float64frombits(bits | uint64(n.negative)<<63)
	}
}

// corrected turns the bits of digits / 10^scale, which two roundings may leave a step off, into those of the nearest
// double. That exceeds the number by excess, in units of which its last digit is 2^shift and a step 5^scale. The
// number has 16 digits or more.
func (n *number) corrected(bits uint64) (nearest uint64, excess int64, shift int, ok bool) {
	const implied = 1 << 52
	fraction, step := int64(bits&(implied-1)), fives[n.scale]
	shift = 1075 - int(bits>>52) - int(n.scale)
	// The products overflow, but their difference is small.
	excess = (fraction+implied)*step - n.digits<<(shift&63)
	move := (step-2*excess)>>63 - (step+2*excess)>>63
	// Steps change their size at a power of two.
	return bits + uint64(move), excess + move*step, shift & 63, shift >= 0 && uint64(fraction-2) < implied-4
}

// surelyHeld is a quick doubleHolds that may miss: no other number of as many digits is as near to the double, and
// none of fewer digits rounds to it.
func (n *number) surelyHeld() bool {
	if n.digits < 1e15 || n.scale > exactScale {
		return n.digits < 1e15
	}
	_, excess, shift, ok := n.corrected(math.Float64bits(float64(n.digits) / tens[n.scale]))
	unit, step := int64(1)<<shift, fives[n.scale]
	above := int64(uint64(n.digits)%10)*unit + excess
	return ok && (2*excess-unit)&(-2*excess-unit)&(step-2*above)&(step-2*(10*unit-above)) < 0
}

// ObserveNumbers looks at cells that are likely numbers. Most only confirm what has been seen.
func (g *Guess) ObserveNumbers(cells Cells, style *Style) {
	var tile [tileRows]number
	for from := 0; from < cells.Rows; from += tileRows {
		mark, some := style.Mark, cells.tile(from)
		if mark == 0 {
			if mark = '.'; g.saw(sawComma) {
				mark = ','
			}
		}
		numbers := tile[:some.Rows]
		readNumbers(numbers, some, mark, doubleDigits)
		for row := 0; ; row++ {
			if row += g.confirmed(numbers[row:], mark, style.Mark != 0); row == len(numbers) {
				break
			}
			if span := some.Spans[row*some.Stride]; !span.IsNull() {
				g.Add(span.Of(some.Text), style)
			}
		}
	}
}

// Covers reports whether a number without a leading zero or an exponent would leave the guess as it is, if the mark is
// given as a point. The number has so many digits before any point, and so many bytes after any sign.
func (g *Guess) Covers(whole, length int) bool {
	if whole == length {
		return whole <= min(g.whole, doubleDigits) && g.seen&sawInteger != 0
	}
	return length <= doubleDigits+1 && whole <= g.whole && length-whole-1 <= g.scale && g.seen&sawSurePoint != 0
}

// confirmed returns how many numbers at the start would not change the guess.
func (g *Guess) confirmed(numbers []number, mark byte, markIsGiven bool) int {
	integers, marks, sure := g.saw(sawInteger), g.saw(markSighting(mark, false)), g.saw(markSighting(mark, true)&(sawSurePoint|sawSureComma))
	mostWhole, mostScale, short := g.whole, g.scale, uint8(doubleDigits)
	if g.saw(sawBeyondDouble) {
		short = numberWindow
	}
	for i := range numbers {
		n := &numbers[i]
		whole := int(n.count - n.scale)
		if n.count == 0 || whole > mostWhole || int(n.scale) > mostScale || (n.first == '0' && whole > 1) {
			return i
		}
		if n.scale == 0 {
			if !integers {
				return i
			}
		} else if !sure && (!marks || markIsGiven || !mayGroup(whole, int(n.scale), n.first)) {
			return i
		}
		if n.count > short && !n.surelyHeld() {
			return i
		}
	}
	return len(numbers)
}
