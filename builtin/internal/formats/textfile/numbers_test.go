package textfile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

func cellsOf(values []string) Cells {
	cells := Cells{Text: make([]byte, numberWindow+1), Stride: 1, Rows: len(values)}
	for _, value := range values {
		start := int32(len(cells.Text))
		cells.Text = append(cells.Text, value...)
		if cells.Spans = append(cells.Spans, Span{start, int32(len(cells.Text))}); value == "NULL" {
			cells.Spans[len(cells.Spans)-1] = Null()
		}
	}
	return cells
}

func randomText(r *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

// randomDouble is a double's shortest text, or nearly that. Some lie by a power of two.
func randomDouble(r *rand.Rand) string {
	f := math.Ldexp(1+r.Float64(), r.IntN(90)-28)
	if r.IntN(8) == 0 {
		f = math.Float64frombits(math.Float64bits(f)>>52<<52 + uint64(r.IntN(9)) - 4)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if r.IntN(2) == 0 {
		text = text[:len(text)-r.IntN(2)] + randomText(r, "0123456789", r.IntN(3))
	}
	return "-"[:r.IntN(2)] + text
}

func randomNumbers(r *rand.Rand, count int) []string {
	values := make([]string, count)
	for i := range values {
		switch r.IntN(8) {
		case 0:
			values[i] = randomText(r, "0000123456789.,-e/: \xb0", r.IntN(7))
		case 1:
			values[i] = strings.Repeat("0", r.IntN(16)) + randomText(r, "0123456789012345678929.", r.IntN(22))
		case 2:
			values[i] = []string{"NULL", "9219999999999999999", "9220000000000000000", "-9223372036854775808", "-0.0"}[r.IntN(5)]
		default:
			values[i] = randomDouble(r)
		}
	}
	return values
}

func TestReadNumbersEqualsItsPortableTwin(t *testing.T) {
	values := randomNumbers(rand.New(rand.NewPCG(1, 0)), 100_000)
	for mark, short := range map[byte]byte{'.': 0, ',': 2} {
		got, want := make([]number, len(values)), make([]number, len(values))
		readNumbers(got, cellsOf(values), mark, short)
		readNumbersPortable(want, cellsOf(values), mark, short)
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("%q with %q: got %v, want %v", values[i], mark, got[i], want[i])
			}
		}
	}
}

func TestCensusEqualsItsPortableTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for range 5000 {
		text := []byte(randomText(r, "\r\nab", r.IntN(200)))
		if len(text) > 0 && r.IntN(2) == 0 {
			text[r.IntN(len(text))] = 0x80
		}
		if got, want := fmt.Sprint(census(text)), fmt.Sprint(censusPortable(text)); got != want {
			t.Fatalf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestIsUTF8EqualsTheStandardLibrary(t *testing.T) {
	r, valid := rand.New(rand.NewPCG(6, 0)), 0
	for range 100_000 {
		var text []byte
		for range r.IntN(50) {
			text = utf8.AppendRune(text, r.Int32N(utf8.MaxRune+1)>>r.IntN(20))
		}
		if at := r.IntN(len(text) + 1); r.IntN(2) == 0 {
			lead, rest := byte(0xc0+r.IntN(64)), randomText(r, "\x80\x8f\x90\x9f\xa0\xbf", r.IntN(4))
			text = slices.Insert(text, at, append([]byte{lead}, rest...)...)
		} else if at < len(text) {
			text[at] = byte(r.IntN(256))
		}
		if want := utf8.Valid(text); isUTF8(text) != want {
			t.Fatalf("%q: want %v", text, want)
		} else if want {
			valid++
		}
	}
	if valid < 5000 {
		t.Errorf("only %d were valid", valid)
	}
}

func TestColumnsOfNumbersEqualSingleValues(t *testing.T) {
	values := randomNumbers(rand.New(rand.NewPCG(3, 0)), 100_000)
	parse := func(t vec.Type) *vec.Column {
		reading := Guess{}.As(t, &Style{}, false)
		return reading.Parse(cellsOf(values), func(int, string) {})
	}
	money := vec.DecimalOf(18, 14)
	doubles, integers, decimals := parse(vec.Float64.Type()), parse(vec.Int32.Type()), parse(money)
	floats := parse(vec.Float32.Type())
	for row, value := range values {
		bare := strings.TrimSpace(value)
		double, err := strconv.ParseFloat(bare, 64)
		if got := vec.Values[float64](doubles)[row]; doubles.IsNull(row) != (err != nil) || (err == nil && math.Float64bits(got) != math.Float64bits(double)) {
			t.Fatalf("%q as a double: got %v", value, got)
		}
		float, err := strconv.ParseFloat(bare, 32)
		if got := vec.Values[float32](floats)[row]; floats.IsNull(row) != (err != nil) || (err == nil && got != float32(float)) {
			t.Fatalf("%q as a float: got %v", value, got)
		}
		integer, ok := parseNarrow[int32]([]byte(bare))
		if got := vec.Values[int32](integers)[row]; integers.IsNull(row) == ok || (ok && got != integer) {
			t.Fatalf("%q as an int: got %v", value, got)
		}
		decimal, ok := textual.ParseDecimal(bare, money)
		if got := vec.Values[int64](decimals)[row]; decimals.IsNull(row) == ok || (ok && got != int64(decimal.Lo)) {
			t.Fatalf("%q as a decimal: got %v", value, got)
		}
	}
}

func TestConfirmedNumbersChangeNoGuess(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 0))
	for range 100_000 {
		values := randomNumbers(r, 2)
		if r.IntN(2) == 0 {
			values[0] = "1234567890123456.5" // leaves only the last digits of the next in doubt
			values = slices.Insert(values, 1, "0.0000000000000000000000001")
		}
		style := &Style{Mark: "\x00.,"[r.IntN(3)]}
		var got, want Guess
		got.ObserveNumbers(cellsOf(values), style)
		for _, value := range values {
			if value != "NULL" {
				want.Add([]byte(value), style)
			}
		}
		if got != want {
			t.Fatalf("%q with %q: got %v, want %v", values, style.Mark, got, want)
		}
	}
}

func TestCoveredNumbersChangeNoGuess(t *testing.T) {
	r, covered := rand.New(rand.NewPCG(7, 0)), 0
	for range 20_000 {
		var g Guess
		for range 4 {
			whole := "9" + randomText(r, "0123456789", r.IntN(18))
			text, before := whole+("." + randomText(r, "0123456789", 1+r.IntN(9)))[r.IntN(2):], g
			if !strings.Contains(text, ".") {
				whole = text
			}
			if g.AddNumber([]byte(text), '.'); before.Covers(len(whole), len(text)) {
				if covered++; g != before {
					t.Fatalf("%s changes %v to %v", text, before, g)
				}
			}
		}
	}
	if covered < 5000 {
		t.Errorf("only %d were covered", covered)
	}
}

func TestISOEqualsTheGeneralParser(t *testing.T) {
	r, quick := rand.New(rand.NewPCG(5, 0)), 0
	for range 100_000 {
		text := fmt.Appendf(nil, "%04d-%02d-%02d", r.IntN(10_000)>>r.IntN(14), r.IntN(14), r.IntN(33))
		if r.IntN(3) > 0 {
			text = fmt.Appendf(text, "%c%02d:%02d:%02d", "T "[r.IntN(2)], r.IntN(25), r.IntN(61), r.IntN(61))
			text = append(text, ("." + randomText(r, "0123456789", 8))[:r.IntN(10)]...)
			text = append(text, []string{"", "", "Z", "+01:30", "-0800", " pm", "UTC", "+25"}[r.IntN(8)]...)
		}
		if r.IntN(4) == 0 {
			text[r.IntN(len(text))] = byte(r.IntN(256))
		}
		var got, want Guess
		if !got.addISO(text) {
			continue
		}
		quick++
		want.addAnyString(text, true)
		var m moment
		m.parse(text)
		days, _ := isoDate(text)
		clock, offset, zoned, _ := isoTime(text[10:])
		if got != want || int64(days) != textual.Days(m.year, m.month, m.day) || clock != m.clock || offset != m.offset || zoned != m.zoned {
			t.Fatalf("%q: got %v, %d, %d, %d; want %v, %v", text, got, days, clock, offset, want, m)
		}
	}
	if quick < 20_000 {
		t.Errorf("only %d took the quick way", quick)
	}
}
