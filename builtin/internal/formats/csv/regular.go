package csv

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/weft/weft/builtin/internal/formats/textfile"
)

// maxRegularBytes bounds the memory for the places of all of a chunk's fields.
const maxRegularBytes = 2 * textfile.DefaultChunkBytes

// regular is a chunk that was split all at once, since its quotes are regular and its rows of the right width. Its
// fields keep their quotes until their column is asked for.
type regular struct {
	blocks          []marks
	fields, records []textfile.Span // of the whole chunk
	read            int
	quoted, doubled bool
	finished        []bool // for each column of the batch
}

// canCountQuotes reports whether single bytes say all about the text's fields.
func (d *dialect) canCountQuotes(text []byte) bool {
	return len(d.delimiter) == 1 && (d.escape == none || bytes.IndexByte(text, byte(d.escape)) < 0)
}

// split reports whether the text is regular. Otherwise the tokenizer must go through it.
func (r *regular) split(d *dialect, text []byte, width int) bool {
	if len(text) > maxRegularBytes || !d.canCountQuotes(text) {
		return false
	}
	var q quoting
	if r.blocks = d.mark(r.blocks, text); d.quote != none {
		q.hide(r.blocks)
	}
	fields, rows := dropBlankLines(r.blocks)
	if q.irregular|q.inside != 0 || fields != rows*width {
		return false
	}
	r.fields = slices.Grow(r.fields[:0], fields+spareFields)[:fields+spareFields]
	r.records = slices.Grow(r.records[:0], rows)[:rows]
	r.finished = slices.Grow(r.finished[:0], width)[:width]
	r.read, r.quoted, r.doubled = 0, q.seen != 0, q.doubled != 0
	splitFields(r.fields, r.blocks)
	return r.findRecords(text, width, d.delimiter[0])
}

// dropBlankLines removes the stops of line ends that follow one, as in CRLF, and counts what is left.
func dropBlankLines(blocks []marks) (fields, rows int) {
	carry := uint64(1)
	for i := range blocks {
		m := &blocks[i]
		blank := m.lineEnds & (m.lineEnds<<1 | carry)
		carry, m.stops = m.lineEnds>>63, m.stops&^blank
		fields, rows = fields+bits.OnesCount64(m.stops), rows+bits.OnesCount64(m.lineEnds&^blank)
	}
	return fields, rows
}

func (r *regular) findRecords(text []byte, width int, delimiter byte) bool {
	start, fields := 0, r.fields
	for row := range r.records {
		for text[start] == '\n' || text[start] == '\r' {
			start++
			fields[row*width] = spanOrNull(start, endOf(fields[row*width]))
		}
		end := endOf(fields[row*width+width-1])
		if text[end] == delimiter {
			return false
		}
		r.records[row], start = span(start, end+1), end+1
	}
	return true
}

// finish turns the fields of one column of the batch into values.
func (g *grid) finish(field int) {
	if g.whole.finished[field] || (!g.whole.quoted && g.null == "") {
		return
	}
	g.whole.finished[field] = true
	text, fields := g.text, g.fields
	for at := field; at < len(fields); at += g.width {
		switch f := &fields[at]; {
		case f.IsNull():
		case int(text[f.Start]) == g.quote:
			f.Start, f.End = f.Start+1, f.End-1
			if g.whole.doubled && bytes.IndexByte(f.Of(text), byte(g.quote)) >= 0 {
				*f = g.unescape(int(f.Start), int(f.End))
			}
		case string(f.Of(text)) == g.null:
			*f = textfile.Null()
		}
	}
}

// lastRegularEnd is lastRecordEnd for whole lines, if their quotes are regular.
func (d *dialect) lastRegularEnd(text []byte) (end int, ok bool) {
	if !d.canCountQuotes(text) {
		return 0, false
	}
	const tileBlocks = 128
	var tile [tileBlocks + 1]marks
	var q quoting
	for at := 0; at < len(text) && q.irregular == 0; at += 64 * tileBlocks {
		blocks := d.mark(tile[:], text[at:min(at+64*tileBlocks, len(text))])
		blocks = blocks[:min(len(blocks), tileBlocks)]
		q.hide(blocks)
		for i, m := range slices.Backward(blocks) {
			if m.lineEnds != 0 {
				end = at + i<<6 + bits.Len64(m.lineEnds)
				break
			}
		}
	}
	return end, q.irregular == 0
}
