package parquet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/formats/parquet/internal/pack"
	"github.com/weft/weft/host/vec"
)

// A page ends with the piece that takes it past either of these.
const (
	pageBytes  = 256 << 10
	pageLevels = 32 << 10
)

// groupEncoder encodes a row group. Its memory serves one after another.
type groupEncoder struct {
	codec      meta.CompressionCodec
	compressor compressor
	snappy     pack.Snappy
	dictionary pack.Dictionary
	// out is the row group so far. Offsets in its metadata count from here.
	out []byte

	chunk leafChunk
	// The parts of the page being made.
	head, body []byte
	levels     []uint16
	valid      vec.Bitmap
}

var errTextToWrite = fmt.Errorf("%w; cast the column to binary to keep its bytes", errNotText)

// encodeColumn appends a column chunk to out, and returns its metadata and its bloom filter.
func (e *groupEncoder) encodeColumn(l *outputLeaf, batches []vec.Batch) (m meta.ColumnMetaData, filter []byte, err error) {
	c := &e.chunk
	if err := c.load(l, batches); err != nil {
		return m, nil, err
	}
	m = meta.ColumnMetaData{Type: l.physical, PathInSchema: l.path, Codec: e.codec, Encoding: []meta.Encoding{meta.Plain, meta.RLE}}
	indexed := c.index(&e.dictionary)
	if e.snappy.Reset(); indexed {
		if err := e.appendDictionary(&m); err != nil {
			return m, nil, err
		}
	}
	if err := e.appendDataPages(indexed, &m); err != nil {
		return m, nil, err
	}
	m.Statistics.NullCount = m.NumValues - int64(c.count)
	m.Statistics.MinValue, m.Statistics.MaxValue = c.bounds()
	// DuckDB looks up a binary value by its printed form, so a filter would make it lose rows.
	if l.bloom && l.physical != meta.Boolean && l.t.Kind != vec.Binary {
		filter, err = encodeBloom(e.distinct(indexed))
	}
	return m, filter, err
}

// distinct returns runs that hold each of the chunk's values at least once.
func (e *groupEncoder) distinct(indexed bool) (runs []values) {
	if indexed {
		return []values{{data: e.dictionary.Values.Data, offsets: e.dictionary.Values.Offsets}}
	}
	for _, p := range e.chunk.pieces {
		runs = append(runs, physicalValues(p.column, e.chunk.leaf.width))
	}
	return runs
}

func (e *groupEncoder) appendDictionary(m *meta.ColumnMetaData) error {
	m.DictionaryPageOffset, m.Encoding = int64(len(e.out)), append(m.Encoding, meta.RLEDictionary)
	d, c := &e.dictionary, &e.chunk
	body, width := d.Values.Data, c.leaf.width
	if width == 0 {
		e.body = e.body[:0]
		if err := e.appendStrings(&d.Values, c.firstRows(d.Len())); err != nil {
			return err
		}
		body, width = e.body, pack.Strings
	}
	e.head = e.head[:0]
	header := meta.DictionaryPageHeader{NumValues: int32(d.Len()), Encoding: meta.Plain}
	return e.appendPage(pageHeader{Type: meta.DictionaryPage, Dictionary: thrift.New(header)}, body, width, m)
}

// appendStrings adds plain values to the body and to the chunk's bounds.
func (e *groupEncoder) appendStrings(s *vec.Strings, rows []int32) error {
	start := len(e.body)
	e.body = pack.AppendStrings(e.body, s, rows)
	e.chunk.texts.Add(s, rows)
	if e.chunk.leaf.t.Kind != vec.String || isASCII(e.body[start:]) {
		return nil
	}
	for _, row := range rows {
		if !utf8.Valid(s.Bytes(int(row))) {
			return errTextToWrite
		}
	}
	return nil
}

func (e *groupEncoder) appendDataPages(indexed bool, m *meta.ColumnMetaData) error {
	c, width := &e.chunk, e.chunk.leaf.width
	m.DataPageOffset = int64(len(e.out))
	for first, from := 0, 0; first < len(c.pieces); {
		last, to, levels := first, from, 0
		for e.body = e.body[:0]; last < len(c.pieces) && levels < pageLevels && len(e.body) < pageBytes; last++ {
			p := &c.pieces[last]
			if to, levels = to+len(p.rows), levels+p.levels(); width == 0 && !indexed {
				if err := e.appendStrings(p.base.Strings(), p.rows); err != nil {
					return err
				}
			}
		}
		if levels > maxPageValues {
			return fmt.Errorf("a page would have more than the limit of %d values", maxPageValues)
		}
		e.encodeLevels(c.pieces[first:last], levels, to-from)
		header := dataPageHeader{int32(levels), meta.Plain, meta.RLE, meta.RLE}
		body, plain := e.body, 0
		switch {
		case indexed:
			codeBits := max(1, bits.Len(uint(e.dictionary.Len()-1)))
			e.body = pack.AppendRuns(append(e.body, byte(codeBits)), e.dictionary.Codes[from:to], codeBits)
			header.Encoding, body = meta.RLEDictionary, e.body
		case c.leaf.physical == meta.Boolean:
			body = cast[byte](packBits(c.fixed[from:to]))[:(to-from+7)/8]
		case width > 0:
			body, plain = c.fixed[from*width:to*width], width
		default:
			plain = pack.Strings
		}
		m.NumValues += int64(levels)
		if err := e.appendPage(pageHeader{Type: meta.DataPage, V1: thrift.New(header)}, body, plain, m); err != nil {
			return err
		}
		first, from = last, to
	}
	return nil
}

// encodeLevels makes the head of a page that has so many levels and values.
func (e *groupEncoder) encodeLevels(pieces []piece, levels, count int) {
	l := e.chunk.leaf
	e.head = e.head[:0]
	if l.rep > 0 {
		e.appendLevels(pieces, l.rep, func(p *piece) []byte { return p.rep })
	}
	start := len(e.head)
	switch {
	case l.def == 0:
	case count == levels:
		e.head = pack.AppendRun(append(e.head, 0, 0, 0, 0), uint16(l.def), bits.Len8(l.def), levels)
		e.endLevels(start)
	case len(l.steps) > 1:
		e.appendLevels(pieces, l.def, func(p *piece) []byte { return p.def })
	default:
		e.valid = joinValid(e.valid, pieces, levels)
		e.head = pack.AppendBits(append(e.head, 0, 0, 0, 0), cast[byte](e.valid), levels)
		e.endLevels(start)
	}
}

func (e *groupEncoder) appendLevels(pieces []piece, highest uint8, of func(*piece) []byte) {
	e.levels = e.levels[:0]
	for i := range pieces {
		for _, level := range of(&pieces[i]) {
			e.levels = append(e.levels, uint16(level))
		}
	}
	start := len(e.head)
	e.head = pack.AppendRuns(append(e.head, 0, 0, 0, 0), e.levels, bits.Len8(highest))
	e.endLevels(start)
}

// endLevels fills in the length that the levels start with.
func (e *groupEncoder) endLevels(start int) {
	binary.LittleEndian.PutUint32(e.head[start:], uint32(len(e.head)-start-4))
}

// joinValid returns the bitmaps of top-level pieces end to end, in the memory of into.
func joinValid(into vec.Bitmap, pieces []piece, rows int) vec.Bitmap {
	into = resize(into, rows/64+2)
	clear(into)
	at := 0
	for _, p := range pieces {
		for row, count := 0, p.column.Len(); row < count; row += 64 {
			taken := min(count-row, 64)
			word := ^uint64(0) >> (64 - taken)
			if p.valid != nil {
				word &= p.valid[row>>6]
			}
			into[at>>6] |= word << (at & 63)
			into[at>>6+1] |= word >> (64 - at&63)
			at += taken
		}
	}
	return into
}

// appendPage appends the head and then the body, whose width is as for pack.Snappy.
func (e *groupEncoder) appendPage(header pageHeader, body []byte, width int, m *meta.ColumnMetaData) (err error) {
	size := len(e.head) + len(body)
	if size > maxPageBytes {
		return fmt.Errorf("a page would be larger than the limit of %d bytes", maxPageBytes)
	}
	if e.codec == meta.Snappy {
		body = e.snappy.Compress(e.head, body, width)
	} else {
		e.head = append(e.head, body...)
		if body, err = e.compressor.compress(e.codec, e.head); err != nil {
			return err
		}
	}
	header.UncompressedSize, header.CompressedSize = int32(size), int32(len(body))
	header.Checksum = thrift.New(int32(crc32.ChecksumIEEE(body)))
	head, err := encodeThrift(&header)
	e.out = append(append(pack.Reserve(e.out, len(head)+len(body)), head...), body...)
	m.TotalUncompressedSize += int64(len(head) + size)
	m.TotalCompressedSize += int64(len(head) + len(body))
	return err
}
