package json

import (
	"math/bits"

	"github.com/weft/weft/builtin/internal/formats/textfile"
)

// marks has a bit for each of 64 bytes of text.
type marks struct{ quotes, backslashes, lineFeeds, brackets uint64 }

// nesting follows strings and brackets. A line feed ends a string, so that one broken row leaves the others whole.
type nesting struct {
	depth, end        int
	inString, escaped bool
}

// lastValueEnd returns the length of the whole objects in text. An array's closing bracket stays for the last chunk.
func lastValueEnd(text []byte) int {
	var n nesting
	var tile [64]marks
	at := 0
	for n.depth >= 0 {
		blocks := markBlocks(tile[:], text[at:])
		if len(blocks) == 0 {
			break
		}
		for i := range blocks {
			n.followBlock(text, at, &blocks[i])
			at += 64
		}
	}
	n.follow(text, at, len(text))
	return n.end
}

func (n *nesting) followBlock(text []byte, at int, m *marks) {
	inside := textfile.Within(m.quotes)
	if n.inString {
		inside = ^inside
	}
	// Counting quotes is right unless one may be escaped.
	if n.escaped || m.backslashes>>63|m.backslashes<<1&m.quotes|m.lineFeeds&inside != 0 {
		n.follow(text, at, at+64)
		return
	}
	for brackets := m.brackets &^ inside; brackets != 0 && n.depth >= 0; brackets &= brackets - 1 {
		n.bracket(text, at+bits.TrailingZeros64(brackets))
	}
	n.inString = inside>>63 != 0
}

func (n *nesting) follow(text []byte, from, to int) {
	for i := from; i < to && n.depth >= 0; i++ {
		switch c := text[i]; {
		case n.escaped:
			n.escaped = false
		case n.inString:
			n.inString, n.escaped = c != '"' && c != '\n', c == '\\'
		case c == '"':
			n.inString = true
		case c|0x20 == '{' || c|0x20 == '}':
			n.bracket(text, i)
		}
	}
}

func (n *nesting) bracket(text []byte, at int) {
	if text[at]|0x20 == '{' {
		n.depth++
	} else if n.depth--; n.depth == 0 {
		n.end = at + 1
	}
}
