package vec

import (
	"math"
	"sync/atomic"
)

// Budget counts the memory that a run holds beyond the batches in flight. It is safe for concurrent use, and a nil
// Budget has no limit.
type Budget struct {
	limit      int64
	used, peak atomic.Int64
	whole      *Budget
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Part returns a budget that draws on b, and counts what it has drawn.
func (b *Budget) Part() *Budget { return &Budget{limit: b.Limit(), whole: b} }

// Reserve takes bytes if they fit. A caller that is refused spills what it holds.
func (b *Budget) Reserve(bytes int64) bool {
	if b == nil {
		return true
	}
	if b.whole != nil {
		fits := b.whole.Reserve(bytes)
		if fits {
			b.notePeak(b.used.Add(bytes))
		}
		return fits
	}
	for {
		used := b.used.Load()
		if bytes > b.limit-used {
			return false
		}
		if b.used.CompareAndSwap(used, used+bytes) {
			b.notePeak(used + bytes)
			return true
		}
	}
}

// Force takes bytes even past the limit, for the least that a caller needs to make progress.
func (b *Budget) Force(bytes int64) {
	if b != nil {
		b.whole.Force(bytes)
		b.notePeak(b.used.Add(bytes))
	}
}

// Release gives bytes back.
func (b *Budget) Release(bytes int64) {
	if b != nil {
		b.whole.Release(bytes)
		b.used.Add(-bytes)
	}
}

// Limit returns the budget's size.
func (b *Budget) Limit() int64 {
	if b == nil {
		return math.MaxInt64
	}
	return b.limit
}

// Used returns the bytes taken now, and the most ever taken at once.
func (b *Budget) Used() (now, peak int64) {
	if b == nil {
		return 0, 0
	}
	return b.used.Load(), b.peak.Load()
}

func (b *Budget) notePeak(used int64) {
	for {
		peak := b.peak.Load()
		if used <= peak || b.peak.CompareAndSwap(peak, used) {
			return
		}
	}
}
