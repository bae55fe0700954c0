package orc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/weft/weft/host/format"
)

const (
	codecNone = iota
	codecZlib
	codecSnappy
	codecLZO
	codecLZ4
	codecZstd
)

const (
	blockBytes    = 256 << 10
	maxBlockBytes = 1 << 23 // what a block's header can count
	blockHeader   = 3
)

var errLongBlock = errors.New("a block is longer than the file allows")

func codecNamed(name string) (int, error) {
	switch strings.ToLower(name) {
	case "", "snappy":
		return codecSnappy, nil
	case "none", "uncompressed":
		return codecNone, nil
	case "zlib", "gzip", "deflate":
		return codecZlib, nil
	case "lz4":
		return codecLZ4, nil
	case "zstd":
		return codecZstd, nil
	}
	err := fmt.Errorf("orc cannot write the compression %q: use snappy, zstd, zlib, lz4 or none", name)
	return 0, &format.OptionError{Key: "compression", Err: err}
}

// decompressor holds one goroutine's codec state.
type decompressor struct {
	codec, block int
	out          []byte
	zstd         *zstd.Decoder
	flate        io.ReadCloser
}

// expand returns a block's bytes, which are good until the next call.
func (d *decompressor) expand(block []byte) (_ []byte, err error) {
	if d.out == nil {
		d.out = make([]byte, d.block+1)
	}
	switch d.codec {
	case codecSnappy:
		if size, err := s2.DecodedLen(block); err == nil && size > d.block {
			return nil, errLongBlock
		}
		return s2.Decode(d.out, block)
	case codecLZO:
		return expandLZO(d.out[:0], block)
	case codecLZ4:
		size, err := lz4.UncompressBlock(block, d.out)
		return d.out[:max(size, 0)], err
	case codecZstd:
		if d.zstd == nil {
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return nil, err
			}
		}
		return d.zstd.DecodeAll(block, d.out[:0])
	}
	return d.inflate(block)
}

func (d *decompressor) inflate(block []byte) ([]byte, error) {
	if d.flate == nil {
		d.flate = flate.NewReader(bytes.NewReader(block))
	} else if err := d.flate.(flate.Resetter).Reset(bytes.NewReader(block), nil); err != nil {
		return nil, err
	}
	for size := 0; size < len(d.out); {
		n, err := d.flate.Read(d.out[size:])
		if size += n; errors.Is(err, io.EOF) {
			return d.out[:size], nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errLongBlock
}

// compressor holds one goroutine's codec state.
type compressor struct {
	codec int
	out   []byte
	zstd  *zstd.Encoder
	lz4   *lz4.Compressor
	flate *flate.Writer
}

// appendStream appends data as blocks. It also returns where each starts in the stream, then where the last ends.
func (c *compressor) appendStream(dst, data []byte) (_ []byte, starts []int, err error) {
	if c.codec == codecNone {
		return append(dst, data...), nil, nil
	}
	base := len(dst)
	for block := range slices.Chunk(data, blockBytes) {
		starts = append(starts, len(dst)-base)
		if c.out, err = c.shrink(block); err != nil {
			return nil, nil, err
		}
		header := len(block)<<1 | 1
		if len(c.out) > 0 && len(c.out) < len(block) {
			block, header = c.out, len(c.out)<<1
		}
		dst = append(append(dst, byte(header), byte(header>>8), byte(header>>16)), block...)
	}
	return dst, append(starts, len(dst)-base), nil
}

func (c *compressor) shrink(block []byte) (_ []byte, err error) {
	switch c.codec {
	case codecSnappy:
		return s2.EncodeSnappy(c.out[:cap(c.out)], block), nil
	case codecLZ4:
		if c.lz4 == nil {
			c.lz4 = new(lz4.Compressor)
		}
		out := resize(c.out, lz4.CompressBlockBound(len(block)))
		size, err := c.lz4.CompressBlock(block, out)
		return out[:size], err
	case codecZstd:
		if c.zstd == nil {
			if c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockBytes)); err != nil {
				return nil, err
			}
		}
		return c.zstd.EncodeAll(block, c.out[:0]), nil
	}
	if c.flate == nil {
		if c.flate, err = flate.NewWriter(nil, 4); err != nil {
			return nil, err
		}
	}
	out := bytes.NewBuffer(c.out[:0])
	c.flate.Reset(out)
	_, err = c.flate.Write(block)
	err = errors.Join(err, c.flate.Close())
	return out.Bytes(), err
}

// resize returns a slice of the length, with any content.
func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }
