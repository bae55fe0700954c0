package tabletest

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/weft/weft/host/store"
)

// ErrFault is how a Faulty store fails.
var ErrFault = errors.New("the store is out of order")

// Faulty is a store that counts its operations, and fails the FailAt-th. It has none of its store's optional methods.
type Faulty struct {
	store.Store
	FailAt int64
	// Crash fails every later operation too.
	Crash      bool
	Operations atomic.Int64
}

func (f *Faulty) fails() bool {
	n := f.Operations.Add(1)
	return f.FailAt > 0 && (n == f.FailAt || (f.Crash && n > f.FailAt))
}

// Open may fail.
func (f *Faulty) Open(ctx context.Context, location string) (store.File, error) {
	if f.fails() {
		return nil, ErrFault
	}
	return f.Store.Open(ctx, location)
}

// List may fail.
func (f *Faulty) List(ctx context.Context, folder string, recursive bool) ([]store.Info, error) {
	if f.fails() {
		return nil, ErrFault
	}
	return f.Store.List(ctx, folder, recursive)
}

// Delete may fail.
func (f *Faulty) Delete(ctx context.Context, location string) error {
	if f.fails() {
		return ErrFault
	}
	return f.Store.Delete(ctx, location)
}

// Create may fail, and so may the file's Commit, before or after it has taken effect.
func (f *Faulty) Create(ctx context.Context, location string, exclusive bool) (store.Writer, error) {
	if f.fails() {
		return nil, ErrFault
	}
	w, err := f.Store.Create(ctx, location, exclusive)
	return faultyWriter{w, f}, err
}

type faultyWriter struct {
	store.Writer
	store *Faulty
}

func (w faultyWriter) Commit() error {
	if w.store.fails() {
		w.Abort()
		return ErrFault
	}
	err := w.Writer.Commit()
	if err == nil && w.store.fails() {
		return ErrFault
	}
	return err
}
