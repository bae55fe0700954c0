package vec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/diag"
)

var kindsByName = map[string]Kind{
	"void": Void, "boolean": Bool, "tinyint": Int8, "byte": Int8, "smallint": Int16, "short": Int16, "int": Int32,
	"integer": Int32, "bigint": Int64, "long": Int64, "float": Float32, "real": Float32, "double": Float64,
	"decimal": Decimal, "dec": Decimal, "numeric": Decimal, "string": String, "varchar": String, "char": String,
	"character": String, "binary": Binary, "date": Date, "timestamp": Timestamp, "timestamp_ltz": Timestamp,
	"timestamp_ntz": TimestampNTZ, "interval": Calendar, "array": Array, "map": Map, "struct": Struct,
}

// ParseType reads a type as Spark writes one, such as "array<decimal(10,2)>".
func ParseType(text string) (Type, error) {
	p := typeParser{text: text}
	t, err := p.parseType(0)
	return t, p.finish(err)
}

// ParseTypePrefix reads the type that text starts with, and returns how many bytes it took.
func ParseTypePrefix(text string) (Type, int, error) {
	p := typeParser{text: text}
	t, err := p.parseType(0)
	return t, p.at, err
}

// ParseField reads a name and a type, such as "id bigint" or "`unit price`: double".
func ParseField(text string) (Field, error) {
	p := typeParser{text: text}
	f, err := p.parseField(0)
	return f, p.finish(err)
}

// ParseSchema reads fields separated by commas.
func ParseSchema(text string) (Schema, error) {
	p := typeParser{text: text}
	s, err := p.parseFields(0)
	return s, p.finish(err)
}

type typeParser struct {
	text string
	at   int
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || c == '_' || c >= 0x80 || (c|0x20 >= 'a' && c|0x20 <= 'z')
}

func (p *typeParser) rest() string { return strings.TrimLeft(p.text[p.at:], " \t\r\n") }

func (p *typeParser) finish(err error) error {
	if err == nil && p.rest() != "" {
		return p.expected("the end")
	}
	return err
}

func (p *typeParser) expected(what string) error {
	if p.rest() == "" {
		return fmt.Errorf("expected %s after %.60q", what, p.text)
	}
	return fmt.Errorf("expected %s at %.30q", what, p.rest())
}

func (p *typeParser) accept(token string) bool {
	after, ok := strings.CutPrefix(p.rest(), token)
	if ok {
		p.at = len(p.text) - len(after)
	}
	return ok
}

func (p *typeParser) peekWord() string {
	rest := p.rest()
	n := 0
	for n < len(rest) && isWordByte(rest[n]) {
		n++
	}
	return rest[:n]
}

func (p *typeParser) word() string {
	word := p.peekWord()
	p.accept(word)
	return word
}

// acceptWords takes all of the words, or none.
func (p *typeParser) acceptWords(words ...string) bool {
	start := p.at
	for _, word := range words {
		if !strings.EqualFold(p.word(), word) {
			p.at = start
			return false
		}
	}
	return true
}

func (p *typeParser) parseType(depth int) (Type, error) {
	if depth > MaxNesting {
		return Type{}, fmt.Errorf("the type is nested more than %d deep", MaxNesting)
	}
	name := strings.ToLower(p.word())
	kind, known := kindsByName[name]
	switch {
	case name == "":
		return Type{}, p.expected("a type")
	case !known:
		hint := diag.Suggest(name, slices.Sorted(maps.Keys(kindsByName)))
		return Type{}, diag.Errorf(diag.Span{}, "unknown type %.60q", name).WithHint(hint)
	case kind == Decimal:
		return p.parseDecimal()
	case kind == Calendar:
		return p.parseInterval()
	case kind >= Array:
		return p.parseNested(kind, depth+1)
	case kind == String && name != "string" && p.accept("("):
		if _, err := strconv.Atoi(p.word()); err != nil || !p.accept(")") {
			return Type{}, p.expected("a length in brackets")
		}
	case name == "timestamp" && p.acceptWords("without", "time", "zone"):
		kind = TimestampNTZ
	}
	return kind.Type(), nil
}

func (p *typeParser) parseDecimal() (Type, error) {
	if !p.accept("(") {
		return DecimalOf(10, 0), nil
	}
	precision, err := strconv.Atoi(p.word())
	scale := 0
	if err == nil && p.accept(",") {
		scale, err = strconv.Atoi(p.word())
	}
	if err != nil || !p.accept(")") {
		return Type{}, p.expected("decimal(precision,scale)")
	}
	if precision < 1 || precision > MaxPrecision || scale > precision {
		return Type{}, fmt.Errorf("decimal(%d,%d): the precision must be 1 to %d, and the scale at most the precision",
			precision, scale, MaxPrecision)
	}
	return DecimalOf(precision, scale), nil
}

func (p *typeParser) acceptUnit() (Unit, bool) {
	i := slices.IndexFunc(unitNames[:], func(name string) bool { return p.acceptWords(name) })
	return Unit(i), i >= 0
}

func (p *typeParser) parseInterval() (Type, error) {
	from, ok := p.acceptUnit()
	if !ok {
		return Calendar.Type(), nil
	}
	if !p.acceptWords("to") {
		return IntervalOf(from, from), nil
	}
	to, ok := p.acceptUnit()
	if !ok || to <= from || (from <= Month) != (to <= Month) {
		return Type{}, errors.New("an interval spans year to month, or from day, hour or minute to a smaller unit")
	}
	return IntervalOf(from, to), nil
}

func (p *typeParser) parseNested(kind Kind, depth int) (t Type, err error) {
	if !p.accept("<") {
		return t, p.expected(`"<"`)
	}
	var first, second Type
	switch kind {
	case Array:
		first, err = p.parseType(depth)
		t = ArrayOf(first)
	case Map:
		if first, err = p.parseType(depth); err != nil {
			return t, err
		}
		if !p.accept(",") {
			return t, p.expected(`","`)
		}
		second, err = p.parseType(depth)
		t = MapOf(first, second)
	default:
		t.Kind = Struct
		if !strings.HasPrefix(p.rest(), ">") {
			t.Fields, err = p.parseFields(depth)
		}
	}
	if err == nil && !p.accept(">") {
		err = p.expected(`">"`)
	}
	return t, err
}

func (p *typeParser) parseFields(depth int) (Schema, error) {
	var fields Schema
	for {
		field, err := p.parseField(depth)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
		if !p.accept(",") {
			return fields, nil
		}
	}
}

func (p *typeParser) parseField(depth int) (Field, error) {
	name, err := p.parseName()
	if err != nil {
		return Field{}, err
	}
	p.accept(":")
	t, err := p.parseType(depth)
	return Field{name, t}, err
}

func (p *typeParser) parseName() (string, error) {
	if !p.accept("`") {
		if name := p.word(); name != "" {
			return name, nil
		}
		return "", p.expected("a name")
	}
	var name strings.Builder
	for {
		part, after, closed := strings.Cut(p.text[p.at:], "`")
		if !closed {
			return "", errors.New("a backtick is not closed")
		}
		name.WriteString(part)
		p.at += len(part) + 1
		if !strings.HasPrefix(after, "`") {
			return name.String(), nil
		}
		name.WriteByte('`')
		p.at++
	}
}
