package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/weft/weft/builtin/internal/formats/parquet/internal/unsnappy"
	"github.com/weft/weft/host/format"
)

func codecNamed(name string) (meta.CompressionCodec, error) {
	switch strings.ToLower(name) {
	case "", "snappy":
		return meta.Snappy, nil
	case "none", "uncompressed":
		return meta.Uncompressed, nil
	case "gzip":
		return meta.Gzip, nil
	case "zstd":
		return meta.Zstd, nil
	case "lz4", "lz4_raw":
		return meta.Lz4Raw, nil
	case "brotli":
		return meta.Brotli, nil
	}
	return 0, &format.OptionError{
		Key: "compression", Err: fmt.Errorf("parquet has no compression %q: use snappy, zstd, gzip, lz4_raw, brotli or none", name),
	}
}

// compressor holds one goroutine's codec state.
type compressor struct {
	out    []byte
	zstd   *zstd.Encoder
	lz4    *lz4.Compressor
	stream interface {
		io.WriteCloser
		Reset(io.Writer)
	}
}

// compress returns bytes that are good until the next call. The codec must be the same in every call, and not snappy.
func (c *compressor) compress(codec meta.CompressionCodec, page []byte) (_ []byte, err error) {
	switch codec {
	case meta.Uncompressed:
		return page, nil
	case meta.Lz4Raw:
		if c.lz4 == nil {
			c.lz4 = new(lz4.Compressor)
		}
		c.out = resize(c.out, lz4.CompressBlockBound(len(page)))
		size, err := c.lz4.CompressBlock(page, c.out)
		return c.out[:size], err
	case meta.Zstd:
		if c.zstd == nil {
			if c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)); err != nil {
				return nil, err
			}
		}
		c.out = c.zstd.EncodeAll(page, c.out[:0])
		return c.out, nil
	}
	if c.stream == nil && codec == meta.Gzip {
		c.stream = gzip.NewWriter(nil)
	} else if c.stream == nil {
		c.stream = brotli.NewWriterLevel(nil, 4)
	}
	out := bytes.NewBuffer(c.out[:0])
	c.stream.Reset(out)
	_, err = c.stream.Write(page)
	err = errors.Join(err, c.stream.Close())
	c.out = out.Bytes()
	return c.out, err
}

// resize returns a slice of the size whose content is unspecified.
func resize[T any](s []T, size int) []T { return slices.Grow(s[:0], size)[:size] }

// decompressor holds one goroutine's codec state. Unlike parquet-go's codecs, it never outgrows the size that a page
// states, nor believes a size that the compressed bytes could not give.
type decompressor struct {
	out  []byte
	zstd *zstd.Decoder
	gzip gzip.Reader
}

var errPageSize = errors.New("it does not have the size that its header states")

// decompress returns bytes that are good until the next call.
func (d *decompressor) decompress(codec meta.CompressionCodec, page []byte, size int) (out []byte, err error) {
	switch {
	case codec == meta.Uncompressed || len(page) == 0:
		out = page
	case codec == meta.Snappy:
		out, err = d.snappy(page, size)
	case codec == meta.Zstd:
		out, err = d.zstandard(page, size)
	case codec == meta.Lz4 || codec == meta.Lz4Raw:
		out, err = d.lz4(page, size, codec == meta.Lz4)
	case codec == meta.Brotli:
		out, err = d.drain(brotli.NewReader(bytes.NewReader(page)), size)
	case codec == meta.Gzip:
		if err = d.gzip.Reset(bytes.NewReader(page)); err == nil {
			out, err = d.drain(&d.gzip, size)
		}
	}
	if err == nil && len(out) != size {
		err = errPageSize
	}
	if err != nil {
		return nil, fmt.Errorf("a %s page is damaged: %s", codec, err.Error())
	}
	return out, nil
}

func (d *decompressor) snappy(page []byte, size int) ([]byte, error) {
	const bestRatio = 32
	if stated, err := s2.DecodedLen(page); err != nil || stated != size || size > bestRatio*len(page) {
		return nil, errPageSize
	}
	d.out = resize(d.out, size)
	return unsnappy.Decode(d.out, page)
}

func (d *decompressor) zstandard(page []byte, size int) (_ []byte, err error) {
	const bestRatio = 1 << 15
	if size > bestRatio*len(page) {
		return nil, errPageSize
	}
	if d.zstd == nil {
		if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return nil, err
		}
	}
	const slack = 64 // lets the decoder copy in whole words
	d.out = resize(d.out, size+slack)
	return d.zstd.DecodeAll(page, d.out[:0])
}

// lz4 reads a block. Under the older codec number, writers have used Hadoop's framing, a bare block, and LZ4's frames.
func (d *decompressor) lz4(page []byte, size int, legacy bool) ([]byte, error) {
	const bestRatio, frameMagic = 256, "\x04\x22\x4d\x18"
	if size > bestRatio*len(page) {
		return nil, errPageSize
	}
	if legacy && bytes.HasPrefix(page, []byte(frameMagic)) {
		return d.drain(lz4.NewReader(bytes.NewReader(page)), size)
	}
	if d.out = resize(d.out, size); size == 0 || (legacy && hadoopLZ4(d.out, page)) {
		return d.out, nil
	}
	n, err := lz4.UncompressBlock(page, d.out)
	return d.out[:max(n, 0)], err
}

// hadoopLZ4 fills out from groups that each state their size and then hold blocks with their lengths.
func hadoopLZ4(out, page []byte) bool {
	for left := 0; len(page) >= 4; {
		length := int(binary.BigEndian.Uint32(page))
		if page = page[4:]; left == 0 {
			left = length
			continue
		}
		if length > len(page) || left > len(out) {
			return false
		}
		n, err := lz4.UncompressBlock(page[:length], out[:left])
		if err != nil {
			return false
		}
		page, out, left = page[length:], out[n:], left-n
	}
	return len(page) == 0 && len(out) == 0
}

func (d *decompressor) drain(r io.Reader, size int) ([]byte, error) {
	out := bytes.NewBuffer(d.out[:0])
	_, err := out.ReadFrom(io.LimitReader(r, int64(size)+1))
	d.out = out.Bytes()
	return d.out, err
}
