// Package heap fits Go's heap to a process that moves large columns.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// firstCollection is more than a small run ever allocates, so that it pays for no collection and no huge page.
	firstCollection = 12 << 20
	// leastGarbage is what a streaming run drops between collections: about what the last processor cache holds.
	leastGarbage = 32 << 20
	leastLimit   = 128 << 20
	// runtimeLeastHeap is the heap at which Go collects when GOGC is 100. It grows in step with GOGC.
	runtimeLeastHeap = 4 << 20
	firstPercent     = 100 * firstCollection / runtimeLeastHeap
)

// tuner acts after each collection.
type tuner struct {
	mutex sync.Mutex
	limit int64
	// percent is the GOGC that the tuner chose, or 0 if the user chose one.
	percent int
	// advised is how many bytes of the heap's addresses are set to take huge pages.
	advised int64
}

// The initialisers of other packages allocate enough to set off a collection, so this cannot wait for Tune.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(firstPercent)
	}
}

// Tune keeps the process near memory bytes, and paces the collector. GOMEMLIMIT and GOGC, if set, have the last word.
// Call it once. The first collection readies the heap for large work; expand does so sooner, when it costs less.
func Tune(memory int64) (expand func()) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(memory/8*9, leastLimit))
	}
	t := &tuner{limit: debug.SetMemoryLimit(-1)}
	if os.Getenv("GOGC") == "" {
		t.percent = firstPercent
	}
	t.awaitCollection()
	return t.adjust
}

func (t *tuner) awaitCollection() {
	// An object with a pointer never shares its allocation, so the next collection frees it.
	runtime.AddCleanup(new(*byte), (*tuner).collected, t)
}

func (t *tuner) collected() {
	t.adjust()
	t.awaitCollection()
}

func (t *tuner) adjust() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if size := nextAdvice(liveBytes(), t.advised, t.limit); size > 0 {
		t.advised = size
		adviseHugePages(size)
	}
	if percent := percentFor(liveBytes()); t.percent != 0 && percent != t.percent {
		t.percent = percent
		debug.SetGCPercent(percent)
	}
}

// liveBytes is what GOGC is a percentage of.
func liveBytes() int64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

// percentFor returns the GOGC that allows as much garbage as there is live data, and at least leastGarbage.
func percentFor(live int64) int {
	const step = 25 // a change stops the world, so small ones are not worth making
	return int(max(100, 100*leastGarbage/max(live, runtimeLeastHeap)/step*step))
}

// nextAdvice returns how much room for huge pages the heap needs, or 0 if it has enough to last two more collections.
func nextAdvice(live, advised, limit int64) int64 {
	const least = 512 << 20
	// Huge pages bring back memory that the runtime has released, which a tight limit has no room for.
	if limit < least || advised >= limit || advised > 4*live {
		return 0
	}
	return min(limit, max(least, 16*live))
}
