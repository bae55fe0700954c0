package dbscan

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

var errChanged = errors.New("the read was interrupted, and when it was tried again the rows had changed; run the pipeline again")

// part is one query of a scan.
type part struct {
	query database.Query
	// given has a hash for each batch that was passed on. A later attempt must start with those very batches, and
	// skips them, so that the rows in all are exactly those of its own snapshot.
	given []uint64
}

func (s *scan) read(ctx context.Context, from database.Reader, p *part) error {
	met := 0
	err := from.Read(ctx, p.query, func(batch vec.Batch) error {
		hash := hashBatch(batch)
		if met++; met <= len(p.given) {
			if p.given[met-1] != hash {
				return errChanged
			}
			return nil
		}
		batch.Columns = batch.Columns[:len(s.request.Columns)]
		select {
		case s.batches <- batch:
			p.given = append(p.given, hash)
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err == nil && met < len(p.given) {
		return errChanged
	}
	return err
}

func hashBatch(batch vec.Batch) uint64 {
	var sums []byte
	for _, column := range batch.Columns {
		sums = appendSums(sums, column.Flat())
	}
	return xxh3.Hash(sums)
}

func appendSums(sums []byte, c *vec.Column) []byte {
	add := func(sum uint64) { sums = binary.LittleEndian.AppendUint64(sums, sum) }
	add(uint64(c.Len()))
	add(hashNumbers(c.Valid()))
	switch t := c.Type; {
	case t.IsBytes():
		add(hashNumbers(c.Strings().Offsets))
		add(xxh3.Hash(c.Strings().Data))
	case t.Kind == vec.Array || t.Kind == vec.Map:
		add(hashNumbers(c.Offsets()))
	case t.Kind != vec.Void && t.Kind != vec.Struct:
		add(xxh3.Hash(c.Raw()))
	}
	for i := range c.Type.Fields {
		sums = appendSums(sums, c.Child(i).Flat())
	}
	return sums
}

func hashNumbers[T ~int | ~int32 | ~uint32 | ~uint64](numbers []T) (sum uint64) {
	const oddMultiplier = 0x9e3779b97f4a7c15
	for _, n := range numbers {
		sum = (sum ^ uint64(n)) * oddMultiplier
		sum ^= sum >> 32
	}
	return sum
}
