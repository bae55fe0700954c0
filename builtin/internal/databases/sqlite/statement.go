package sqlite

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

var errSeveralStatements = errors.New("the query must be one whole SELECT: it holds a second statement, or an open quote or comment")

// checkOneStatement keeps a query from going on with statements of its own, which the driver would run: ATTACH opens any file.
func checkOneStatement(query string) error {
	closers := [][2]string{{"'", "'"}, {`"`, `"`}, {"`", "`"}, {"[", "]"}, {"/*", "*/"}, {"--", "\n"}}
	for rest := query + "\n"; rest != ""; {
		// A parameter's name may hold quotes, so after one nothing can be told from them.
		if rest[0] == ';' || rest[0] == 0 || (strings.IndexByte("$@:#", rest[0]) >= 0 && strings.Contains(rest, ";")) {
			return errSeveralStatements
		}
		next, closed := afterToken(rest), true
		for _, pair := range closers {
			if within, opens := strings.CutPrefix(rest, pair[0]); opens {
				_, next, closed = strings.Cut(within, pair[1])
			}
		}
		if rest = next; !closed {
			return errSeveralStatements
		}
	}
	return nil
}

// afterToken skips a name, in which $ starts no parameter, or else one character. To SQLite a byte order mark is a space.
func afterToken(text string) string {
	isLetter := func(r rune) bool { return r == '_' || r >= utf8.RuneSelf || unicode.IsLetter(r) }
	if first, size := utf8.DecodeRuneInString(text); first == '\ufeff' || !isLetter(first) {
		return text[size:]
	}
	return strings.TrimLeftFunc(text, func(r rune) bool { return isLetter(r) || unicode.IsDigit(r) || r == '$' })
}
