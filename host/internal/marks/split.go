package marks

import (
	"encoding/binary"
	"errors"
	"sync/atomic"

	"github.com/weft/weft/host/vec"
)

// A piece of a Share's state starts with its kind. Pieces live for one run, between copies of one build.
const (
	metPiece byte = iota
	claimsPiece
)

var errBadPiece = errors.New("internal error: a task's share of the mark is damaged")

// Split is the Own of a watermark's Sieve, for a cluster. Tasks each take a Share of the rows. The client joins all their
// summaries, then adds all their pieces, and the Sieve's End then makes the mark that its Pass would have led to.
type Split struct{ whole *sieve }

// Bounds are what only the client knows. Each is an encoded value, or nil.
type Bounds struct{ Ceiling, Floor []byte }

// Summary is the part of a Share's state whose size is fixed.
type Summary struct {
	High, Floor []byte
	// Strangers lists the generations that have met any.
	Strangers []int
	// NullRow spells the first row without a value, at which the share ended.
	NullRow []byte
}

// Remembers reports whether rows that were loaded may come again.
func (s *Split) Remembers() bool { return len(s.whole.earlier) > 0 }

// DependsOnOrder reports whether it shows which of two rows with one hash is taken for the one that was loaded.
func (s *Split) DependsOnOrder() bool {
	for _, e := range s.whole.earlier {
		if len(e.columns) != len(s.whole.schema) || !e.columns.Equal(s.whole.schema.Pick(s.whole.identity)) {
			return true
		}
	}
	return false
}

// Bounds returns them as they now stand.
func (s *Split) Bounds() Bounds {
	return Bounds{Ceiling: encodeValue(s.whole.ceiling), Floor: encodeValue(s.whole.floor)}
}

// Share starts one attempt of one task.
func (s *Split) Share(bounds Bounds) *Share {
	w := s.whole
	own := &sieve{
		Binder: w.Binder, spec: w.spec, schema: w.schema, identity: w.identity, sweepAt: firstSweep,
		ceiling: w.decodeValue(bounds.Ceiling), floor: w.decodeValue(bounds.Floor),
	}
	for _, e := range w.earlier {
		own.earlier = append(own.earlier, &earlier{
			generation: e.generation, asThen: e.asThen, comparable: e.comparable, doubt: e.doubt, high: e.high,
			claimed: make([]atomic.Int64, len(e.hashes)),
		})
	}
	return &Share{own: own}
}

// Join takes the summaries of tasks, in their order.
func (s *Split) Join(summary Summary) error {
	w := s.whole
	if summary.NullRow != nil {
		return w.refuseNull(string(summary.NullRow))
	}
	w.high, w.floor = greater(w.high, w.decodeValue(summary.High)), greater(w.floor, w.decodeValue(summary.Floor))
	for _, i := range summary.Strangers {
		w.earlier[i].strangers.Store(true)
	}
	return nil
}

// Trim returns a piece without the rows below the floor, or nil if that leaves nothing.
func (s *Split) Trim(bounds Bounds, piece []byte) ([]byte, error) {
	if len(piece) == 0 || piece[0] != metPiece {
		return piece, nil
	}
	part, err := s.whole.readMet(piece, s.whole.decodeValue(bounds.Floor))
	if err != nil || len(part.hashes) == 0 {
		return nil, err
	}
	return appendRows([]byte{metPiece}, part), nil
}

// Add takes a piece, once its own task's summary is joined.
func (s *Split) Add(piece []byte) error {
	w := s.whole
	if len(piece) == 0 {
		return errBadPiece
	}
	if piece[0] == metPiece {
		part, err := w.readMet(piece, w.floor)
		if err != nil {
			return err
		}
		return w.hold(part)
	}
	for r := (&reader{rest: piece[1:]}); len(r.rest) > 0; {
		generation, first, count := r.number(), r.number(), r.number()
		if r.damaged || generation >= uint64(len(w.earlier)) || first >= uint64(len(w.earlier[generation].claimed)) {
			return errBadPiece
		}
		w.earlier[generation].claimed[first].Add(int64(count))
	}
	return nil
}

func (s *sieve) readMet(piece []byte, floor *vec.Column) (rows, error) {
	r := &reader{rest: piece[1:]}
	part := r.rows(s.field().Type)
	if r.damaged || len(r.rest) > 0 || floor == nil {
		return rows{}, errBadPiece
	}
	return part.take(atLeast(part.values, floor)), nil
}

func appendClaim(dst []byte, generation, first int, count int64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(dst, uint64(generation)), uint64(first)), uint64(count))
}

func encodeValue(value *vec.Column) []byte {
	if value == nil {
		return nil
	}
	return appendValues(nil, value)
}

func (s *sieve) decodeValue(data []byte) *vec.Column {
	if len(data) == 0 {
		return nil
	}
	return (&reader{rest: data}).values(s.field().Type, 1)
}
