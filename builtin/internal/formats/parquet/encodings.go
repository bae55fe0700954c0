package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/delta"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/formats/parquet/internal/runs"
)

// toPlain decodes count values into out, as a page holds plain ones. The body may state up to limit values.
func toPlain(out []byte, l *leaf, encoding meta.Encoding, body []byte, count, limit int) ([]byte, error) {
	c := cursor{data: body}
	switch {
	case encoding == meta.Plain && l.physical == meta.Boolean:
		if count > 8*len(body) {
			return nil, errBadValues
		}
		out = resize(out, count)
		runs.Bits(out, body)
		return out, nil
	case encoding == meta.RLE && l.physical == meta.Boolean:
		if _, err := decodeLevels(&out, c.prefixed(), 1, count); err != nil {
			return nil, errBadValues
		}
		return out, nil
	case encoding == meta.ByteStreamSplit && l.width > 0 && l.physical != meta.Boolean:
		return joinStreams(out, body, l.width)
	case encoding == meta.DeltaBinaryPacked && (l.physical == meta.Int32 || l.physical == meta.Int64):
		// 32-bit integers go by way of 64 bits, because DuckDB gives their deltas up to 33.
		wide := c.deltas(cast[int64](out[:cap(out)]), 64, limit)
		if l.physical == meta.Int64 {
			return cast[byte](wide), c.err
		}
		narrow := cast[int32](wide)
		for i, value := range wide {
			narrow[i] = int32(value)
		}
		return cast[byte](narrow)[:4*len(wide)], c.err
	case encoding == meta.DeltaLengthByteArray && l.physical == meta.ByteArray:
		lengths := c.deltas(nil, 32, limit)
		return c.joinArrays(out, l, make([]int64, len(lengths)), lengths)
	case encoding == meta.DeltaByteArray && l.isByteArray():
		prefixes := c.deltas(nil, 32, limit)
		return c.joinArrays(out, l, prefixes, c.deltas(nil, 32, limit))
	}
	return nil, fmt.Errorf("the encoding %s (%d) of %s values is not supported", encoding, encoding, l.physical)
}

func joinStreams(out, body []byte, width int) ([]byte, error) {
	if len(body)%width != 0 {
		return nil, errBadValues
	}
	const stretch = 1024 // values, so that what is written stays in the cache
	out = resize(out, len(body))
	for first, count := 0, len(body)/width; first < count; first += stretch {
		for stream := range width {
			for i, b := range body[stream*count:][first:min(first+stretch, count)] {
				out[(first+i)*width+stream] = b
			}
		}
	}
	return out, nil
}

// deltas takes delta-packed integers. They are walked first, as parquet-go allocates whatever they claim.
func (c *cursor) deltas(buffer []int64, width, limit int) (out []int64) {
	defer func() {
		// parquet-go panics on some damaged blocks.
		if recover() != nil || c.err != nil {
			out, c.err = nil, errBadValues
		}
	}()
	packed := c.data
	if count := c.skipDeltas(width, limit); c.err == nil {
		out, c.err = new(delta.BinaryPackedEncoding).DecodeInt64(resize(buffer, count)[:0], packed)
	}
	return out
}

// skipDeltas passes delta-packed integers, and returns their number.
func (c *cursor) skipDeltas(width, limit int) int {
	const largestBlock = 1 << 16
	block, minis, total := c.uvarint(), c.uvarint(), c.uvarint()
	c.uvarint()
	if block > largestBlock || minis == 0 || minis > block || total > uint64(limit) {
		c.fail(errBadValues)
		return 0
	}
	perMini := int(block / minis)
	for left := int(total) - 1; left > 0 && c.err == nil; {
		c.uvarint()
		for _, size := range c.take(minis) {
			if left <= 0 {
				break
			}
			if int(size) > width {
				c.fail(errBadValues)
			}
			needed, padded := (min(left, perMini)*int(size)+7)/8, perMini*int(size)/8
			c.take(uint64(max(needed, min(padded, len(c.data)))))
			left -= perMini
		}
	}
	return int(total)
}

// joinArrays makes each byte array from the start of the one before and the cursor's next bytes.
func (c *cursor) joinArrays(out []byte, l *leaf, prefixes, suffixes []int64) ([]byte, error) {
	if c.err != nil || len(prefixes) != len(suffixes) {
		return nil, errBadValues
	}
	previous, total, left := 0, 0, len(c.data)
	for i := range prefixes {
		prefix, suffix := int(int32(prefixes[i])), int(int32(suffixes[i]))
		if prefix < 0 || prefix > previous || suffix < 0 || suffix > left || (l.width > 0 && prefix+suffix != l.width) {
			return nil, errBadValues
		}
		previous, total, left = prefix+suffix, total+prefix+suffix, left-suffix
	}
	if total > maxPageBytes {
		return nil, fmt.Errorf("a page is larger than the limit of %d bytes", maxPageBytes)
	}
	out = resize(out, total+4*len(prefixes))[:0]
	start := 0
	for i := range prefixes {
		prefix, suffix := uint32(prefixes[i]), uint32(suffixes[i])
		if l.width == 0 {
			out = binary.LittleEndian.AppendUint32(out, prefix+suffix)
		}
		shared := out[start:][:prefix]
		start = len(out)
		out = append(append(out, shared...), c.take(uint64(suffix))...)
	}
	return out, nil
}
