package csv

import (
	"bytes"
	"math/bits"

	"github.com/weft/weft/builtin/internal/formats/textfile"
)

const (
	unclosedQuote  = "a quote is opened and never closed"
	textAfterQuote = `text follows a closing quote; a quote within quotes is written twice, unless csv.escape or csv.quote says otherwise`
)

// tokenizer finds the fields in whole records. The text ends in a line feed.
type tokenizer struct {
	dialect
	text []byte
	pos  int
	// cells is the text, then the fields that had to be unescaped.
	cells []byte
	marks []marks
}

func (t *tokenizer) reset(text []byte) {
	t.text, t.cells, t.pos, t.marks = text, text, 0, t.mark(t.marks, text)
}

// advance skips blank lines, and reports whether a record follows. With spacesAreBlank, a line of them is one.
func (t *tokenizer) advance(spacesAreBlank bool) bool {
	for at := t.pos; at < len(t.text); at++ {
		switch c := t.text[at]; {
		case c > ' ':
			return true
		case c == '\n' || c == '\r':
			t.pos = at + 1
		case (c != ' ' && c != '\t' && c != ctrlZ) || c == t.delimiter[0] || !spacesAreBlank:
			return true
		}
	}
	return false
}

// ctrlZ ends the files of some old programs.
const ctrlZ = 0x1a

func span(start, end int) textfile.Span { return textfile.Span{Start: int32(start), End: int32(end)} }

// record reads a record into fields, and returns how many it has, which may be more.
func (t *tokenizer) record(fields []textfile.Span) (count int, problem string) {
	text, marks, pos, quote := t.text, t.marks, t.pos, t.quote
	first, width, nullLength := t.delimiter[0], len(t.delimiter), len(t.null)
	block := pos >> 6
	ends := marks[block].stops & (^uint64(0) << (pos & 63))
	for {
		var field textfile.Span
		var end int
		if int(text[pos]) == quote || width > 1 {
			var trouble string
			if field, end, trouble = t.anyField(pos); trouble != "" {
				problem = trouble
			}
			block = (end + width - 1) >> 6
			if text[end] == first {
				ends = marks[block].stops & (^uint64(1) << ((end + width - 1) & 63))
			}
		} else {
			for ends == 0 {
				block++
				ends = marks[block].stops
			}
			end = block<<6 + bits.TrailingZeros64(ends)
			ends &= ends - 1
			if field = span(pos, end); end == pos || (end-pos == nullLength && string(text[pos:end]) == t.null) {
				field = textfile.Null()
			}
		}
		if count < len(fields) {
			fields[count] = field
		}
		count++
		if text[end] != first {
			t.pos = end + 1
			return count, problem
		}
		pos = end + width
	}
}

// fieldEnd returns the place of the next delimiter or line end.
func (t *tokenizer) fieldEnd(at int) int {
	for {
		ends := t.marks[at>>6].stops >> (at & 63)
		if ends == 0 {
			at = (at | 63) + 1
			continue
		}
		at += bits.TrailingZeros64(ends)
		if len(t.delimiter) == 1 || t.text[at] != t.delimiter[0] || bytes.HasPrefix(t.text[at:], []byte(t.delimiter)) {
			return at
		}
		at++
	}
}

func (t *tokenizer) anyField(pos int) (field textfile.Span, end int, problem string) {
	if int(t.text[pos]) != t.quote {
		if end = t.fieldEnd(pos); end == pos || string(t.text[pos:end]) == t.null {
			return textfile.Null(), end, ""
		}
		return span(pos, end), end, ""
	}
	closing, escaped := t.closingQuote(t.text, pos+1)
	if closing < 0 {
		return textfile.Null(), len(t.text) - 1, unclosedQuote
	}
	if end = t.fieldEnd(closing + 1); end > closing+1 && len(bytes.TrimLeft(t.text[closing+1:end], " \t")) > 0 {
		problem = textAfterQuote
	}
	if !escaped {
		return span(pos+1, closing), end, problem
	}
	return t.unescape(pos+1, closing), end, problem
}

// unescape adds the value of text within quotes to the cells.
func (t *tokenizer) unescape(from, to int) textfile.Span {
	start, run := len(t.cells), from
	for i := from; i < to; i++ {
		if c := int(t.text[i]); (c == t.quote || c == t.escape) && t.escapes(t.text, i) {
			t.cells = append(t.cells, t.text[run:i]...)
			i++
			run = i
		}
	}
	t.cells = append(t.cells, t.text[run:to]...)
	return span(start, len(t.cells))
}

// escapes reports whether the byte at i, within quotes, only says that the next stands for itself.
func (d *dialect) escapes(text []byte, i int) bool {
	if i+1 == len(text) {
		return false
	}
	c, next := int(text[i]), int(text[i+1])
	return (c == d.quote && next == d.quote) || (c == d.escape && (next == d.quote || next == d.escape))
}

// closingQuote returns the place of the quote that ends a field, or -1, and whether anything before it is escaped.
func (d *dialect) closingQuote(text []byte, at int) (closing int, escaped bool) {
	for ; at < len(text); at++ {
		if d.escape == none {
			next := bytes.IndexByte(text[at:], byte(d.quote))
			if next < 0 {
				break
			}
			at += next
		}
		if d.escapes(text, at) {
			at, escaped = at+1, true
		} else if int(text[at]) == d.quote {
			return at, escaped
		}
	}
	return -1, false
}

// lastRecordEnd returns the length of the whole records in text. Only a line end outside quotes ends one.
func (d *dialect) lastRecordEnd(text []byte) int {
	text = text[:textfile.LastLineEnd(text)]
	if d.quote == none || bytes.IndexByte(text, byte(d.quote)) < 0 {
		return len(text)
	}
	if end, ok := d.lastRegularEnd(text); ok {
		return end
	}
	if d.eachQuoted(text, nil) {
		return len(text)
	}
	end := 0
	d.eachQuoted(text, func(outside, opening int) {
		if lines := textfile.LastLineEnd(text[outside : opening+1]); lines > 0 {
			end = outside + lines
		}
	})
	return end
}

// eachQuoted goes from quote to quote, and reports whether text ends outside them. For each quoted field, visit, which
// may be nil, gets where the one before it ended and where it opens.
func (d *dialect) eachQuoted(text []byte, visit func(outside, opening int)) bool {
	last := d.delimiter[len(d.delimiter)-1]
	for at, outside := 0, 0; ; at++ {
		next := bytes.IndexByte(text[at:], byte(d.quote))
		if next < 0 {
			return true
		}
		if at += next; at > 0 && text[at-1] != '\n' && text[at-1] != '\r' &&
			(text[at-1] != last || (len(d.delimiter) > 1 && !bytes.HasSuffix(text[:at], []byte(d.delimiter)))) {
			continue // a quote within a field is an ordinary character
		}
		if visit != nil {
			visit(outside, at)
		}
		if at, _ = d.closingQuote(text, at+1); at < 0 {
			return false
		}
		outside = at
	}
}
