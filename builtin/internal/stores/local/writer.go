package local

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/host/store"
)

// A file is staged beside its place, under a hidden name with a slot number, and its writer holds a lock on it. Known
// names let the next writer find what a killed one left without listing the folder.
const (
	stagedSuffix = ".weft-staged"
	sweptSlots   = 8
	maxSlots     = 4096
)

const writeBackBytes = 2 << 20

func isStaged(name string) bool { return name[0] == '.' && strings.HasSuffix(name, stagedSuffix) }

func stagedPath(path string, slot int) string {
	folder, name := filepath.Split(path)
	if len(name) > 200 {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return fmt.Sprintf("%s.%s.%d%s", folder, name, slot, stagedSuffix)
}

type writer struct {
	file      *os.File
	path      string
	exclusive bool
	made      []string // the folders made for the file, innermost first
	ended     bool
	// unsent counts the bytes since write-back last started, and sending is set while it is being started.
	unsent  int
	sending atomic.Bool
}

// Create stages a file, making the folders above it. A file that is replaced keeps its permissions, and a symbolic
// link is written through.
func (Store) Create(_ context.Context, location string, exclusive bool) (store.Writer, error) {
	w := &writer{path: filepath.FromSlash(location), exclusive: exclusive}
	old, err := os.Stat(w.path)
	replaces := err == nil && !exclusive
	if replaces {
		if !old.Mode().IsRegular() {
			return nil, notAFile(location, old)
		}
		if w.path, err = filepath.EvalSymlinks(w.path); err != nil {
			return nil, err
		}
	}
	if err := w.stage(); err != nil {
		w.removeFolders()
		return nil, w.failed(err)
	}
	if replaces {
		_ = w.file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	return w, nil
}

func (w *writer) stage() error {
	for slot := 0; removeAbandoned(stagedPath(w.path, slot)) || slot < sweptSlots; slot++ {
	}
	for slot := range maxSlots {
		f, err := os.OpenFile(stagedPath(w.path, slot), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrNotExist) {
			if err = w.makeFolders(); err == nil {
				f, err = os.OpenFile(stagedPath(w.path, slot), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			}
		}
		switch {
		case errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist): // taken, or an abort removed the folder
		case err != nil:
			return err
		case claim(f) && stillNamed(f):
			w.file = f
			return nil
		default: // another writer took it for abandoned before it was locked
			_ = f.Close()
		}
	}
	return errors.New("no file can be made in its folder")
}

func (w *writer) makeFolders() error {
	w.made = nil
	for folder := filepath.Dir(w.path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		w.made = append(w.made, folder)
	}
	return os.MkdirAll(filepath.Dir(w.path), 0o777)
}

func stillNamed(f *os.File) bool {
	held, err := f.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(f.Name())
	return err == nil && os.SameFile(held, named)
}

// removeAbandoned removes a staged file whose writer is gone, and reports whether there was a file at all.
func removeAbandoned(path string) bool {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return false
	}
	removeIfUnclaimed(f)
	return true
}

func (w *writer) failed(err error) error {
	var onPath *fs.PathError
	var onLink *os.LinkError
	if errors.As(err, &onPath) {
		err = onPath.Err
	} else if errors.As(err, &onLink) {
		err = onLink.Err
	}
	return fmt.Errorf("writing %s: %w", w.path, err)
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		return n, w.failed(err)
	}
	// The disk works while the rest is computed, so that the commit has little to wait for.
	if w.unsent += n; w.unsent >= writeBackBytes && w.sending.CompareAndSwap(false, true) {
		w.unsent = 0
		go func() {
			defer w.sending.Store(false)
			startWriteBack(w.file)
		}()
	}
	return n, nil
}

func (w *writer) Commit() error {
	if w.ended {
		return w.failed(fs.ErrClosed)
	}
	err := w.file.Sync()
	if err == nil {
		err = whileClaimed(w.file, w.publish)
	}
	if err != nil {
		w.Abort()
		return w.failed(err)
	}
	w.ended = true
	for _, entry := range append([]string{w.path}, w.made...) {
		if err := syncFolder(filepath.Dir(entry)); err != nil {
			return w.failed(err)
		}
	}
	return nil
}

func (w *writer) publish() error {
	if !w.exclusive {
		return os.Rename(w.file.Name(), w.path)
	}
	if err := os.Link(w.file.Name(), w.path); err != nil {
		return err
	}
	_ = os.Remove(w.file.Name()) // the commit stands; the next writer sweeps
	return nil
}

func (w *writer) Abort() {
	if w.ended {
		return
	}
	w.ended = true
	_ = whileClaimed(w.file, func() error { return os.Remove(w.file.Name()) })
	w.removeFolders()
}

func (w *writer) removeFolders() {
	for _, folder := range w.made {
		_ = os.Remove(folder) // it stays if others have put files in it
	}
}
