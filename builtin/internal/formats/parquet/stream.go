package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/store"
)

// pageStream presents a column chunk to parquet-go as uncompressed v1 pages whose counts have been checked.
// On its own, parquet-go allocates what a damaged page claims, makes up values that a page lacks, and has no Hadoop LZ4.
type pageStream struct {
	in     store.File
	node   *node
	codec  meta.CompressionCodec
	unpack *decompressor

	buffer, unread []byte
	offset, end    int64 // of the first byte past buffer, and of the chunk's end
	valuesLeft     int64

	hasDictionary bool
	levels        []byte
	parts         [3][]byte // what is left to hand over of a page: header, levels, values
	page          content
	long          *longPage
	err           error
}

// pageDecoder returns parquet-go's column chunk for a file that has just this leaf, with the same levels.
func pageDecoder(n *node) (*pq.FileColumnChunk, error) {
	schema := []meta.SchemaElement{{Name: "root", NumChildren: thrift.New[int32](1)}}
	for level := range n.def {
		repetition := meta.Optional
		if level < n.rep {
			repetition = meta.Repeated
		}
		schema = append(schema, meta.SchemaElement{Name: "g", NumChildren: thrift.New[int32](1), RepetitionType: thrift.New(repetition)})
	}
	schema = append(schema, meta.SchemaElement{Name: "v", Type: thrift.New(n.leaf.physical), TypeLength: thrift.New(int32(n.leaf.width))})
	chunk := meta.ColumnChunk{MetaData: meta.ColumnMetaData{
		Type: n.leaf.physical, Encoding: []meta.Encoding{}, PathInSchema: []string{}, TotalCompressedSize: math.MaxInt64 / 2,
	}}
	tail, err := encodeFooter(&meta.FileMetaData{Schema: schema, RowGroups: []meta.RowGroup{{Columns: []meta.ColumnChunk{chunk}}}})
	if err != nil {
		return nil, err
	}
	data := append([]byte(magic), tail...)
	file, err := pq.OpenFile(bytes.NewReader(data), int64(len(data)), pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	return file.RowGroups()[0].ColumnChunks()[0].(*pq.FileColumnChunk), nil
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

// ReadAt hands over the next bytes whatever the offset, as parquet-go reads a chunk in order. It stops at the end of
// a page, so that no page is fetched before it is needed.
func (s *pageStream) ReadAt(into []byte, _ int64) (int, error) {
	for s.err == nil {
		for i, part := range s.parts {
			if len(part) > 0 {
				n := copy(into, part)
				s.parts[i] = part[n:]
				return n, nil
			}
		}
		s.err = s.nextPage()
	}
	return 0, s.err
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

func (s *pageStream) nextPage() error {
	if s.long != nil {
		return s.nextPiece()
	}
	header, err := s.readHeader()
	if err != nil {
		return err
	}
	if s.isLong(&header) {
		return s.startLong(&header)
	}
	body, err := s.readBody(&header)
	switch {
	case err != nil:
		return err
	case header.Type == meta.DictionaryPage && header.Dictionary.Valid && !s.hasDictionary:
		return s.dictionaryPage(&header, body)
	case header.Type == meta.DataPage && header.V1.Valid:
		return s.v1Page(&header, body)
	case header.Type == meta.DataPageV2 && header.V2.Valid:
		return s.v2Page(&header, body)
	case header.Type == meta.IndexPage:
		return nil
	}
	return errors.New("a page is of an unexpected kind")
}

func (s *pageStream) dictionaryPage(header *pageHeader, body []byte) error {
	body, err := s.unpack.decompress(s.codec, body, int(header.UncompressedSize))
	if err != nil {
		return err
	}
	h := header.Dictionary.V
	if h.Encoding != meta.Plain && h.Encoding != meta.PlainDictionary { //nolint:staticcheck // old writers use it
		return fmt.Errorf("a dictionary has the encoding %s", h.Encoding)
	}
	if h.NumValues < 0 || !holdsPlain(s.node.leaf, body, int(h.NumValues)) {
		return errors.New("a dictionary does not have as many values as it states")
	}
	s.hasDictionary = true
	return s.serve(pageHeader{Type: meta.DictionaryPage, Dictionary: header.Dictionary}, nil, body)
}

func (s *pageStream) v1Page(header *pageHeader, body []byte) error {
	body, err := s.unpack.decompress(s.codec, body, int(header.UncompressedSize))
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
func (c *cursor) levels(encoding meta.Encoding, highest uint8, count int32) (runs []byte) {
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
		runs = append(runs, 1<<1, level)
	}
	return runs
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
		if body, err = s.unpack.decompress(s.codec, body, size); err != nil {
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
	if isDictionary(encoding) && !s.hasDictionary {
		return errors.New("its dictionary is missing")
	}
	s.valuesLeft -= int64(count)
	s.levels = s.levels[:0]
	if err := errors.Join(s.addLevels(rep, s.node.rep, int(count)), s.addLevels(def, s.node.def, int(count))); err != nil {
		return err
	}
	if s.page, err = vetValues(s.node.leaf, encoding, body, int(count)); err != nil {
		return err
	}
	if encoding == meta.Plain && s.node.leaf.width == 0 && bytes.HasSuffix(body, []byte{0, 0, 0, 0, 0, 0, 0, 0}) {
		s.page.body = withoutPadding(body, def, s.node.def, int(count))
	}
	header := dataPageHeader{count, s.page.encoding, meta.RLE, meta.RLE}
	return s.serve(pageHeader{Type: meta.DataPage, V1: thrift.New(header)}, s.levels, s.page.body)
}

func (s *pageStream) addLevels(runs []byte, highest uint8, count int) error {
	if highest == 0 {
		return nil
	}
	runs, held := vetRuns(runs, bits.Len8(highest), count)
	if held < count {
		return errors.New("a page is damaged: it has too few levels")
	}
	s.levels = append(binary.LittleEndian.AppendUint32(s.levels, uint32(len(runs))), runs...)
	return nil
}

func (s *pageStream) serve(header pageHeader, levels, body []byte) error {
	header.CompressedSize = int32(len(levels) + len(body))
	header.UncompressedSize = header.CompressedSize
	encoded, err := encodeThrift(&header)
	s.parts = [3][]byte{encoded, levels, body}
	return err
}
