package parquet

import (
	"math/bits"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/parquet-go/parquet-go/bloom"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

const maxBloomBytes = 128 << 20

// bloomTest returns a test against a chunk's bloom filter, which is read on first use. It is nil where equal values
// may be stored as different bytes, as floats are.
func bloomTest(in store.File, n *node, offset int64) func(*vec.Column) bool {
	l := n.leaf
	asStored := l.form == formPlain || (l.form == formInstant && l.unit.Microseconds() == 1)
	if offset <= 0 || offset >= in.Size() || !asStored || !l.stored.Equal(n.t) || n.t.IsFloat() {
		return nil
	}
	if physical, width := physicalOf(n.t); physical != l.physical || width != l.width || physical == meta.Boolean {
		return nil
	}
	filter := sync.OnceValue(func() bloom.SplitBlockFilter { return readBloom(in, offset) })
	return func(value *vec.Column) bool {
		stored := physicalValues(value, l.width)
		return filter() == nil || filter().Check(xxhash.Sum64(stored.at(0)))
	}
}

// readBloom returns nil for a filter that cannot be used. The rows are then read, so no failure is hidden.
func readBloom(in store.File, offset int64) bloom.SplitBlockFilter {
	const longestHeader = 64
	var header meta.BloomFilterHeader
	head := make([]byte, min(longestHeader, in.Size()-offset))
	if readAt(in, head, offset) != nil {
		return nil
	}
	size, err := decodeThrift(head, &header)
	length := int64(header.NumBytes)
	if _, plain := header.Compression.Value.(*meta.BloomFilterUncompressed); err != nil || !plain ||
		header.Algorithm.Value == nil || header.Hash.Value == nil ||
		length <= 0 || length%bloom.BlockSize != 0 || length > min(maxBloomBytes, in.Size()-offset) {
		return nil
	}
	filter := make(bloom.SplitBlockFilter, length/bloom.BlockSize)
	if readAt(in, filter.Bytes(), offset+int64(size)) != nil {
		return nil
	}
	return filter
}

// encodeBloom returns the filter of some values, with its header. Under 1% of its answers are false.
func encodeBloom(runs []values) ([]byte, error) {
	const bitsPerValue = 11
	count := 1
	for _, run := range runs {
		count += run.len()
	}
	// Some readers take only powers of two.
	blocks := 1 << bits.Len(uint(bloom.NumSplitBlocksOf(int64(count), bitsPerValue)-1))
	filter := make(bloom.SplitBlockFilter, min(blocks, maxBloomBytes/bloom.BlockSize))
	for _, run := range runs {
		for i := range run.len() {
			filter.Insert(xxhash.Sum64(run.at(i)))
		}
	}
	header, err := encodeThrift(&meta.BloomFilterHeader{
		NumBytes:    int32(len(filter.Bytes())),
		Algorithm:   meta.BloomFilterAlgorithm{Value: &meta.SplitBlockAlgorithm{}},
		Hash:        meta.BloomFilterHash{Value: &meta.XxHash{}},
		Compression: meta.BloomFilterCompression{Value: &meta.BloomFilterUncompressed{}},
	})
	return append(header, filter.Bytes()...), err
}
