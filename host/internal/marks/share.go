package marks

import (
	"context"
	"iter"
	"slices"

	"github.com/weft/weft/host/vec"
)

// pieceBytes is about the most that a piece of claims holds. One of rows holds a batch's.
const pieceBytes = 256 << 10

// Share is a watermark over some of the rows. Every row goes through Sift in some share. Those that it finds familiar
// then go through Claim, in order, and in one share for each key. One goroutine uses it.
type Share struct {
	own     *sieve
	nullRow []byte
}

// Sifted parts the rows of a batch.
type Sifted struct {
	// Fresh rows were never loaded. Familiar ones are like a row that was, but may be more than were.
	Fresh, Familiar []int32
	// Keys are equal for the familiar rows that may be taken for the same remembered one.
	Keys []int64
}

// Sift remembers the rows that the next mark may need. It takes no more after a row without a value, which Join refuses.
func (s *Share) Sift(ctx context.Context, batch vec.Batch) (sifted Sifted, err error) {
	if s.nullRow != nil || batch.Rows == 0 {
		return sifted, nil
	}
	values := batch.Columns[s.own.spec.Column.Index].Flat()
	if row := s.own.firstNull(batch, values); row != "" {
		s.nullRow = []byte(row)
		return sifted, nil
	}
	if sifted, err = s.recognise(ctx, batch, values); err != nil || s.own.dry {
		return sifted, err
	}
	return sifted, s.own.remember(ctx, batch, values)
}

func (s *Share) recognise(ctx context.Context, batch vec.Batch, values *vec.Column) (sifted Sifted, err error) {
	generations := s.own.earlier
	familiar, keys, suspects := make([]bool, batch.Rows), make([]int64, batch.Rows), make([][]int32, len(generations))
	for g, e := range generations {
		var hashes []hash
		if suspects[g], hashes, err = e.suspects(ctx, batch, values, familiar); err != nil {
			return sifted, err
		}
		for i, h := range hashes {
			row := suspects[g][i]
			// Rows that differ in one generation's columns may be the same in another's, so then all share a key.
			if _, familiar[row] = slices.BinarySearchFunc(e.hashes, h, compareHashes); len(generations) == 1 {
				keys[row] = int64(h.Lo)
			}
		}
	}
	for g, e := range generations {
		if e.doubt != "" && slices.ContainsFunc(suspects[g], func(row int32) bool { return !familiar[row] }) {
			e.strangers.Store(true)
		}
	}
	sifted.Fresh = make([]int32, 0, batch.Rows)
	for row, is := range familiar {
		if is {
			sifted.Familiar, sifted.Keys = append(sifted.Familiar, int32(row)), append(sifted.Keys, keys[row])
		} else {
			sifted.Fresh = append(sifted.Fresh, int32(row))
		}
	}
	return sifted, nil
}

// Claim returns those of the familiar rows that are new after all.
func (s *Share) Claim(ctx context.Context, batch vec.Batch) ([]int32, error) {
	return s.own.unloaded(ctx, batch, batch.Columns[s.own.spec.Column.Index].Flat())
}

// Summary is called after the last row.
func (s *Share) Summary() Summary {
	summary := Summary{High: encodeValue(s.own.high), Floor: encodeValue(s.own.floor), NullRow: s.nullRow}
	for g, e := range s.own.earlier {
		if e.strangers.Load() {
			summary.Strangers = append(summary.Strangers, g)
		}
	}
	return summary
}

// Pieces gives the rest of the state, once.
func (s *Share) Pieces() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		own := s.own
		if own.dry {
			return
		}
		own.sweep()
		defer own.Budget.Release(int64(own.held) * rememberedBytes)
		for _, part := range own.met {
			if !yield(appendRows([]byte{metPiece}, part)) {
				return
			}
		}
		piece := []byte{claimsPiece}
		for g, e := range own.earlier {
			for first := range e.claimed {
				if count := e.claimed[first].Load(); count > 0 {
					piece = appendClaim(piece, g, first, count)
				}
				if len(piece) >= pieceBytes {
					if !yield(piece) {
						return
					}
					piece = []byte{claimsPiece}
				}
			}
		}
		if len(piece) > 1 {
			yield(piece)
		}
	}
}
