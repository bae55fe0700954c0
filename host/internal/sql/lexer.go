package sql

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a name
	quotedToken           // a name in backticks
	numberToken
	stringToken
	symbolToken
	badToken // text says what is wrong
)

// token is the bytes start to end of the text. The text of a string or a quoted name is its value.
type token struct {
	kind       tokenKind
	text       string
	start, end int
}

// is reports whether t is the symbol, or the keyword in any letter case.
func (t token) is(text string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && len(t.text) == len(text) && strings.EqualFold(t.text, text)
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

// longSymbols has each symbol before those that it starts with.
var longSymbols = [...]string{"<=>", ">>>", "<=", ">=", "<>", "!=", "==", "!<", "!>", "<<", ">>", "||", "&&", "::", "->", "=>"}

// scan returns the first token at or after a position.
func scan(text string, at int) token {
	at, closed := skipBlanks(text, at)
	rest := text[at:]
	switch {
	case !closed:
		return token{badToken, "the comment is not closed", at, at + 2}
	case rest == "":
		return token{endToken, "", at, at}
	case rest[0] == '`':
		return scanQuoted(text, at)
	case isQuote(rest[0]):
		return scanString(text, at)
	case len(rest) > 1 && rest[0]|0x20 == 'r' && isQuote(rest[1]):
		value, _, closed := strings.Cut(rest[2:], rest[1:2])
		if !closed {
			return token{badToken, "the string is not closed", at, len(text)}
		}
		return token{stringToken, value, at, at + len(value) + 3}
	}
	if n := numberLength(rest); n > 0 {
		return token{numberToken, rest[:n], at, at + n}
	}
	if n := wordLength(rest); n > 0 {
		return token{wordToken, rest[:n], at, at + n}
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(rest, symbol) {
			return token{symbolToken, symbol, at, at + len(symbol)}
		}
	}
	r, size := utf8.DecodeRuneInString(rest)
	if !strings.ContainsRune("+-*/%&|^~!<>=()[],.:?;", r) {
		return token{badToken, fmt.Sprintf("unexpected character %q", r), at, at + size}
	}
	return token{symbolToken, rest[:1], at, at + 1}
}

// skipBlanks passes spaces and comments. It stops at a comment that is not closed.
func skipBlanks(text string, at int) (next int, closed bool) {
	for {
		rest := strings.TrimLeftFunc(text[at:], unicode.IsSpace)
		at = len(text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			length := strings.IndexAny(rest, "\r\n")
			if length < 0 {
				return len(text), true
			}
			at += length
		case strings.HasPrefix(rest, "/*"):
			length := commentLength(rest)
			if length < 0 {
				return at, false
			}
			at += length
		default:
			return at, true
		}
	}
}

// commentLength measures a bracketed comment, which may hold others.
func commentLength(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func digitsLength(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }

func wordLength(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
	}))
}

// numberLength measures a number with its suffix. It gives 0 for a name that starts with digits, such as 1st.
func numberLength(text string) int {
	n := digitsLength(text)
	point := strings.HasPrefix(text[n:], ".") && n+digitsLength(text[n+1:]) > 0
	if point {
		n += 1 + digitsLength(text[n+1:])
	}
	if n == 0 {
		return 0
	}
	if n+1 < len(text) && text[n]|0x20 == 'e' {
		digits := n + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if length := digitsLength(text[digits:]); length > 0 {
			n = digits + length
		}
	}
	suffix := text[n : n+wordLength(text[n:])]
	switch strings.ToLower(suffix) {
	case "", "y", "s", "l", "f", "d", "bd":
	default:
		if !point {
			return 0
		}
	}
	return n + len(suffix)
}

func scanQuoted(text string, start int) token {
	for at := start + 1; at < len(text); at++ {
		if strings.HasPrefix(text[at:], "``") {
			at++
		} else if text[at] == '`' {
			return token{quotedToken, strings.ReplaceAll(text[start+1:at], "``", "`"), start, at + 1}
		}
	}
	return token{badToken, "the backtick is not closed", start, len(text)}
}

func scanString(text string, start int) token {
	var value []byte
	quote := text[start]
	for at := start + 1; at < len(text); {
		switch c, more := text[at], at+1 < len(text); {
		case c == '\\' && more:
			part, length := unescape(text[at:])
			value, at = append(value, part...), at+length
		case c != quote:
			value, at = append(value, c), at+1
		case more && text[at+1] == quote:
			value, at = append(value, c), at+2
		default:
			return token{stringToken, string(value), start, at + 1}
		}
	}
	return token{badToken, "the string is not closed", start, len(text)}
}

// unescape reads the escape that text starts with.
func unescape(text string) (value string, length int) {
	if r, ok := escapedCode(text, `\u`, 4, 16); ok {
		if low, ok := escapedCode(text[6:], `\u`, 4, 16); ok && utf16.DecodeRune(r, low) != unicode.ReplacementChar {
			return string(utf16.DecodeRune(r, low)), 12
		}
		if utf16.IsSurrogate(r) {
			r = '?'
		}
		return string(r), 6
	}
	if r, ok := escapedCode(text, `\U`, 8, 16); ok {
		return string(r), 10
	}
	if r, ok := escapedCode(text, `\`, 3, 8); ok && r < utf8.RuneSelf {
		return string(r), 4
	}
	if i := strings.IndexByte("0bnrtZ", text[1]); i >= 0 {
		return "\x00\b\n\r\t\x1a"[i : i+1], 2
	}
	if text[1] == '%' || text[1] == '_' { // these keep the backslash, for LIKE
		return text[:2], 2
	}
	return text[1:2], 2
}

func escapedCode(text, prefix string, digits, base int) (rune, bool) {
	text, ok := strings.CutPrefix(text, prefix)
	if !ok || len(text) < digits {
		return 0, false
	}
	code, err := strconv.ParseUint(text[:digits], base, 31)
	return rune(code), err == nil
}
