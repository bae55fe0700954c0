package json

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/vec"
)

const maxDepth = 1000

// scanner reads JSON's syntax. Its text ends in a line feed, which stops every token, and has a word of capacity to
// spare. A method that fails sets problem and leaves pos there.
type scanner struct {
	text []byte
	pos  int
	// cells is the text, then the strings that had to be unescaped.
	cells     []byte
	multiline bool
	problem   string
	matches   [32]match
}

func (s *scanner) fail(problem string) bool {
	s.problem = problem
	return false
}

func (s *scanner) expected(what string) bool {
	rest := s.text[s.pos:]
	found := textfile.Quote(rest[:min(bytes.IndexAny(rest, "\r\n"), 20)])
	if s.multiline && len(rest) == 1 {
		found = "the end of the file"
	} else if found == `""` {
		found = "the end of the line"
	}
	return s.fail(fmt.Sprintf("invalid JSON: expected %s, but found %s", what, found))
}

// peek skips white space, and returns the byte after it.
func (s *scanner) peek() byte {
	if c := s.text[s.pos]; c > ' ' {
		return c
	}
	return s.space(s.multiline)
}

func (s *scanner) space(lineEnds bool) byte {
	text, pos := s.text, s.pos
	for ; pos < len(text)-1; pos++ {
		if c := text[pos]; c != ' ' && c != '\t' && (!lineEnds || (c != '\n' && c != '\r')) {
			s.pos = pos
			return c
		}
	}
	s.pos = pos
	return '\n'
}

func span(start, end int) textfile.Span { return textfile.Span{Start: int32(start), End: int32(end)} }

const highBits = 0x8080808080808080

// stopsIn sets the high bit of a word's first quote, backslash or control character, and perhaps of later bytes.
func stopsIn(w uint64) uint64 {
	const ones = 0x0101010101010101
	return ((w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones) | (w - ones*' ')) &^ w & highBits
}

// plainEnd returns the place of the next quote, backslash or control character.
func (s *scanner) plainEnd(at int) int {
	for ; ; at += 8 {
		if stops := stopsIn(binary.LittleEndian.Uint64(s.text[at : at+8])); stops != 0 {
			return at + bits.TrailingZeros64(stops)>>3
		}
	}
}

// str reads the string at pos, and returns its value's place in cells.
func (s *scanner) str() (textfile.Span, bool) {
	start := s.pos + 1
	end := s.plainEnd(start)
	if s.text[end] == '"' {
		s.pos = end + 1
		return span(start, end), true
	}
	return s.escapedStr(start)
}

// escapes gives the byte that a backslash and one letter stand for.
var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func (s *scanner) escapedStr(from int) (textfile.Span, bool) {
	start := len(s.cells)
	for s.pos = from; ; {
		end := s.plainEnd(s.pos)
		s.cells, s.pos = append(s.cells, s.text[s.pos:end]...), end
		if s.text[end] == '"' {
			s.pos++
			return span(start, len(s.cells)), true
		}
		if s.text[end] != '\\' {
			return textfile.Null(), s.expected("a closing quote")
		}
		if c := escapes[s.text[end+1]]; c != 0 {
			s.cells, s.pos = append(s.cells, c), end+2
			continue
		}
		r, size := s.codeUnit(end), 6
		if utf16.IsSurrogate(r) {
			if r, size = utf16.DecodeRune(r, s.codeUnit(end+6)), 12; r == utf8.RuneError {
				return textfile.Null(), s.expected("both halves of a surrogate pair")
			}
		}
		if r < 0 {
			return textfile.Null(), s.expected(`an escape such as \\ or \u00e9`)
		}
		s.cells, s.pos = utf8.AppendRune(s.cells, r), end+size
	}
}

// codeUnit returns the value of \uXXXX, or -1.
func (s *scanner) codeUnit(at int) rune {
	if at+6 > len(s.text) || s.text[at] != '\\' || s.text[at+1] != 'u' {
		return -1
	}
	var unit rune
	for _, c := range s.text[at+2 : at+6] {
		if c-'0' > 9 && c|0x20-'a' > 5 {
			return -1
		}
		unit = unit<<4 | rune(c&15+c>>6*9)
	}
	return unit
}

func digitsEnd(text []byte, at int) int {
	for text[at]-'0' < 10 {
		at++
	}
	return at
}

// literal reads a number, true, false or null; or NaN or an infinity, which Python and Spark write.
func (s *scanner) literal() bool {
	text, start := s.text, s.pos
	if text[start] == '-' {
		start++
	}
	end := digitsEnd(text, start)
	if end == start {
		for _, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
			if rest := text[s.pos:]; rest[0] == word[0] && len(rest) > len(word) && string(rest[:len(word)]) == word {
				s.pos += len(word)
				return true
			}
		}
		return s.expected("a value")
	}
	ok := end == start+1 || text[start] != '0'
	if text[end] == '.' {
		start, end = end+1, digitsEnd(text, end+1)
		ok = ok && end > start
	}
	if text[end]|0x20 == 'e' {
		if start = end + 1; text[start] == '+' || text[start] == '-' {
			start++
		}
		end = digitsEnd(text, start)
		ok = ok && end > start
	}
	if !ok {
		return s.expected("a number")
	}
	s.pos = end
	return true
}

// open reads the bracket at pos, and reports whether anything stands before the closing one.
func (s *scanner) open(closing byte) bool {
	if s.pos++; s.peek() == closing {
		s.pos++
		return false
	}
	return true
}

// next reads what follows an element or a member.
func (s *scanner) next(closing byte) (more, ok bool) {
	c := s.peek()
	if c != ',' && c != closing {
		return false, s.expected("a comma or " + string(closing))
	}
	s.pos++
	return c == ',', true
}

// key reads a member's name and the colon after it.
func (s *scanner) key() (textfile.Span, bool) {
	if s.peek() != '"' {
		return textfile.Null(), s.expected("a key in quotes")
	}
	name, ok := s.str()
	if !ok {
		return name, false
	}
	if s.peek() != ':' {
		return name, s.expected("a colon")
	}
	s.pos++
	return name, true
}

// skipKey reads a key that is spelled exactly as given, with its quotes and its colon.
func (s *scanner) skipKey(spelled string) bool {
	end := s.pos + len(spelled)
	if spelled == "" || end >= len(s.text) || string(s.text[s.pos:end]) != spelled {
		return false
	}
	s.pos = end
	return true
}

// skip reads any value.
func (s *scanner) skip(depth int) bool {
	c := s.peek()
	if c == '"' {
		_, ok := s.str()
		return ok
	}
	if c != '{' && c != '[' {
		return s.literal()
	}
	if depth >= maxDepth {
		return s.fail(fmt.Sprintf("values nest deeper than the limit of %d", maxDepth))
	}
	ok, closing := true, c+2
	for more := s.open(closing); more; more, ok = s.next(closing) {
		if c == '{' {
			_, ok = s.key()
		}
		if !ok || !s.skip(depth+1) {
			return false
		}
	}
	return ok
}

// maxTypeDepth leaves room for a type's own row and leaves.
const maxTypeDepth = vec.MaxNesting - 2
