package sql

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/lazy"
	"github.com/weft/weft/host/vec"
)

// intervalUnit is a word of an interval literal: the field that it counts towards, and its months or microseconds.
type intervalUnit struct {
	name  string
	field vec.Unit
	size  int64
}

// intervalUnits starts with the fields, in the order of vec.Unit.
var intervalUnits = [...]intervalUnit{
	{"year", vec.Year, 12}, {"month", vec.Month, 1}, {"day", vec.Day, 86400e6}, {"hour", vec.Hour, 3600e6},
	{"minute", vec.Minute, 60e6}, {"second", vec.Second, 1e6},
	{"week", vec.Day, 7 * 86400e6}, {"millisecond", vec.Second, 1000}, {"microsecond", vec.Second, 1},
}

func unitNamed(word string) (intervalUnit, bool) {
	name := strings.TrimSuffix(strings.ToLower(word), "s")
	i := slices.IndexFunc(intervalUnits[:], func(unit intervalUnit) bool { return unit.name == name })
	return intervalUnits[max(i, 0)], i >= 0
}

func isUnit(t token) bool {
	_, ok := unitNamed(t.text)
	return ok && t.kind == wordToken
}

// intervalSum adds up the parts of a literal.
type intervalSum struct {
	total  big.Int
	fields []vec.Unit
}

var intervalAmount = lazy.Regexp(`^([+-]?)\s*(\d{0,30})(?:\.(\d{0,9}))?$`)

func (s *intervalSum) add(amount string, unit intervalUnit, negated bool) error {
	parts := intervalAmount().FindStringSubmatch(strings.TrimSpace(amount))
	if parts == nil || parts[2]+parts[3] == "" {
		return fmt.Errorf("%.40q is not a number of %ss", amount, unit.name)
	}
	digits, size := parts[2], unit.size
	if unit.name == "second" {
		digits, size = digits+(parts[3] + "000000")[:6], 1
	} else if strings.Contains(amount, ".") {
		return errors.New("only seconds may have a fraction")
	}
	value, _ := new(big.Int).SetString(digits, 10)
	if (parts[1] == "-") != negated {
		size = -size
	}
	s.total.Add(&s.total, value.Mul(value, big.NewInt(size)))
	s.fields = append(s.fields, unit.field)
	return nil
}

var intervalTerm = lazy.Regexp(`^([+-]?\s*[\d.]+)\s+(\pL+)(?:\s+|$)`)

// addWords adds text such as "1 hour 30 minutes".
func (s *intervalSum) addWords(text string) error {
	rest := strings.TrimSpace(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval "))
	for rest != "" || s.fields == nil {
		parts := intervalTerm().FindStringSubmatch(rest)
		if parts == nil {
			return fmt.Errorf("expected a number and a unit at %.40q", rest)
		}
		unit, ok := unitNamed(parts[2])
		if !ok {
			return fmt.Errorf("unknown unit %.40q", parts[2])
		}
		if err := s.add(parts[1], unit, false); err != nil {
			return err
		}
		rest = rest[len(parts[0]):]
	}
	return nil
}

// addFields adds text such as "1 02:03" for DAY TO MINUTE.
func (s *intervalSum) addFields(text string, from, to vec.Unit, negated bool) error {
	if from >= to || (from <= vec.Month) != (to <= vec.Month) {
		return fmt.Errorf("there is no interval from %s to %s", from, to)
	}
	rest, minus := strings.CutPrefix(strings.TrimSpace(text), "-")
	if !minus {
		rest = strings.TrimPrefix(rest, "+")
	}
	for field := from; field <= to; field++ {
		amount := rest
		if field < to {
			amount, rest, _ = strings.Cut(rest, "-  ::"[field:field+1])
		}
		digits := digitsLength(amount)
		if digits == 0 || (field > from && digits > 2) {
			return fmt.Errorf("%.40q does not have the form of %s", text, vec.IntervalOf(from, to))
		}
		if limit := [...]string{"", "11", "", "23", "59", "59"}[field]; field > from && digits == 2 && amount[:2] > limit {
			return fmt.Errorf("the %s must be 0 to %s", field, limit)
		}
		if err := s.add(amount, intervalUnits[field], minus != negated); err != nil {
			return err
		}
	}
	return nil
}

func (s *intervalSum) value() (vec.Type, int, error) {
	if s.fields == nil {
		return vec.Type{}, 0, errors.New("it has no unit")
	}
	t := vec.IntervalOf(slices.Min(s.fields), slices.Max(s.fields))
	switch total := s.total.Int64(); {
	case t.Kind == vec.YearMonth && t.To > vec.Month:
		return t, 0, errors.New("years and months cannot be mixed with days and times; add two intervals, or use make_interval")
	case !s.total.IsInt64() || t.Kind == vec.YearMonth && (total > math.MaxInt32 || total < math.MinInt32):
		return t, 0, errors.New("it is too long")
	default:
		return t, int(total), nil
	}
}

// startsInterval tells an interval literal from a column named interval, by the token after that word.
func (p *parser) startsInterval(t token) bool {
	return t.kind == numberToken || t.kind == stringToken || p.startsAmount(t)
}

// startsAmount reports whether an amount and its unit start at t.
func (p *parser) startsAmount(t token) bool {
	if t.is("-") || t.is("+") {
		t = p.after(t)
	}
	return (t.kind == numberToken || t.kind == stringToken) && isUnit(p.after(t))
}

func (p *parser) interval() *node {
	start := p.next().start
	var sum intervalSum
	var err error
	switch {
	case p.startsAmount(p.token):
		for err == nil && p.startsAmount(p.token) {
			err = p.intervalPart(&sum)
		}
	case p.token.kind == stringToken && strings.ContainsFunc(strings.ToLower(p.token.text), func(r rune) bool { return r >= 'a' }):
		err = sum.addWords(p.strings())
	default:
		p.next()
		names := make([]string, len(intervalUnits))
		for i, unit := range intervalUnits {
			names[i] = unit.name
		}
		p.failAt(p.token, "syntax error: expected the interval's unit").hint(diag.Suggest(p.token.text, names))
	}
	t, value, invalid := sum.value()
	if err == nil {
		err = invalid
	}
	if err != nil {
		p.fail(start, p.last, "invalid interval: %w", err)
		return p.null(start)
	}
	return p.literal(start, t, value)
}

func (p *parser) intervalPart(sum *intervalSum) error {
	negated := !p.accept("+") && p.accept("-")
	amount := p.next()
	unit, _ := unitNamed(p.next().text)
	if !p.accept("to") {
		return sum.add(amount.text, unit, negated)
	}
	if !isUnit(p.token) {
		p.expected("the interval's last unit")
	}
	last, _ := unitNamed(p.next().text)
	switch {
	case amount.kind != stringToken:
		return errors.New("the value before unit TO unit must be a string")
	case sum.fields != nil || p.startsAmount(p.token):
		return errors.New("unit TO unit cannot stand beside other units")
	case unit != intervalUnits[unit.field] || last != intervalUnits[last.field]:
		return fmt.Errorf("there is no interval from %s to %s", unit.name, last.name)
	}
	return sum.addFields(amount.text, unit.field, last.field, negated)
}
