package parquet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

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
	dictionary dictionary
	// out is the row group so far. Offsets in its metadata count from here.
	out []byte

	// The page being gathered.
	rep, def, plain []byte
	codes           []int32
	page, runs      []byte
}

// encodeColumn appends a column chunk to out, and returns its metadata and its bloom filter.
func (e *groupEncoder) encodeColumn(l *outputLeaf, batches []vec.Batch) (m meta.ColumnMetaData, filter []byte, err error) {
	var pieces []piece
	for _, batch := range batches {
		if pieces, err = shred(pieces, l, batch.Columns[l.steps[0].child]); err != nil {
			return m, nil, err
		}
	}
	m = meta.ColumnMetaData{Type: l.physical, PathInSchema: l.path, Codec: e.codec, Encoding: []meta.Encoding{meta.Plain, meta.RLE}}
	indexed := l.physical != meta.Boolean && e.dictionary.encode(pieces, l.width)
	distinct := []values{e.dictionary.values}
	if !indexed {
		distinct = distinct[:0]
		for i := range pieces {
			distinct = append(distinct, *pieces[i].physical(l.width))
		}
	}
	for i := 0; l.t.Kind == vec.String && i < len(distinct); i++ {
		if err := checkText(distinct[i].strings()); err != nil {
			return m, nil, fmt.Errorf("%w; cast the column to binary to keep its bytes", err)
		}
	}
	if err := e.encodePages(l, pieces, indexed, &m); err != nil {
		return m, nil, err
	}
	m.Statistics.MinValue, m.Statistics.MaxValue = findBounds(l, distinct)
	// DuckDB looks up a binary value by its printed form, so a filter would make it lose rows.
	if l.bloom && l.physical != meta.Boolean && l.t.Kind != vec.Binary {
		filter, err = encodeBloom(distinct)
	}
	return m, filter, err
}

func (e *groupEncoder) encodePages(l *outputLeaf, pieces []piece, indexed bool, m *meta.ColumnMetaData) error {
	if indexed {
		m.DictionaryPageOffset, m.Encoding = int64(len(e.out)), append(m.Encoding, meta.RLEDictionary)
		header := meta.DictionaryPageHeader{NumValues: int32(e.dictionary.count), Encoding: meta.Plain}
		e.page = appendPlain(e.page[:0], &e.dictionary.values)
		if err := e.appendPage(pageHeader{Type: meta.DictionaryPage, Dictionary: thrift.New(header)}, m); err != nil {
			return err
		}
	}
	m.DataPageOffset = int64(len(e.out))
	for i := range pieces {
		p := &pieces[i]
		e.rep, e.def = append(e.rep, p.rep...), p.appendDef(e.def)
		if indexed {
			e.codes = append(e.codes, p.codes...)
		} else {
			e.plain = appendPlain(e.plain, p.values)
		}
		if len(e.plain) >= pageBytes || len(e.def) >= pageLevels || i == len(pieces)-1 {
			if err := e.flushPage(l, indexed, m); err != nil {
				return err
			}
		}
	}
	return nil
}

func appendPlain(out []byte, v *values) []byte {
	if v.width > 0 {
		return append(out, v.data...)
	}
	// Short values move as one word, which is cheaper than a call to copy; the slack takes the overrun.
	const word = 32
	count := v.len()
	out, free := extend(out, v.offsets[count]-v.offsets[0]+4*count+word)
	for i, end := range v.offsets[1:] {
		start := v.offsets[i]
		binary.LittleEndian.PutUint32(free, uint32(end-start))
		if end-start <= word && start+word <= len(v.data) {
			*(*[word]byte)(free[4:]) = [word]byte(v.data[start:])
		} else {
			copy(free[4:], v.data[start:end])
		}
		free = free[4+end-start:]
	}
	return out[:len(out)-word]
}

func (e *groupEncoder) flushPage(l *outputLeaf, indexed bool, m *meta.ColumnMetaData) (err error) {
	if len(e.def) > maxPageValues {
		return fmt.Errorf("a page would have more than the limit of %d values", maxPageValues)
	}
	e.page = e.page[:0]
	if err := e.appendLevels(e.rep, l.rep); err != nil {
		return err
	}
	if err := e.appendLevels(e.def, l.def); err != nil {
		return err
	}
	header := dataPageHeader{int32(len(e.def)), meta.Plain, meta.RLE, meta.RLE}
	switch {
	case indexed:
		header.Encoding = meta.RLEDictionary
		width := max(1, bits.Len(uint(e.dictionary.count-1)))
		if e.runs, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.runs, e.codes); err != nil {
			return err
		}
		e.page = append(append(e.page, byte(width)), e.runs...)
	case l.physical == meta.Boolean:
		e.page = append(e.page, cast[byte](packBits(e.plain))[:(len(e.plain)+7)/8]...)
	default:
		e.page = append(e.page, e.plain...)
	}
	m.NumValues += int64(len(e.def))
	m.Statistics.NullCount += int64(len(e.def) - countLevel(e.def, l.def))
	e.rep, e.def, e.plain, e.codes = e.rep[:0], e.def[:0], e.plain[:0], e.codes[:0]
	return e.appendPage(pageHeader{Type: meta.DataPage, V1: thrift.New(header)}, m)
}

func (e *groupEncoder) appendLevels(levels []byte, highest uint8) (err error) {
	if highest > 0 {
		e.runs, err = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(e.runs, levels)
		e.page = append(binary.LittleEndian.AppendUint32(e.page, uint32(len(e.runs))), e.runs...)
	}
	return err
}

func (e *groupEncoder) appendPage(header pageHeader, m *meta.ColumnMetaData) error {
	if len(e.page) > maxPageBytes {
		return fmt.Errorf("a page would be larger than the limit of %d bytes", maxPageBytes)
	}
	body, err := e.compressor.compress(e.codec, e.page)
	if err != nil {
		return err
	}
	header.UncompressedSize, header.CompressedSize = int32(len(e.page)), int32(len(body))
	header.Checksum = thrift.New(int32(crc32.ChecksumIEEE(body)))
	head, err := encodeThrift(&header)
	e.out = append(append(e.out, head...), body...)
	m.TotalUncompressedSize += int64(len(head) + len(e.page))
	m.TotalCompressedSize += int64(len(head) + len(body))
	return err
}
