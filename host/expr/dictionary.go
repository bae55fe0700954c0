package expr

import (
	"context"
	"slices"
	"sync"

	"github.com/weft/weft/host/vec"
)

// What is kept with a dictionary is outside the memory budget, so it must be small. An operator that holds rows may hold
// many short dictionaries with them, so the results for those must also be in proportion to the rows.
const (
	maxEntries      = 1 << 16
	maxKeptBytes    = 2 << 20
	maxShortEntries = vec.DefaultBatchRows / 2
	alwaysKeptBytes = 4 << 10
	keptBytesPerRow = 8
)

// entryResults is a call's value for each entry of one dictionary, which the batches that use it share.
type entryResults struct {
	call      *Expr
	constants []*vec.Column // nil at the dictionary's place

	mu            sync.Mutex
	batches, rows int // that have asked
	refused       bool
	size          int64 // of the values, once they have been computed
	values        *vec.Column
	// withNull is values, followed by the result for NULL unless that is NULL.
	withNull *vec.Column
}

// callOnDictionary computes a function once for each entry of a dictionary. It returns nil if the argument is not one,
// if too few rows have used it, or on an error, which may come from an entry that no row uses.
func callOnDictionary(ctx context.Context, e *Expr, args []*vec.Column, varying int) *vec.Column {
	entries, codes, ok := args[varying].Encoded()
	if !ok || entries.Len() == 0 || entries.Len() > maxEntries {
		return nil
	}
	constants := make([]*vec.Column, len(args))
	for i, arg := range args {
		constants[i], _ = arg.Constant()
	}
	results := vec.Note(entries,
		func(r *entryResults) bool { return r.call == e && slices.Equal(r.constants, constants) },
		func() *entryResults { return &entryResults{call: e, constants: constants} })
	values := results.get(ctx, entries, len(codes), vec.HasNull(codes))
	if values == nil {
		return nil
	}
	if null := uint32(entries.Len()); values.Len() > entries.Len() {
		filled := vec.Unset[int32](len(codes))
		for i, code := range codes {
			filled[i] = int32(min(uint32(code), null))
		}
		codes = filled
	}
	return values.View(codes)
}

func (r *entryResults) get(ctx context.Context, entries *vec.Column, rows int, hasNull bool) *vec.Column {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.batches, r.rows = r.batches+1, r.rows+rows
	room := int64(maxKeptBytes)
	if entries.Len() <= maxShortEntries {
		room = min(room, alwaysKeptBytes+keptBytesPerRow*int64(r.rows))
	}
	// A base that comes again is likely to come many times; one that comes once may be a filter's input.
	paysOnce, paysIfKept := entries.Len() <= rows/2, r.batches > 1 && entries.Len() <= 2*r.rows && r.size <= room
	if r.values == nil && !r.refused && (paysOnce || paysIfKept) {
		r.values = r.compute(ctx, entries)
	}
	values := r.values
	if values == nil {
		return nil
	}
	if hasNull {
		if r.withNull == nil && !r.refused {
			if null := r.compute(ctx, vec.Nulls(entries.Type, 1).Flat()); null != nil && null.IsNull(0) {
				r.withNull = values
			} else if null != nil {
				r.withNull = vec.Concat(values.Type, values, null)
			}
		}
		values = r.withNull
	}
	if r.size = r.values.Bytes(); r.size > room {
		r.values, r.withNull = nil, nil
	}
	return values
}

func (r *entryResults) compute(ctx context.Context, entries *vec.Column) *vec.Column {
	args := make([]*vec.Column, len(r.constants))
	for i, one := range r.constants {
		if args[i] = entries; one != nil {
			args[i] = one.Repeat(0, entries.Len())
		}
	}
	values, err := r.call.Kernel(ctx, args, entries.Len())
	if err != nil {
		r.refused = true
		return nil
	}
	return values.Flat()
}
