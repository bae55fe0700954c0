package target

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/store"
)

const (
	// A mark of more than maxInlineMark bytes gets a file of its own.
	maxInlineMark = 4 << 10
	maxMarkBytes  = 4 << 30
)

// markPrefix starts the keys of the pipeline's marks. A pipeline writes a table once, so the target's name is no part of it.
func (t *target) markPrefix() string {
	return url.PathEscape(t.Pipeline.Domain) + "/" + url.PathEscape(t.Pipeline.Pipeline) + "/"
}

// keptMarks returns those of every pipeline that the next version starts with.
func (t *target) keptMarks() map[string]lake.Blob {
	if t.table.Record == nil || t.aligned.Rebuild {
		return nil
	}
	return t.table.Record.Marks
}

// Committed implements plan.Marks.
func (t *target) Committed(ctx context.Context, node string) ([]byte, error) {
	mark, found, err := t.committed(ctx, node)
	if !found && !t.Sync.Side {
		for key := range t.keptMarks() {
			if other, ours := strings.CutPrefix(key, t.markPrefix()); ours && !slices.Contains(t.Nodes, other) {
				t.Warn(t.Sync.Table.Span, fmt.Sprintf("%s has a mark for the node %q, which is gone, and none for %q, which starts from its beginning",
					t.table.Place.Name, other, node))
			}
		}
	}
	return mark, err
}

func (t *target) committed(ctx context.Context, node string) (mark []byte, found bool, err error) {
	blob, found := t.keptMarks()[t.markPrefix()+node]
	if blob.File == "" {
		return blob.Data, found, nil
	}
	if mark, err = store.ReadFile(ctx, t.table.Place.Store, t.stateFile(blob.File), maxMarkBytes); err != nil {
		return nil, true, fmt.Errorf("reading the mark of %s: %w", t.table.Place.Name, err)
	}
	return mark, true, nil
}

// Propose implements plan.Marks.
func (t *target) Propose(node string, mark []byte) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.proposed[node] = mark
}

func (t *target) stateFile(name string) string {
	return store.Join(t.table.Place.Location, lake.StateFolder, name)
}

// nextMarks returns the marks of the next version, and writes the files of those that are new and large.
func (s *stage) nextMarks(ctx context.Context) (marks map[string]lake.Blob, moved bool, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	marks = map[string]lake.Blob{}
	maps.Copy(marks, s.keptMarks())
	for node, mark := range s.proposed {
		before, _, err := s.committed(ctx, node)
		if err != nil {
			return nil, false, err
		}
		if bytes.Equal(before, mark) {
			continue
		}
		if moved = true; len(mark) == 0 {
			delete(marks, s.markPrefix()+node)
			continue
		}
		blob := lake.Blob{Data: mark}
		if len(mark) > maxInlineMark {
			blob = lake.Blob{File: "mark-" + uuid.NewString()}
			s.unclaimed = append(s.unclaimed, s.stateFile(blob.File))
			if err := store.WriteFile(ctx, s.table.Place.Store, s.stateFile(blob.File), mark, false); err != nil {
				return nil, false, err
			}
		}
		marks[s.markPrefix()+node] = blob
	}
	return marks, moved, nil
}
