package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/weft/weft/host/plan"
)

const maxMemoBytes = 32 << 20

// Memo keeps what sources found in files, for the plans of a draft that changes while its files do not. Its zero value
// is ready, and safe for concurrent use.
type Memo struct {
	mutex sync.Mutex
	found map[[sha256.Size]byte]memory
	bytes int
}

type memory struct {
	data     []byte
	warnings []string
}

type memoKey struct{}

// WithMemo returns a context whose plans use a memo.
func WithMemo(ctx context.Context, memo *Memo) context.Context {
	return context.WithValue(ctx, memoKey{}, memo)
}

func (m *Memo) get(key [sha256.Size]byte) (memory, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	found, ok := m.found[key]
	return found, ok
}

// put starts afresh when the memo is full.
func (m *Memo) put(key [sha256.Size]byte, found memory) {
	const overhead = 256
	m.mutex.Lock()
	defer m.mutex.Unlock()
	size := len(found.data) + overhead*(1+len(found.warnings))
	if m.bytes += size; m.found == nil || m.bytes > maxMemoBytes {
		m.found, m.bytes = map[[sha256.Size]byte]memory{}, size
	}
	m.found[key] = found
}

func (b *builder) Recall(key func() string, about plan.Value) func(find func() ([]byte, error)) ([]byte, error) {
	memo, _ := b.Context().Value(memoKey{}).(*Memo)
	if memo == nil {
		return nil
	}
	// What one domain may open, another may not.
	settings := b.run.Env.Settings
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %t %q %s", b.graph.File.Domain, settings.ANSI, settings.Zone, key()))
	return func(find func() ([]byte, error)) (_ []byte, err error) {
		found, ok := memo.get(sum)
		if ok {
			for _, message := range found.warnings {
				b.Warn(about.Span, message)
			}
			return found.data, nil
		}
		b.heard.listen()
		found.data, err = find()
		if found.warnings = b.heard.stop(); err == nil {
			memo.put(sum, found)
		}
		return found.data, err
	}
}

// warnings gathers a node's messages while somebody listens.
type warnings struct {
	mutex    sync.Mutex
	messages []string
}

func (w *warnings) listen() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.messages = []string{}
}

func (w *warnings) add(message string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.messages != nil {
		w.messages = append(w.messages, message)
	}
}

func (w *warnings) stop() (messages []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	messages, w.messages = w.messages, nil
	return messages
}
