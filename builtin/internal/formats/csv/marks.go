package csv

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/weft/weft/builtin/internal/formats/textfile"
)

// marks has a bit for each of 64 bytes of text. Stops are the delimiter's first byte and the line ends.
type marks struct{ stops, lineEnds, quotes uint64 }

// mark returns the marks of text, and of at least one byte after it, in the memory of into.
func (d *dialect) mark(into []marks, text []byte) []marks {
	whole := len(text) / 64
	into = slices.Grow(into[:0], whole+1)[:whole+1]
	markBlocks(into[:whole], text[:whole*64], d.delimiter[0], byte(d.quote))
	var last [64]byte
	used := uint64(1)<<copy(last[:], text[whole*64:]) - 1
	markBlocks(into[whole:], last[:], d.delimiter[0], byte(d.quote))
	into[whole].stops &= used
	into[whole].quotes &= used
	return into
}

func markBlocksPortable(into []marks, text []byte, delimiter, quote byte) {
	for i := range into {
		var m marks
		for at := 0; at < 64; at += 8 {
			word := binary.LittleEndian.Uint64(text[i*64+at:])
			lineEnds := equalBytes(word, '\n') | equalBytes(word, '\r')
			m.stops |= gather(lineEnds|equalBytes(word, delimiter)) << at
			m.lineEnds |= gather(lineEnds) << at
			m.quotes |= gather(equalBytes(word, quote)) << at
		}
		into[i] = m
	}
}

// equalBytes sets the high bit of each byte that is c.
func equalBytes(word uint64, c byte) uint64 {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	word ^= ones * uint64(c)
	return ^(word&lows + lows | word | lows)
}

// gather packs the high bits of a word's bytes.
func gather(highs uint64) uint64 { return highs >> 7 * 0x0102040810204080 >> 56 }

// quoting follows quotes from block to block by counting them, which is right if they are regular: each opens a field,
// ends one, or is doubled. The zero quoting stands at the start of a record.
type quoting struct {
	inside, midField, closed uint64 // what the last block leaves to the next
	irregular, doubled, seen uint64
}

// hide removes the stops within quotes.
func (q *quoting) hide(blocks []marks) {
	for i := range blocks {
		m := &blocks[i]
		if m.quotes|q.inside|q.closed != 0 {
			inside := textfile.Within(m.quotes) ^ q.inside
			opening, closing := m.quotes&inside, m.quotes&^inside
			afterClosing, midField := closing<<1|q.closed, ^m.stops<<1|q.midField
			q.irregular |= opening&midField&^afterClosing | afterClosing&^(m.stops|m.quotes)
			q.doubled |= opening & afterClosing
			q.inside, q.closed, q.seen = -(inside >> 63), closing>>63, 1
			m.stops, m.lineEnds = m.stops&^inside, m.lineEnds&^inside
		}
		q.midField = ^m.stops >> 63
	}
}

// spareFields is how many spans past the last field splitFields may write.
const spareFields = 9

// splitFieldsPortable sets a span for the text before each stop. An empty one is NULL, with its place inverted.
func splitFieldsPortable(fields []textfile.Span, blocks []marks) {
	start, count := 0, 0
	for i := range blocks {
		for stops := blocks[i].stops; stops != 0; stops &= stops - 1 {
			end := i<<6 + bits.TrailingZeros64(stops)
			fields[count] = spanOrNull(start, end)
			start, count = end+1, count+1
		}
	}
}

func spanOrNull(start, end int) textfile.Span {
	if start == end {
		return span(^start, ^end)
	}
	return span(start, end)
}

// endOf returns where a field of splitFields ends, NULL or not.
func endOf(field textfile.Span) int { return int(field.End ^ field.End>>31) }
