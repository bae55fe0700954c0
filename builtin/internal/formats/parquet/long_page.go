package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
)

const (
	longPageBytes = 4 << 20
	pieceBytes    = 256 << 10
	fetchBytes    = 2 << 20
)

// longPage is a page of plain byte arrays that is handed over in pieces. DuckDB writes pages of 100 MiB.
type longPage struct {
	codec    meta.CompressionCodec
	source   io.LimitedReader // allows one byte more than the page states
	data     []byte
	used     int // of data
	rep, def []byte
	left     int // levels
}

func (s *pageStream) isLong(header *pageHeader) bool {
	h := header.V1.V
	return header.UncompressedSize > longPageBytes && header.Type == meta.DataPage && header.V1.Valid &&
		s.node.leaf.physical == meta.ByteArray && h.Encoding == meta.Plain &&
		s.codec != meta.Lz4 && s.codec != meta.Lz4Raw &&
		(s.node.rep == 0 || h.RepEncoding == meta.RLE) && (s.node.def == 0 || h.DefEncoding == meta.RLE) &&
		h.Values > 0 && int64(h.Values) <= min(s.valuesLeft, maxPageValues)
}

func (s *pageStream) startLong(header *pageHeader) error {
	start, length := s.offset-int64(len(s.unread)), int64(header.CompressedSize)
	if length > s.in.Size()-start {
		return errCutShort
	}
	s.offset, s.unread = start+length, nil
	body := io.NewSectionReader(s.in, start, length)
	if header.Checksum.Valid {
		sum := crc32.NewIEEE()
		if _, err := io.CopyBuffer(sum, io.NewSectionReader(body, 0, length), make([]byte, fetchBytes)); err != nil {
			return err
		}
		if sum.Sum32() != uint32(header.Checksum.V) {
			return errChecksum
		}
	}
	p := &longPage{codec: s.codec, left: int(header.V1.V.Values)}
	source, err := decompressing(s.codec, body, int(header.UncompressedSize))
	if err != nil {
		return p.unreadable(err)
	}
	p.source = io.LimitedReader{R: source, N: int64(header.UncompressedSize) + 1}
	if p.rep, err = p.levels(s.node.rep); err != nil {
		return err
	}
	p.def, err = p.levels(s.node.def)
	s.long = p
	return err
}

func decompressing(codec meta.CompressionCodec, body *io.SectionReader, size int) (io.Reader, error) {
	in := bufio.NewReaderSize(body, int(min(body.Size(), fetchBytes))+pieceBytes)
	switch codec {
	case meta.Snappy:
		return newSnappyReader(in, body, size)
	case meta.Zstd:
		return zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
	case meta.Gzip:
		return gzip.NewReader(in)
	case meta.Brotli:
		return brotli.NewReader(in), nil
	}
	return in, nil
}

func (p *longPage) unreadable(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errPageSize
	}
	return fmt.Errorf("a %s page cannot be read: %w", p.codec, err)
}

// need makes data at least so long. It grows only as bytes come, whatever a damaged length claims.
func (p *longPage) need(size int) error {
	for len(p.data) < size {
		whole, added := extend(p.data, pieceBytes)
		n, err := io.ReadAtLeast(&p.source, added, 1)
		if err != nil {
			return p.unreadable(err)
		}
		p.data = whole[:len(p.data)+n]
	}
	return nil
}

// prefixed takes bytes that follow their length.
func (p *longPage) prefixed() ([]byte, error) {
	start := p.used + 4
	if err := p.need(start); err != nil {
		return nil, err
	}
	p.used = start + int(binary.LittleEndian.Uint32(p.data[p.used:]))
	if err := p.need(p.used); err != nil {
		return nil, err
	}
	return p.data[start:p.used], nil
}

func (p *longPage) levels(highest uint8) ([]byte, error) {
	if highest == 0 {
		return nil, nil
	}
	encoded, err := p.prefixed()
	if err != nil {
		return nil, err
	}
	return decodeLevels(new([]byte), encoded, highest, p.left)
}

// nextPiece serves the next values of the long page as a page of their own.
func (s *pageStream) nextPiece() error {
	p, count := s.long, 0
	p.data, p.used = p.data[:copy(p.data, p.data[p.used:])], 0
	for ; count < p.left && p.used < pieceBytes; count++ {
		if s.node.def == 0 || p.def[count] == s.node.def {
			if _, err := p.prefixed(); err != nil {
				return err
			}
		}
	}
	if p.left -= count; p.left == 0 {
		s.long = nil
		if _, err := io.Copy(io.Discard, &p.source); err != nil {
			return p.unreadable(err)
		}
		if p.source.N != 1 {
			return p.unreadable(errPageSize)
		}
	}
	s.valuesLeft -= int64(count)
	s.page = page{levels: count, rep: takeLevels(&p.rep, count), def: takeLevels(&p.def, count), plain: p.data[:p.used]}
	return nil
}

// takeLevels removes the first levels, if the column has any.
func takeLevels(levels *[]byte, count int) (taken []byte) {
	if *levels != nil {
		taken, *levels = (*levels)[:count], (*levels)[count:]
	}
	return taken
}
