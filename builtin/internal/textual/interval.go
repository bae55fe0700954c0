package textual

import (
	"math"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

var intervalFields = [...]struct {
	name   string
	size   int64
	before byte // what parts it from the field before
}{
	vec.Year: {"YEAR", 12, 0}, vec.Month: {"MONTH", 1, '-'}, vec.Day: {"DAY", MicrosPerDay, 0},
	vec.Hour: {"HOUR", MicrosPerHour, ' '}, vec.Minute: {"MINUTE", MicrosPerMinute, ':'}, vec.Second: {"SECOND", MicrosPerSecond, ':'},
}

// UnitSize returns the months in a year or month, and the microseconds in any other unit.
func UnitSize(unit vec.Unit) int64 { return intervalFields[unit].size }

// AppendInterval writes the months or microseconds of a year-month or day-time interval of type t as a literal, such
// as INTERVAL '1 02' DAY TO HOUR.
func AppendInterval(dst []byte, value int64, t vec.Type) []byte {
	dst = append(dst, "INTERVAL '"...)
	rest := uint64(value)
	if value < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	for unit := t.From; unit <= t.To; unit++ {
		field, width := intervalFields[unit], 1
		if unit > t.From {
			dst = append(dst, field.before)
		}
		if unit > vec.Day {
			width = 2
		}
		dst = appendPadded(dst, int64(rest/uint64(field.size)), width)
		rest %= uint64(field.size)
	}
	if t.To == vec.Second {
		dst = appendFraction(dst, int64(rest))
	}
	if dst = append(append(dst, "' "...), intervalFields[t.From].name...); t.From != t.To {
		dst = append(append(dst, " TO "...), intervalFields[t.To].name...)
	}
	return dst
}

// cutWord returns the first word of s and what follows it, without white space around either.
func cutWord(s string) (word, rest string) {
	s = trim(s)
	if end := strings.IndexFunc(s, func(r rune) bool { return r <= ' ' }); end >= 0 {
		return s[:end], trim(s[end:])
	}
	return s, ""
}

// ParseInterval reads what AppendInterval writes for type t, or only the part between the quotes.
func ParseInterval(s string, t vec.Type) (int64, bool) {
	word, rest := cutWord(s)
	if !strings.EqualFold(word, "interval") {
		return parseIntervalFields(trim(s), false, t)
	}
	rest, negative := cutSign(rest)
	rest, opened := strings.CutPrefix(rest, "'")
	fields, units, _ := strings.Cut(rest, "'")
	if !opened || !namesUnits(units, t) {
		return 0, false
	}
	return parseIntervalFields(fields, negative, t)
}

func namesUnits(s string, t vec.Type) bool {
	from, rest := cutWord(s)
	if !strings.EqualFold(from, intervalFields[t.From].name) {
		return false
	}
	if t.From == t.To {
		return rest == ""
	}
	to, last := cutWord(rest)
	return strings.EqualFold(to, "to") && strings.EqualFold(last, intervalFields[t.To].name)
}

func parseIntervalFields(s string, negated bool, t vec.Type) (int64, bool) {
	s, negative := cutSign(s)
	in := scanner{rest: s}
	total := decimal.Mul64(int64(in.number(1, 18)), UnitSize(t.From))
	for unit := t.From + 1; unit <= t.To; unit++ {
		parted := in.accept(intervalFields[unit].before)
		value := int64(in.number(1, 2)) * UnitSize(unit)
		if !parted || value >= UnitSize(unit-1) {
			return 0, false
		}
		total, _ = decimal.Plus(total, vec.Widen(value))
	}
	if t.To == vec.Second && in.accept('.') {
		digits := in.digits()
		in.failed = in.failed || digits == "" || len(digits) > 9
		total, _ = decimal.Plus(total, vec.Widen(fractionMicros(digits)))
	}
	if negative != negated {
		total = total.Neg()
	}
	value, ok := total.Int64()
	return value, ok && in.done() && (t.Kind == vec.DayTime || value == int64(int32(value)))
}

// AppendCalendar writes a calendar interval, such as "1 years 3 days 4.5 seconds".
func AppendCalendar(dst []byte, v vec.Interval) []byte {
	start := len(dst)
	counts := [...]int64{int64(v.Months / 12), int64(v.Months % 12), int64(v.Days), v.Micros / MicrosPerHour, v.Micros / MicrosPerMinute % 60}
	for unit, count := range counts {
		if count != 0 {
			dst = append(append(append(strconv.AppendInt(dst, count, 10), ' '), vec.Unit(unit).String()...), "s "...)
		}
	}
	micros := v.Micros % MicrosPerMinute
	if micros == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	return append(appendFraction(strconv.AppendInt(dst, micros/MicrosPerSecond, 10), micros%MicrosPerSecond), " seconds"...)
}

// calendarUnits gives each unit's size, in the months (0), days (1) or microseconds (2) of a calendar interval.
var calendarUnits = map[string]struct{ part, size int64 }{
	"year": {0, 12}, "month": {0, 1}, "week": {1, 7}, "day": {1, 1}, "hour": {2, MicrosPerHour}, "minute": {2, MicrosPerMinute},
	"second": {2, MicrosPerSecond}, "millisecond": {2, 1000}, "microsecond": {2, 1},
}

// ParseCalendar reads numbers with units from years to microseconds, such as "interval 1 week -2.5 seconds".
func ParseCalendar(s string) (vec.Interval, bool) {
	if word, rest := cutWord(s); strings.EqualFold(word, "interval") {
		s = rest
	}
	var parts [3]int64
	for more := true; more; more = s != "" {
		rest, negative := cutSign(trim(s))
		number, rest := cutWord(rest)
		name, rest := cutWord(rest)
		unit, known := calendarUnits[strings.TrimSuffix(strings.ToLower(name), "s")]
		amount, ok := calendarAmount(number, unit.size)
		if negative {
			amount = amount.Neg()
		}
		amount, _ = decimal.Plus(amount, vec.Widen(parts[unit.part]))
		total, fits := amount.Int64()
		if !known || !ok || !fits || (unit.part < 2 && (total > math.MaxInt32 || total < math.MinInt32)) {
			return vec.Interval{}, false
		}
		parts[unit.part], s = total, rest
	}
	return vec.Interval{Months: int32(parts[0]), Days: int32(parts[1]), Micros: parts[2]}, true
}

func calendarAmount(number string, size int64) (vec.Int128, bool) {
	whole, fraction, _ := strings.Cut(number, ".")
	count, ok := signedDigits(whole, false)
	if !ok || whole+fraction == "" || !allDigits(fraction) || len(fraction) > 9 {
		return vec.Int128{}, false
	}
	amount, _ := decimal.Plus(decimal.Mul64(count, size), vec.Widen(fractionMicros(fraction)))
	return amount, size == MicrosPerSecond || strings.Trim(fraction, "0") == ""
}
