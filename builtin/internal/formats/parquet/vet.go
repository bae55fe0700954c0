package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"
)

// content is the values of a data page, in a state that is safe to decode.
type content struct {
	encoding meta.Encoding
	body     []byte
	// held is how many values the body has. For plain byte arrays it is only an upper bound.
	held int
}

var errBadValues = errors.New("a page is damaged: its values are malformed")

func isDictionary(encoding meta.Encoding) bool {
	return encoding == meta.RLEDictionary || encoding == meta.PlainDictionary //nolint:staticcheck // old writers use it
}

// vetValues checks the counts and widths in a page of at most limit values.
func vetValues(l *leaf, encoding meta.Encoding, body []byte, limit int) (content, error) {
	switch {
	case len(body) == 0:
		return content{encoding: meta.Plain}, nil
	case encoding == meta.Plain:
		held := plainCount(l, body)
		if l.width > 1 {
			body = body[:held*l.width]
		}
		return content{encoding, body, held}, nil
	case encoding == meta.ByteStreamSplit && l.width > 0 && l.physical != meta.Boolean:
		return content{encoding, body, len(body) / l.width}, nil
	case isDictionary(encoding):
		if body[0] > 32 {
			return content{}, errBadValues
		}
		runs, held := vetRuns(body[1:], int(body[0]), limit)
		if len(runs) >= len(body) {
			return content{encoding, slices.Concat(body[:1], runs), held}, nil
		}
		return content{encoding, body[:1+len(runs)], held}, nil
	case encoding == meta.RLE && l.physical == meta.Boolean:
		c := cursor{data: body}
		runs, held := vetRuns(c.prefixed(), 1, limit)
		return content{encoding, append(binary.LittleEndian.AppendUint32(nil, uint32(len(runs))), runs...), held}, nil
	case encoding == meta.DeltaBinaryPacked && l.physical == meta.Int32:
		return narrowDeltas(body, limit)
	case encoding == meta.DeltaBinaryPacked && l.physical == meta.Int64:
		return vetDeltas(encoding, body, 64, limit)
	case encoding == meta.DeltaLengthByteArray && l.physical == meta.ByteArray:
		return vetDeltas(encoding, body, 32, limit)
	case encoding == meta.DeltaByteArray && l.isByteArray():
		return vetPrefixes(l, body, limit)
	}
	return content{}, fmt.Errorf("the encoding %s (%d) of %s values is not supported", encoding, encoding, l.physical)
}

func plainCount(l *leaf, body []byte) int {
	switch l.physical {
	case meta.Boolean:
		return 8 * len(body)
	case meta.ByteArray:
		return len(body) / 4
	}
	return len(body) / l.width
}

func holdsPlain(l *leaf, body []byte, count int) bool {
	if l.physical != meta.ByteArray {
		return count <= plainCount(l, body)
	}
	c := cursor{data: body}
	for ; count > 0 && c.err == nil; count-- {
		c.prefixed()
	}
	return c.err == nil
}

// withoutPadding drops the zeros that fastparquet puts after plain byte arrays, which parquet-go complains of aloud.
func withoutPadding(body, def []byte, highest uint8, count int) []byte {
	if highest > 0 {
		def, _ = vetRuns(def, bits.Len8(highest), count)
		levels, err := (&rle.Encoding{BitWidth: bits.Len8(highest)}).DecodeLevels(nil, def)
		if err != nil {
			return body
		}
		count = countLevel(levels[:count], highest)
	}
	c := cursor{data: body}
	for ; count > 0 && c.err == nil; count-- {
		c.prefixed()
	}
	return body[:len(body)-len(c.data)]
}

// vetRuns returns the sound runs of the RLE and bit-packing hybrid, up to the one that reaches limit, and how many values
// they hold. A last run that a writer left unpadded is padded, in a copy.
func vetRuns(runs []byte, width, limit int) (sound []byte, held int) {
	const padding = 1 << 16 // more than any writer adds to its last run
	c, end := cursor{data: runs}, 0
	for held < limit && len(c.data) > 0 {
		head := c.uvarint()
		count, size := min(head>>1, 1<<32), uint64(width+7)/8
		if head&1 != 0 {
			count, size = 8*count, count*uint64(width)
		}
		if count > uint64(limit-held+padding) {
			break
		}
		if missing := int(size) - len(c.data); head&1 != 0 && missing > 0 {
			if missing > padding {
				break
			}
			return append(slices.Clip(runs), make([]byte, missing)...), held + 8*len(c.data)/width
		}
		if count > 0 {
			c.take(size)
		}
		if c.err != nil {
			break
		}
		held, end = held+int(count), len(runs)-len(c.data)
	}
	return runs[:end], held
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

func vetDeltas(encoding meta.Encoding, body []byte, width, limit int) (content, error) {
	c := cursor{data: body}
	held := c.skipDeltas(width, limit)
	if c.err != nil {
		return content{}, errBadValues
	}
	return content{encoding, body, held}, nil
}

// narrowDeltas decodes 32-bit integers by way of 64 bits, because DuckDB gives their deltas up to 33.
func narrowDeltas(body []byte, limit int) (content, error) {
	page, err := vetDeltas(meta.DeltaBinaryPacked, body, 64, limit)
	if err != nil {
		return page, err
	}
	wide, err := new(delta.BinaryPackedEncoding).DecodeInt64(make([]int64, 0, page.held), body)
	if err != nil {
		return page, errBadValues
	}
	return content{meta.Plain, cast[byte](converted[int32](wide)), len(wide)}, nil
}

func vetPrefixes(l *leaf, body []byte, limit int) (content, error) {
	c := cursor{data: body}
	var lengths [2][]int32 // of prefixes and suffixes
	for i := range lengths {
		packed := c.data
		if c.skipDeltas(32, limit); c.err == nil {
			lengths[i], c.err = new(delta.BinaryPackedEncoding).DecodeInt32(nil, packed)
		}
	}
	if c.err != nil || len(lengths[0]) != len(lengths[1]) {
		return content{}, errBadValues
	}
	previous, total, left := 0, 0, len(c.data)
	for i := range lengths[0] {
		prefix, suffix := int(lengths[0][i]), int(lengths[1][i])
		if prefix < 0 || prefix > previous || suffix < 0 || suffix > left || (l.width > 0 && prefix+suffix != l.width) {
			return content{}, errBadValues
		}
		previous, total, left = prefix+suffix, total+prefix+suffix, left-suffix
	}
	if total > maxPageBytes {
		return content{}, fmt.Errorf("a page is larger than the limit of %d bytes", maxPageBytes)
	}
	return content{meta.DeltaByteArray, body, len(lengths[0])}, nil
}
