package worker

import (
	"context"
	"fmt"
	"io"

	"github.com/weft/weft/host/store"
)

// inlineParts is the most bytes of parts that every task is sent.
const inlineParts = 256 << 10

// Parts are dealt among tasks in runs. A long list is in a file, of which each task reads its own stretch.
type Parts struct {
	Count, Tasks int
	Inline       [][]byte
	Location     string
	Offsets      []int64
}

// NewParts deals parts. It writes to the location only if they are large.
func NewParts(ctx context.Context, all [][]byte, tasks int, key Key, to store.Store, location string) (*Parts, error) {
	parts, size := &Parts{Count: len(all), Tasks: tasks}, 0
	for _, part := range all {
		size += len(part) + 4
	}
	if size <= inlineParts {
		parts.Inline = all
		return parts, nil
	}
	var file []byte
	parts.Location, parts.Offsets = location, []int64{0}
	for task := range tasks {
		sealed, err := key.Seal(all[parts.first(task):parts.first(task+1)])
		if err != nil {
			return nil, err
		}
		file = append(file, sealed...)
		parts.Offsets = append(parts.Offsets, int64(len(file)))
	}
	return parts, store.WriteFile(ctx, to, location, file, false)
}

func (p *Parts) first(task int) int { return int(int64(p.Count) * int64(task) / int64(p.Tasks)) }

func (p *Parts) of(ctx context.Context, task int, key Key, from store.Store) (own [][]byte, err error) {
	if task < 0 || task >= p.Tasks {
		return nil, fmt.Errorf("internal error: there is no task %d among %d", task, p.Tasks)
	}
	if p.Location == "" {
		return p.Inline[p.first(task):p.first(task+1)], nil
	}
	file, err := from.Open(ctx, p.Location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sealed := make([]byte, p.Offsets[task+1]-p.Offsets[task])
	if _, err := io.ReadFull(io.NewSectionReader(file, p.Offsets[task], int64(len(sealed))), sealed); err != nil {
		return nil, fmt.Errorf("reading %s: %w", p.Location, err)
	}
	err = key.Open(sealed, &own)
	return own, err
}
