package regexes

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const verticalSpan = "\n\r\u0085\u0085\u2028\u2029"

// escape translates what follows a backslash outside a class.
func (t *translator) escape() (nullable bool) {
	switch {
	case t.accept("A"):
		t.readsBehind = true
		t.emit(`\A`, `\A`)
	case t.accept("z"):
		t.emit(`\z`, `\z`)
	case t.accept("Z"):
		t.lineEnd(false)
	case t.accept("G"):
		t.emitBacktracking(`\G`)
	case t.accept("b"):
		t.boundary(`\b`, `(?:(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`)
	case t.accept("B"):
		t.boundary(`\B`, `(?:(?<=%[1]s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s))`)
	case t.accept("X"):
		t.emitBacktracking(`\X`)
	case t.accept("R"):
		text := `(?:\r\n|` + setOf(verticalSpan).String() + `)`
		t.emit(text, text)
		return false
	case t.accept("k"):
		name := t.groupName()
		if t.names[name] == 0 {
			t.fail("no earlier group is named %s", name)
		}
		t.backreference(t.names[name])
	case t.rest != "" && t.rest[0]-'1' < 9:
		var group int
		group, t.rest = groupNumber(t.rest, t.groups)
		t.backreference(group)
	default:
		set, r := t.escapedSet()
		if set == nil {
			set = t.cased(r, r)
		}
		t.emitSet(set)
		return false
	}
	return true
}

// groupNumber reads one digit, and more for as long as they name a group.
func groupNumber(text string, groups int) (group int, rest string) {
	group, rest = int(text[0]-'0'), text[1:]
	for rest != "" && rest[0]-'0' < 10 && group*10+int(rest[0]-'0') <= groups {
		group, rest = group*10+int(rest[0]-'0'), rest[1:]
	}
	return group, rest
}

func (t *translator) boundary(linear, format string) {
	t.readsBehind, t.backtracks = true, t.backtracks || t.has(unicodeClasses)
	t.emit(linear, fmt.Sprintf(format, property("Word", t.has(unicodeClasses))))
}

func (t *translator) backreference(group int) {
	switch {
	case group > t.groups:
		t.emitBacktracking(`(?!)`)
	case t.has(ignoreCase):
		t.emitBacktracking(fmt.Sprintf(`(?i:\k<%d>)`, group))
	default:
		t.emitBacktracking(fmt.Sprintf(`\k<%d>`, group))
	}
}

// cased returns a range with the other cases that the flags add.
func (t *translator) cased(low, high rune) runeSet {
	const lastCased = 0x1E943
	switch set := (runeSet{{low, high}}); {
	case !t.has(ignoreCase):
		return set
	case t.has(unicodeCase | unicodeClasses):
		return set.folded(lastCased)
	default:
		return set.folded(unicode.MaxASCII)
	}
}

// escapedSet reads what follows a backslash: a set, or else one character.
func (t *translator) escapedSet() (set runeSet, r rune) {
	if t.rest == "" {
		t.fail("it ends with a backslash")
	}
	switch r = t.next(); r {
	case 'd', 'D':
		set = property("Digit", t.has(unicodeClasses))
	case 'w', 'W':
		set = property("Word", t.has(unicodeClasses))
	case 's', 'S':
		set = property("Space", t.has(unicodeClasses))
	case 'h', 'H':
		set = union(setOfTables(unicode.Zs), setOf("\t\t\u180e\u180e"))
	case 'v', 'V':
		set = setOf(verticalSpan)
	case 'p', 'P':
		set = t.property()
	default:
		return nil, t.escapedRune(r)
	}
	if unicode.IsUpper(r) {
		set = set.negated()
	}
	return set, 0
}

func (t *translator) property() runeSet {
	name, closed := string(t.next()), true
	if name == "{" {
		name, t.rest, closed = strings.Cut(t.rest, "}")
	}
	set := property(name, t.has(unicodeClasses))
	if set == nil || !closed {
		t.fail("unknown or unsupported character property %q", name)
	}
	if t.has(ignoreCase) {
		switch strings.TrimPrefix(strings.TrimPrefix(plainName(name), "is"), "java") {
		case "lower", "upper", "lowercase", "uppercase", "ll", "lu", "lt":
			if set = setOfTables(unicode.Ll, unicode.Lu, unicode.Lt); asciiClasses[name] != "" && !t.has(unicodeClasses) {
				set = property("Alpha", false)
			}
		}
	}
	return set
}

var (
	octalCode   = regexp.MustCompile(`^([0-3][0-7]{2}|[0-7]{1,2})`)
	hexCode     = regexp.MustCompile(`^([[:xdigit:]]{2}|\{[[:xdigit:]]+\})`)
	unicodeCode = regexp.MustCompile(`^[[:xdigit:]]{4}`)
)

func (t *translator) code(form *regexp.Regexp, base int) rune {
	digits := form.FindString(t.rest)
	t.accept(digits)
	code, err := strconv.ParseInt(strings.Trim(digits, "{}"), base, 32)
	if err != nil || code > unicode.MaxRune {
		t.fail("a character's code is malformed")
		return 0
	}
	return rune(code)
}

func (t *translator) escapedRune(r rune) rune {
	switch i := strings.IndexRune("tnrfae", r); {
	case i >= 0:
		return rune("\t\n\r\f\a\x1b"[i])
	case r == '0':
		return t.code(octalCode, 8)
	case r == 'x':
		return t.code(hexCode, 16)
	case r == 'c' && t.rest != "":
		return t.next() ^ 0x40
	case r == 'u':
		r = t.code(unicodeCode, 16)
		if before := t.rest; utf16.IsSurrogate(r) && t.accept(`\u`) {
			if pair := utf16.DecodeRune(r, t.code(unicodeCode, 16)); pair != unicode.ReplacementChar || t.err != nil {
				return pair
			}
			t.rest = before
		}
	case r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		t.fail(`unknown or unsupported escape \%c`, r)
	}
	return r
}

// class reads a class, from after its opening bracket.
func (t *translator) class() runeSet {
	t.nest()
	negated := t.accept("^")
	result := runeSet{}.negated()
	var operand []runeSet
	for first := true; first || !t.accept("]"); first = false {
		switch {
		case !t.more():
			t.fail("a character class is not closed")
			return nil
		case !first && t.rest[0] == ']':
		case t.accept("["):
			operand = append(operand, t.class())
		case !t.accept("&&"):
			operand = append(operand, t.classItem())
		case operand != nil:
			result, operand = result.intersected(union(operand...)), nil
		}
	}
	if t.depth--; operand != nil {
		result = result.intersected(union(operand...))
	}
	if negated {
		return result.negated()
	}
	return result
}

func (t *translator) classItem() runeSet {
	one := func() (runeSet, rune) {
		if t.accept(`\`) {
			return t.escapedSet()
		}
		return nil, t.next()
	}
	set, low := one()
	if set != nil {
		return set
	}
	high := low
	if len(t.rest) > 1 && t.rest[1] != ']' && t.rest[1] != '[' && t.accept("-") {
		if set, high = one(); set != nil || high < low {
			t.fail("a range of characters is invalid")
			return nil
		}
	}
	return t.cased(low, high)
}
