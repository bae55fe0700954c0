package lineage

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"
)

// recentFor is how long a search may miss a change to a source's columns.
const recentFor = 30 * time.Second

// Recent keeps what was lately planned, so that a search that follows typing opens sources only once. It is safe for
// concurrent use, and a nil one keeps nothing.
type Recent struct {
	mutex sync.Mutex
	files map[string]planned
}

type planned struct {
	stamp, warning string
	document       []byte
	at             time.Time
}

func (p planned) isOld() bool { return time.Since(p.at) > recentFor }

type recentKey struct{}

// WithRecent returns a context in which lineage may come from r.
func WithRecent(ctx context.Context, r *Recent) context.Context {
	return context.WithValue(ctx, recentKey{}, r)
}

// RecentOf returns what WithRecent was given, or nil.
func RecentOf(ctx context.Context) *Recent {
	r, _ := ctx.Value(recentKey{}).(*Recent)
	return r
}

// Get returns a copy of a file's record, with its warning, if it was lately put under the same stamp.
func (r *Recent) Get(file, stamp string) (_ *Record, warning string) {
	if r == nil {
		return nil, ""
	}
	r.mutex.Lock()
	found := r.files[file]
	r.mutex.Unlock()
	if found.stamp != stamp || found.isOld() {
		return nil, ""
	}
	return Decode(found.document), found.warning
}

// Put keeps a file's record. The stamp stands for all that it was made from.
func (r *Recent) Put(file, stamp string, record *Record, warning string) {
	if r == nil {
		return
	}
	document, err := json.Marshal(record)
	if err != nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.files == nil {
		r.files = map[string]planned{}
	}
	maps.DeleteFunc(r.files, func(_ string, p planned) bool { return p.isOld() })
	r.files[file] = planned{stamp, warning, document, time.Now()}
}
