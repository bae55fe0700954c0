// Package spill keeps batches in memory while a budget allows, and in temporary files beyond it.
package spill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/weft/weft/host/vec"
)

const filePrefix = "weft-spill-"

// Space is the memory and the folder that one operator works in. It is safe for concurrent use.
type Space struct {
	Budget *vec.Budget
	// Dir is made when it is first needed. "" is a temporary folder on disk.
	Dir       string
	Workers   int
	BatchRows int
	// Written counts the bytes spilled.
	Written atomic.Int64

	held  atomic.Int64
	mutex sync.Mutex
	files map[*file]bool
}

// Floor is the memory that a lease gets even when others hold all of the budget, so that every worker makes progress.
func (s *Space) Floor() int64 { return s.Budget.Limit() / 16 / int64(s.Workers) }

// Close gives back all memory and files, however the operator ended. Nothing of the space may be used afterwards.
func (s *Space) Close() {
	s.Budget.Release(s.held.Swap(0))
	for f := range s.files {
		s.remove(f)
	}
}

// Lease is a part of the budget that one goroutine holds.
type Lease struct {
	space *Space
	held  int64
	limit int64
}

// Lease returns an empty lease that may grow to one of so many equal parts of half the budget. The other half is for
// the operators that run at the same time.
func (s *Space) Lease(parts int) *Lease {
	return &Lease{space: s, limit: s.Budget.Limit() / 2 / int64(parts)}
}

// Resize sets the bytes held, or reports that they do not fit and changes nothing.
func (l *Lease) Resize(bytes int64) bool {
	if bytes <= l.held || bytes <= l.space.Floor() {
		l.Force(bytes)
		return true
	}
	if bytes > l.limit || !l.space.Budget.Reserve(bytes-l.held) {
		return false
	}
	l.note(bytes)
	return true
}

// Force sets the bytes held, even past the budget.
func (l *Lease) Force(bytes int64) {
	l.space.Budget.Force(bytes - l.held)
	l.note(bytes)
}

// Release gives all of the lease back.
func (l *Lease) Release() { l.Force(0) }

func (l *Lease) note(bytes int64) {
	l.space.held.Add(bytes - l.held)
	l.held = bytes
}

// Sweep removes the spill files that killed runs left in a folder. Those of live runs come to no harm: where an open
// file can be removed its owner does so anyway, and elsewhere the removal fails.
func Sweep(dir string) {
	entries, _ := os.ReadDir(folder(dir))
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), filePrefix) {
			_ = os.Remove(filepath.Join(folder(dir), entry.Name()))
		}
	}
}

func folder(dir string) string {
	if dir == "" {
		return defaultFolder()
	}
	return dir
}

type file struct {
	*os.File
	named bool
}

func (s *Space) create() (*file, error) {
	if err := os.MkdirAll(folder(s.Dir), 0o700); err != nil {
		return nil, s.explain(err)
	}
	opened, err := os.CreateTemp(folder(s.Dir), filePrefix+"*")
	if err != nil {
		return nil, s.explain(err)
	}
	// A file without a name is freed by the system however the process ends.
	f := &file{File: opened, named: os.Remove(opened.Name()) != nil}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.files == nil {
		s.files = map[*file]bool{}
	}
	s.files[f] = true
	return f, nil
}

func (s *Space) remove(f *file) {
	_ = f.Close()
	if f.named {
		_ = os.Remove(f.Name())
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.files, f)
}

func (s *Space) explain(err error) error {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk is full: rows that do not fit in memory go to %s; free some space or allow more memory: %w",
			folder(s.Dir), err)
	}
	return fmt.Errorf("cannot keep rows that do not fit in memory in %s: %w", folder(s.Dir), err)
}
