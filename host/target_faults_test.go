package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// dyingStore changes nothing more once it has made some changes, like a process that is killed.
type dyingStore struct {
	store.Store
	changes *atomic.Int64
}

var errDied = errors.New("the store is gone")

func (s dyingStore) Create(ctx context.Context, location string, exclusive bool) (store.Writer, error) {
	w, err := s.Store.Create(ctx, location, exclusive)
	return dyingWriter{w, s.changes}, err
}

func (s dyingStore) Delete(ctx context.Context, location string) error {
	if s.changes.Add(-1) < 0 {
		return errDied
	}
	return s.Store.Delete(ctx, location)
}

type dyingWriter struct {
	store.Writer
	changes *atomic.Int64
}

func (w dyingWriter) Commit() error {
	if w.changes.Add(-1) < 0 {
		w.Abort()
		return errDied
	}
	return w.Writer.Commit()
}

// rowTexts is a format.Writer that keeps each row as text.
type rowTexts struct {
	schema vec.Schema
	rows   []string
}

func (*rowTexts) ChunkRows() int { return 100 }
func (*rowTexts) Close() error   { return nil }

func (r *rowTexts) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			for row := range batch.Rows {
				r.rows = append(r.rows, batch.Text(r.schema, row))
			}
		}
		return nil
	}, nil
}

// mortal is a workspace with an SCD 2 table, whose runs may die.
type mortal struct {
	*testing.T
	dir, format string
}

const survives = 1 << 30

func (m mortal) load(text string, changes *atomic.Int64) *host.Pipeline {
	registry := builtin.Registry()
	local := registry.Stores[slices.IndexFunc(registry.Stores, func(p store.Provider) bool { return slices.Contains(p.Schemes, "") })]
	registry.Stores = []store.Provider{{Schemes: local.Schemes, Open: func(ctx context.Context, at string, setting func(string) string) (store.Store, error) {
		opened, err := local.Open(ctx, at, setting)
		return dyingStore{opened, changes}, err
	}}}
	file := filepath.Join(m.dir, "p.toml")
	m.check(os.WriteFile(file, []byte(text), 0o600))
	loaded, err := host.LoadAll([]string{file}, registry, host.Options{})
	m.check(err)
	return loaded[0]
}

func (m mortal) check(err error) {
	if m.Helper(); err != nil {
		m.Fatal(err)
	}
}

// run reports whether the run died.
func (m mortal) run(rows string, changes int64) bool {
	m.check(os.WriteFile(filepath.Join(m.dir, "in.csv"), []byte("id,v,day\n"+rows), 0o600))
	var left atomic.Int64
	left.Store(changes)
	_, err := m.load(fmt.Sprintf(`[nodes]
src = { type = "source", path = "in.csv" }
out = { type = "target", input = "src", table = "m.t", format = %q, sync = "merge", natural_keys = ["id"], scd = 2, sequence_by = "day" }
`, m.format), &left).Run(m.Context())
	if left.Load() >= 0 {
		m.check(err)
	}
	return left.Load() < 0
}

func (m mortal) rows() string {
	var read rowTexts
	_, err := m.load(`nodes.src = { type = "source", table = "m.t" }`, &atomic.Int64{}).Preview(m.Context(), host.Preview{
		Open: func(schema vec.Schema, _ expr.Settings) (format.Writer, error) {
			read.schema = schema
			return &read, nil
		},
	})
	if !errors.Is(err, table.ErrNoTable) {
		m.check(err)
	}
	slices.Sort(read.rows)
	return strings.Join(read.rows, "\n")
}

func TestARunThatDiesLeavesTheOldRowsOrTheNew(t *testing.T) {
	// The second run is right only if the sighting that changed nothing was committed with the first.
	runs := []string{"1,oak,2026-01-10\n1,oak,2026-01-30\n2,ash,2026-01-10\n", "1,elm,2026-01-20\n"}
	for _, name := range []string{"delta", "parquet"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole, states := mortal{t, t.TempDir(), name}, []string{""}
			for _, rows := range runs {
				whole.run(rows, survives)
				states = append(states, whole.rows())
			}
			for changes, died := int64(0), true; died; changes++ {
				m := mortal{t, t.TempDir(), name}
				died = false
				for i, rows := range runs {
					died = m.run(rows, changes) || died
					if got := m.rows(); got != states[i] && got != states[i+1] {
						t.Fatalf("run %d died after %d changes, and left:\n%s", i, changes, got)
					}
					if m.run(rows, survives); m.rows() != states[i+1] {
						t.Fatalf("run %d died after %d changes, and its rerun left:\n%s", i, changes, m.rows())
					}
				}
			}
		})
	}
}
