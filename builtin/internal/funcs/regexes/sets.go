package regexes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// runeSet is sorted ranges, both ends included, that do not touch. Classes are worked out as sets, because neither
// engine has Java's intersections, nor its ASCII-only \w and case folding.
type runeSet [][2]rune

// setOf returns the ranges between each pair of characters.
func setOf(pairs string) runeSet {
	var set runeSet
	for pair := range slices.Chunk([]rune(pairs), 2) {
		set = append(set, [2]rune(pair))
	}
	return union(set)
}

func setOfTables(tables ...*unicode.RangeTable) runeSet {
	var set runeSet
	add := func(low, high, stride rune) {
		for ; stride > 1 && low < high; low += stride {
			set = append(set, [2]rune{low, low})
		}
		set = append(set, [2]rune{low, high})
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(set)
}

// union also takes ranges that are unsorted, or overlap.
func union(sets ...runeSet) runeSet {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b [2]rune) int { return cmp.Compare(a[0], b[0]) })
	out := runeSet{}
	for _, r := range all {
		if last := len(out) - 1; last >= 0 && r[0] <= out[last][1]+1 {
			out[last][1] = max(out[last][1], r[1])
		} else {
			out = append(out, r)
		}
	}
	return out
}

func (s runeSet) negated() runeSet {
	out, next := runeSet{}, rune(0)
	for _, r := range s {
		if r[0] > next {
			out = append(out, [2]rune{next, r[0] - 1})
		}
		next = r[1] + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, [2]rune{next, unicode.MaxRune})
	}
	return out
}

func (s runeSet) intersected(other runeSet) runeSet {
	return union(s.negated(), other.negated()).negated()
}

func (s runeSet) has(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(span [2]rune, r rune) int { return cmp.Compare(span[1], r) })
	return i < len(s) && s[i][0] <= r
}

// folded adds the other cases of the letters up to last.
func (s runeSet) folded(last rune) runeSet {
	var more runeSet
	for _, span := range s {
		for r := span[0]; r <= min(span[1], last); r++ {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				if other <= last {
					more = append(more, [2]rune{other, other})
				}
			}
		}
	}
	return union(s, more)
}

// String spells the set for both engines.
func (s runeSet) String() string {
	switch {
	case len(s) == 0:
		return `[^\x{0}-\x{10ffff}]`
	case len(s) == 1 && s[0][0] == s[0][1]:
		return fmt.Sprintf(`\x{%x}`, s[0][0])
	}
	var out strings.Builder
	for _, r := range s {
		fmt.Fprintf(&out, `\x{%x}-\x{%x}`, r[0], r[1])
	}
	return "[" + out.String() + "]"
}

// asciiClasses holds the POSIX classes, as setOf takes them.
var asciiClasses = map[string]string{
	"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09",
	"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "  \t\t", "Cntrl": "\x00\x1f\x7f\x7f",
	"XDigit": "09afAF", "Space": "\t\r  ", "Word": "azAZ09__",
}

// blocks holds the Unicode blocks that \p{InName} knows, since Go has no table of them.
var blocks = map[string]string{
	"basiclatin": "\x00\x7f", "latin1supplement": "\u0080\u00ff", "latinextendeda": "\u0100\u017f",
	"latinextendedb": "\u0180\u024f", "combiningdiacriticalmarks": "\u0300\u036f", "greek": "\u0370\u03ff",
	"cyrillic": "\u0400\u04ff", "hebrew": "\u0590\u05ff", "arabic": "\u0600\u06ff", "devanagari": "\u0900\u097f",
	"thai": "\u0e00\u0e7f", "generalpunctuation": "\u2000\u206f", "currencysymbols": "\u20a0\u20cf",
	"cjksymbolsandpunctuation": "\u3000\u303f", "hiragana": "\u3040\u309f", "katakana": "\u30a0\u30ff",
	"cjkunifiedideographs": "\u4e00\u9fff", "hangulsyllables": "\uac00\ud7af",
	"halfwidthandfullwidthforms": "\uff00\uffef", "emoticons": "\U0001f600\U0001f64f",
}

func plainName(name string) string {
	return strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name))
}

// unicodeProperty returns a binary property, or the Unicode version of a POSIX class, or nil.
func unicodeProperty(name string) runeSet {
	alphabetic := []*unicode.RangeTable{unicode.L, unicode.Nl, unicode.Other_Alphabetic}
	switch plainName(name) {
	case "alpha", "alphabetic":
		return setOfTables(alphabetic...)
	case "alnum":
		return setOfTables(append(alphabetic, unicode.Nd)...)
	case "word":
		return setOfTables(append(alphabetic, unicode.Nd, unicode.M, unicode.Pc, unicode.Join_Control)...)
	case "letter":
		return setOfTables(unicode.L)
	case "letterordigit", "ld":
		return setOfTables(unicode.L, unicode.Nd)
	case "lower", "lowercase":
		return setOfTables(unicode.Ll, unicode.Other_Lowercase)
	case "upper", "uppercase":
		return setOfTables(unicode.Lu, unicode.Other_Uppercase)
	case "titlecase":
		return setOfTables(unicode.Lt)
	case "digit":
		return setOfTables(unicode.Nd)
	case "xdigit", "hexdigit":
		return setOfTables(unicode.Nd, unicode.Hex_Digit)
	case "punct", "punctuation":
		return setOfTables(unicode.P)
	case "cntrl", "control":
		return setOfTables(unicode.Cc)
	case "space", "whitespace":
		return setOfTables(unicode.White_Space)
	case "blank":
		return union(setOfTables(unicode.Zs), setOf("\t\t"))
	case "graph":
		return setOfTables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co)
	case "print":
		return union(unicodeProperty("graph"), setOfTables(unicode.Zs))
	case "ideographic":
		return setOfTables(unicode.Ideographic)
	case "ascii":
		return setOf(asciiClasses["ASCII"])
	}
	return nil
}

// property returns the set of \p{name}, or nil.
func property(name string, unicodeClasses bool) runeSet {
	if key, value, ok := strings.Cut(name, "="); ok {
		prefix, known := map[string]string{"sc": "Is", "script": "Is", "blk": "In", "block": "In", "gc": "", "generalcategory": ""}[plainName(key)]
		if name = prefix + value; !known {
			return nil
		}
	}
	bare, general := strings.CutPrefix(name, "Is")
	switch pairs, posix := asciiClasses[name]; {
	case posix && !unicodeClasses:
		return setOf(pairs)
	case unicode.Categories[bare] != nil:
		return setOfTables(unicode.Categories[bare])
	case name == "javaWhitespace":
		return union(setOfTables(unicode.Z), setOf("\t\r\x1c\x1f")).intersected(setOf("\u00a0\u00a0\u2007\u2007\u202f\u202f").negated())
	case strings.HasPrefix(name, "java"):
		return unicodeProperty(name[len("java"):])
	case strings.HasPrefix(name, "In") && blocks[plainName(name[2:])] != "":
		return setOf(blocks[plainName(name[2:])])
	case !general && !posix:
		return nil
	}
	for script, table := range unicode.Scripts {
		if strings.EqualFold(script, bare) {
			return setOfTables(table)
		}
	}
	return unicodeProperty(bare)
}
