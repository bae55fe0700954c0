package jsons

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth is where Spark's parser, too, finds a document malformed.
const maxDepth = 1000

type kind uint8

const (
	null kind = iota
	boolean
	integer
	fraction
	text
	array
	object
)

// token is a value or a key. Those within it follow it, up to next.
type token struct {
	kind kind
	raw  string
	next int
}

// syntax is what is allowed beyond strict JSON.
type syntax struct{ singleQuotes, controls, nonNumbers, leadingZeros, bareNames, comments, anyEscape bool }

// document is the tokens of one text, in memory that the next one reuses.
type document struct {
	syntax
	tokens []token
	source string
	at     int
}

// parse reads the first value. As in Spark, what follows it is ignored.
func (d *document) parse(source string) bool {
	d.tokens, d.source, d.at = d.tokens[:0], source, 0
	return d.value(0)
}

// peek skips white space, and returns the next byte or 0.
func (d *document) peek() byte {
	for d.at < len(d.source) {
		switch c := d.source[d.at]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			d.at++
		case c != '/' || !d.comments || !d.skip("//", "\n") && !d.skip("/*", "*/"):
			return c
		}
	}
	return 0
}

func (d *document) skip(opening, closing string) bool {
	rest, found := strings.CutPrefix(d.source[d.at:], opening)
	if found {
		_, rest, _ = strings.Cut(rest, closing)
		d.at = len(d.source) - len(rest)
	}
	return found
}

func (d *document) take(c byte) bool {
	if d.peek() != c {
		return false
	}
	d.at++
	return true
}

func (d *document) isQuote(c byte) bool { return c == '"' || c == '\'' && d.singleQuotes }

func (d *document) value(depth int) (ok bool) {
	c := d.peek()
	start, index, k := d.at, len(d.tokens), text
	d.tokens = append(d.tokens, token{})
	switch {
	case c == '{':
		k, ok = object, d.members('}', depth)
	case c == '[':
		k, ok = array, d.members(']', depth)
	case d.isQuote(c):
		ok = d.quoted(c)
	default:
		k, ok = d.classify(d.word())
	}
	d.tokens[index] = token{k, d.source[start:d.at], len(d.tokens)}
	return ok
}

func (d *document) members(closing byte, depth int) bool {
	d.at++
	if depth >= maxDepth {
		return false
	}
	if d.take(closing) {
		return true
	}
	for (closing == ']' || d.key() && d.take(':')) && d.value(depth+1) {
		if !d.take(',') {
			return d.take(closing)
		}
	}
	return false
}

func (d *document) key() bool {
	if d.isQuote(d.peek()) {
		return d.value(0)
	}
	name := d.word()
	d.tokens = append(d.tokens, token{text, name, len(d.tokens) + 1})
	return d.bareNames && name != ""
}

func (d *document) word() string {
	start := d.at
	for d.at < len(d.source) && d.source[d.at] > ' ' && strings.IndexByte(`,:]}[{"'/`, d.source[d.at]) < 0 {
		d.at++
	}
	return d.source[start:d.at]
}

func isNonNumber(s string) bool {
	switch s {
	case "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF":
		return true
	}
	return false
}

func digits(s string) (rest string, count int) {
	for count < len(s) && s[count]-'0' <= 9 {
		count++
	}
	return s[count:], count
}

func (d *document) classify(word string) (kind, bool) {
	switch {
	case word == "null":
		return null, true
	case word == "true" || word == "false":
		return boolean, true
	case isNonNumber(word):
		return fraction, d.nonNumbers
	}
	word = strings.TrimPrefix(word, "-")
	rest, n := digits(word)
	if n == 0 || n > 1 && word[0] == '0' && !d.leadingZeros {
		return null, false
	}
	if rest == "" {
		return integer, true
	}
	if rest[0] == '.' {
		rest, n = digits(rest[1:])
	}
	if n > 0 && len(rest) > 1 && rest[0]|0x20 == 'e' {
		if rest = rest[1:]; rest[0] == '+' || rest[0] == '-' {
			rest = rest[1:]
		}
		rest, n = digits(rest)
	}
	return fraction, n > 0 && rest == ""
}

func (d *document) quoted(quote byte) bool {
	s := d.source
	for i := d.at + 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == quote:
			d.at = i + 1
			return true
		case c < ' ' && !d.controls:
			return false
		case c == '\\' && i+1 < len(s):
			if i++; s[i] == 'u' {
				if codeUnit(s[i-1:]) < 0 {
					return false
				}
			} else if !d.anyEscape && !d.isQuote(s[i]) && strings.IndexByte(`\/`+escapeLetters, s[i]) < 0 {
				return false
			}
		}
	}
	return false
}

const escapeLetters, escapedBytes = "bfnrt", "\b\f\n\r\t"

// codeUnit returns the value of the \uXXXX that s starts with, or -1.
func codeUnit(s string) rune {
	if len(s) >= 6 && s[:2] == `\u` {
		if unit, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
			return rune(unit)
		}
	}
	return -1
}

// text returns what a string or a key stands for.
func (t token) text() string {
	if t.raw[0] != '"' && t.raw[0] != '\'' {
		return t.raw
	}
	s := t.raw[1 : len(t.raw)-1]
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' {
			out = append(out, s[i])
			continue
		}
		r := codeUnit(s[i:])
		if i++; r >= 0 {
			i += 4
			if pair := utf16.DecodeRune(r, codeUnit(s[i+1:])); pair != utf8.RuneError {
				r, i = pair, i+6
			} else if utf16.IsSurrogate(r) {
				r = '?'
			}
			out = utf8.AppendRune(out, r)
		} else if letter := strings.IndexByte(escapeLetters, s[i]); letter >= 0 {
			out = append(out, escapedBytes[letter])
		} else {
			out = append(out, s[i])
		}
	}
	return string(out)
}

// within yields the elements of an array, or the keys of an object, each of which its value follows.
func (d *document) within(parent int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for i := parent + 1; i < d.tokens[parent].next && yield(i); i = d.tokens[i].next {
			if d.tokens[parent].kind == object {
				i++
			}
		}
	}
}
