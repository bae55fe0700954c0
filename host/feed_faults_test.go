package host_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/registry"
	"github.com/weft/weft/host/store"
)

// operation is one call of a store. Calling do carries it out.
type operation struct {
	name    string
	changes bool
	do      func() error
}

// watchedStore hands each operation to a function. It hides store.Copier, so a copy is made of several operations.
type watchedStore struct {
	store.Store
	watch func(operation) error
}

func watched[T any](s watchedStore, name string, call func() (T, error)) (result T, err error) {
	err = s.watch(operation{name: name, do: func() (err error) {
		result, err = call()
		return err
	}})
	return result, err
}

func (s watchedStore) Open(ctx context.Context, at string) (store.File, error) {
	return watched(s, "open "+at, func() (store.File, error) { return s.Store.Open(ctx, at) })
}

func (s watchedStore) Stat(ctx context.Context, at string) (store.Info, error) {
	return watched(s, "stat "+at, func() (store.Info, error) { return s.Store.Stat(ctx, at) })
}

func (s watchedStore) List(ctx context.Context, at string, recursive bool) ([]store.Info, error) {
	return watched(s, "list "+at, func() ([]store.Info, error) { return s.Store.List(ctx, at, recursive) })
}

func (s watchedStore) Create(ctx context.Context, at string, exclusive bool) (store.Writer, error) {
	return watched(s, "create "+at, func() (store.Writer, error) {
		w, err := s.Store.Create(ctx, at, exclusive)
		return watchedWriter{w, s, at}, err
	})
}

func (s watchedStore) Delete(ctx context.Context, at string) error {
	return s.watch(operation{"delete " + at, true, func() error { return s.Store.Delete(ctx, at) }})
}

type watchedWriter struct {
	store.Writer
	in watchedStore
	at string
}

func (w watchedWriter) Commit() error {
	defer w.Abort()
	return w.in.watch(operation{"commit " + w.at, true, w.Writer.Commit})
}

func watchedRegistry(watch func(operation) error) *registry.Registry {
	r := builtin.Registry()
	for i, provider := range r.Stores {
		r.Stores[i].Open = func(ctx context.Context, at string, setting func(string) string) (store.Store, error) {
			opened, err := provider.Open(ctx, at, setting)
			return watchedStore{opened, watch}, err
		}
	}
	return r
}

// mishap is what befalls a run at one of its operations.
type mishap struct {
	name string
	// onlyChanges leaves out the operations that only read, and lasts makes all later ones fail.
	onlyChanges, lasts bool
	// harmless says that the run must succeed all the same, and anyError that it need not fail with errStorage.
	harmless, anyError bool
	strike             func(*feed, operation) error
}

var errStorage = errors.New("the storage failed")

func refuseOperation(*feed, operation) error { return errStorage }
func loseAnswer(_ *feed, op operation) error {
	_ = op.do()
	return errStorage
}

func beside(other func(*feed) error) func(*feed, operation) error {
	return func(f *feed, op operation) error {
		if err := other(f); err != nil {
			f.Errorf("before %s: %v", op.name, err)
		}
		return op.do()
	}
}

var (
	failure    = mishap{name: "a failure", strike: refuseOperation}
	lostAnswer = mishap{name: "a lost answer", onlyChanges: true, strike: loseAnswer}
	outage     = mishap{name: "a lost answer and an outage", onlyChanges: true, lasts: true, strike: loseAnswer}
	rival      = mishap{name: "another run", harmless: true, strike: beside((*feed).run)}
	vacuum     = mishap{name: "a vacuum", harmless: true, onlyChanges: true, strike: beside((*feed).vacuum)}
)

// suffer runs the pipeline with a mishap at its nth operation, and returns that operation's name if there was one.
func (f *feed) suffer(m mishap, n int64) (struck string, err error) {
	var seen atomic.Int64
	_, err = runFeed(f.Context(), f.dir, watchedRegistry(func(op operation) error {
		if m.lasts && seen.Load() >= n {
			return errStorage
		}
		if (op.changes || !m.onlyChanges) && seen.Add(1) == n {
			struck = op.name
			return m.strike(f, op)
		}
		return op.do()
	}))
	return struck, err
}

// sweep tries each mishap at every stride-th operation of each run.
func (f *feed) sweep(stride int64, mishaps ...mishap) {
	f.eachDelivery(func(count int, restore func()) {
		for _, m := range mishaps {
			for n := stride; ; n += stride {
				restore()
				struck, err := f.suffer(m, n)
				if struck == "" {
					if f.ok(err); n == stride {
						f.Fatalf("%s never came", m.name)
					}
					break
				}
				if err := f.judge(m, count, err); err != nil {
					f.Errorf("delivery %d, with %s at operation %d, %s: %v", count, m.name, n, strings.ReplaceAll(struck, f.dir, ""), err)
				}
			}
		}
	})
}

func (f *feed) judge(m mishap, count int, outcome error) error {
	switch {
	case outcome == nil:
		return f.settled(count)
	case m.harmless || (!m.anyError && !strings.Contains(outcome.Error(), errStorage.Error())):
		return fmt.Errorf("the run failed with: %w", outcome)
	}
	return f.recovers(count)
}

// The other plain folders differ from Parquet's only in their data files.
var logFormats = tableFormats[:4]

// An integration test fails every operation of the formats that take longer.
func TestAFailedOperationLosesNothing(t *testing.T) {
	strides := map[string]int64{"delta": 1, "parquet": 1, "iceberg": 7, "uniform": 7}
	eachFormat(t, logFormats, func(f *feed) { f.sweep(strides[f.format], failure, lostAnswer) })
}

func TestARivalOrAVacuumAmidARunDoesNoHarm(t *testing.T) {
	eachFormat(t, []string{"uniform", "parquet"}, func(f *feed) { f.sweep(7, rival, vacuum) })
}

// onS3 moves the warehouse to a new server on loopback.
func (f *feed) onS3() {
	backend := s3mem.New()
	f.ok(backend.CreateBucket("lake"))
	server := httptest.NewServer(gofakes3.New(backend).Server())
	f.Cleanup(server.Close)
	f.warehouse = "s3://lake/warehouse"
	f.settings = map[string]string{"s3_endpoint": server.URL, "s3_access_key_id": "test-key-id", "s3_secret_access_key": "test-key-text"}
	text := fmt.Sprintf("warehouse = %q\n[config]\n", f.warehouse)
	for key, value := range f.settings {
		text += fmt.Sprintf("%s = %q\n", key, value)
	}
	f.write("weft.toml", text)
}

func TestTablesOnS3(t *testing.T) {
	eachFormat(t, tableFormats, func(f *feed) {
		f.onS3()
		for i, m := range []mishap{outage, rival} {
			f.deliver(i + 1)
			// The first falls among the commits, and the second before them.
			struck, err := f.suffer(m, []int64{7, 20}[i])
			if struck == "" {
				f.Fatalf("%s never came: %v", m.name, err)
			}
			f.ok(f.judge(m, i+1, err))
		}
		f.ok(f.vacuum())
		f.ok(f.run())
		f.ok(f.settled(len(deliveries)))
	})
}
