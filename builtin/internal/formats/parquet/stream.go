package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/formats/parquet/internal/runs"
	"github.com/weft/weft/host/store"
)

// pageStream reads the pages of a column chunk in order.
type pageStream struct {
	in     store.File
	node   *node
	codec  meta.CompressionCodec
	shared *workspace
	pageBuffers

	unread      []byte
	offset, end int64 // of the first byte past unread, and of the chunk's end
	valuesLeft  int64 // after page

	dictionary *values
	page       page
	long       *longPage
}

// pageBuffers is the memory that a column keeps from page to page, and from chunk to chunk.
type pageBuffers struct{ buffer, unpacked, repLevels, defLevels, decoded []byte }

// workspace is the memory that the columns of one goroutine use in turn.
type workspace struct {
	unpack                 decompressor
	text                   []byte
	indexes, ranks, places []int32
}

func (s *pageStream) start(chunk *columnChunk) error {
	m := &chunk.Meta
	s.codec, s.valuesLeft, s.offset = m.Codec, m.Values, m.DataOffset
	if m.DictionaryOffset > 0 && (m.DictionaryOffset < m.DataOffset || m.DataOffset == 0) {
		s.offset = m.DictionaryOffset
	}
	s.end = s.offset + m.CompressedSize
	switch {
	case chunk.Crypto.Value != nil:
		return errors.New("it is encrypted")
	case chunk.Path != "":
		return errors.New("its data is in another file, as in a summary file")
	case m.Codec == meta.LZO:
		return errors.New("LZO compression is not supported")
	case m.Codec < meta.Uncompressed || m.Codec > meta.Lz4Raw:
		return fmt.Errorf("its compression codec %d is unknown", m.Codec)
	case s.offset < int64(len(magic)) || s.offset > s.in.Size() || m.Type != s.node.leaf.physical:
		return errBadThrift
	}
	return nil
}

// fill makes at least size bytes unread. It may pass the chunk's end, which early writers misstate.
func (s *pageStream) fill(size int) error {
	const readAhead = 64 << 10
	missing := int64(size - len(s.unread))
	if missing <= 0 {
		return nil
	}
	left := s.in.Size() - s.offset
	if missing > left {
		return errCutShort
	}
	count := min(missing+max(0, min(readAhead, s.end-s.offset-missing)), left)
	kept := len(s.unread)
	s.buffer = resize(s.buffer, kept+int(count))
	copy(s.buffer, s.unread)
	s.unread = s.buffer
	s.offset += count
	return readAt(s.in, s.buffer[kept:], s.offset-count)
}

func (s *pageStream) readHeader() (header pageHeader, err error) {
	const longestHeader = 64 << 20
	size, err := decodeThrift(s.unread, &header)
	for errors.Is(err, errCutShort) && s.offset < s.in.Size() && len(s.unread) < longestHeader {
		if err := s.fill(len(s.unread) + int(min(int64(len(s.unread)+1), s.in.Size()-s.offset))); err != nil {
			return header, err
		}
		size, err = decodeThrift(s.unread, &header)
	}
	if err != nil || header.CompressedSize < 0 || header.UncompressedSize < 0 {
		return header, errors.New("a page header is damaged")
	}
	if max(header.CompressedSize, header.UncompressedSize) > maxPageBytes {
		return header, fmt.Errorf("a page is larger than the limit of %d bytes", maxPageBytes)
	}
	s.unread = s.unread[size:]
	return header, nil
}

var errChecksum = errors.New("a page does not match its checksum")

func (s *pageStream) readBody(header *pageHeader) (body []byte, err error) {
	if err := s.fill(int(header.CompressedSize)); err != nil {
		return nil, err
	}
	body, s.unread = s.unread[:header.CompressedSize], s.unread[header.CompressedSize:]
	if header.Checksum.Valid && uint32(header.Checksum.V) != crc32.ChecksumIEEE(body) {
		return nil, errChecksum
	}
	return body, nil
}

// nextPage reads a page, which may have no levels. One of at most skip levels is passed unread, and they are counted.
func (s *pageStream) nextPage(skip int64) (skipped int64, err error) {
	if s.page = (page{}); s.long != nil {
		return 0, s.nextPiece()
	}
	header, err := s.readHeader()
	if err != nil {
		return 0, err
	}
	if levels := header.levels(); levels > 0 && levels <= min(skip, s.valuesLeft) {
		held := min(int(header.CompressedSize), len(s.unread))
		s.unread, s.offset, s.valuesLeft = s.unread[held:], s.offset+int64(int(header.CompressedSize)-held), s.valuesLeft-levels
		return levels, nil
	}
	if s.isLong(&header) {
		return 0, s.startLong(&header)
	}
	body, err := s.readBody(&header)
	switch {
	case err != nil || header.Type == meta.IndexPage:
	case header.Type == meta.DictionaryPage && header.Dictionary.Valid && s.dictionary == nil:
		err = s.dictionaryPage(&header, body)
	case header.Type == meta.DataPage && header.V1.Valid:
		err = s.v1Page(&header, body)
	case header.Type == meta.DataPageV2 && header.V2.Valid:
		err = s.v2Page(&header, body)
	default:
		err = errors.New("a page is of an unexpected kind")
	}
	return 0, err
}

func (h *pageHeader) levels() int64 {
	switch h.Type {
	case meta.DataPage:
		return int64(h.V1.V.Values)
	case meta.DataPageV2:
		return int64(h.V2.V.NumValues)
	}
	return 0
}

// decompress returns bytes that are good until this column's next page.
func (s *pageStream) decompress(body []byte, size int) ([]byte, error) {
	d := &s.shared.unpack
	d.out = s.unpacked
	body, err := d.decompress(s.codec, body, size)
	s.unpacked, d.out = d.out, nil
	return body, err
}

func (s *pageStream) dictionaryPage(header *pageHeader, body []byte) error {
	body, err := s.decompress(body, int(header.UncompressedSize))
	if err != nil {
		return err
	}
	spare := &s.shared.text
	if len(body) > longPageBytes {
		// Buffers that are kept would stay this large, beside the dictionary itself.
		if spare, s.unpacked = new([]byte), nil; s.node.leaf.width == 0 {
			*spare = make([]byte, len(body))
		}
	}
	s.dictionary, err = readDictionary(s.node.leaf, header.Dictionary.V, body, spare)
	return err
}

func (s *pageStream) v1Page(header *pageHeader, body []byte) error {
	body, err := s.decompress(body, int(header.UncompressedSize))
	if err != nil {
		return err
	}
	h, c := header.V1.V, cursor{data: body}
	if h.Values == 0 {
		return nil
	}
	rep := c.levels(h.RepEncoding, s.node.rep, h.Values)
	def := c.levels(h.DefEncoding, s.node.def, h.Values)
	if c.err != nil {
		return fmt.Errorf("a page is damaged: %w", c.err)
	}
	return s.dataPage(h.Values, h.Encoding, rep, def, c.data)
}

// levels takes the levels of a v1 page, and returns them as runs.
func (c *cursor) levels(encoding meta.Encoding, highest uint8, count int32) (encoded []byte) {
	if highest == 0 {
		return nil
	}
	if encoding != meta.BitPacked {
		return c.prefixed()
	}
	width := bits.Len8(highest)
	packed := c.take((uint64(uint32(count))*uint64(width) + 7) / 8)
	for bit := 0; c.err == nil && bit < int(count)*width; {
		var level byte
		for range width {
			level = level<<1 | packed[bit/8]>>(7-bit%8)&1
			bit++
		}
		encoded = append(encoded, 1<<1, level)
	}
	return encoded
}

func (s *pageStream) v2Page(header *pageHeader, body []byte) error {
	h, c := header.V2.V, cursor{data: body}
	rep, def := c.take(uint64(h.RepetitionLevelsByteLength)), c.take(uint64(h.DefinitionLevelsByteLength))
	size := int(header.UncompressedSize) - len(rep) - len(def)
	if c.err != nil || size < 0 {
		return errors.New("a page header is damaged")
	}
	body = c.data
	if h.IsCompressed.V || !h.IsCompressed.Valid {
		var err error
		if body, err = s.decompress(body, size); err != nil {
			return err
		}
	}
	if h.NumValues == 0 {
		return nil
	}
	return s.dataPage(h.NumValues, h.Encoding, rep, def, body)
}

func (s *pageStream) dataPage(count int32, encoding meta.Encoding, rep, def, body []byte) (err error) {
	if count < 0 || int64(count) > s.valuesLeft {
		return errors.New("a page has more values than its column")
	}
	if count > maxPageValues {
		return fmt.Errorf("a page has more than the limit of %d values", maxPageValues)
	}
	if isDictionary(encoding) && s.dictionary == nil {
		return errors.New("its dictionary is missing")
	}
	s.valuesLeft -= int64(count)
	n, p := s.node, page{levels: int(count)}
	if p.rep, err = decodeLevels(&s.repLevels, rep, n.rep, p.levels); err != nil {
		return err
	}
	present := p.levels
	if n.def > 0 && !runs.NewReader(def, bits.Len8(n.def), p.levels).AllAre(uint32(n.def), p.levels) {
		if p.def, err = decodeLevels(&s.defLevels, def, n.def, p.levels); err != nil {
			return err
		}
		present = countLevel(p.def, n.def)
	}
	s.page = p
	return s.page.setValues(n.leaf, encoding, body, present, &s.decoded)
}
