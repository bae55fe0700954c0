// Package local stores files on the machine's own disks.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/weft/weft/host/store"
)

// Store is the local file system. Its zero value is ready.
type Store struct{}

// Provider serves the locations that have no URL scheme.
func Provider() store.Provider {
	return store.Provider{
		Schemes: []string{""},
		Open:    func(context.Context, string, func(string) string) (store.Store, error) { return Store{}, nil },
	}
}

type file struct {
	*os.File
	size int64
}

func (f file) Size() int64 { return f.size }

// Open opens a regular file.
func (Store) Open(_ context.Context, location string) (store.File, error) {
	// Opening a named pipe would wait for its writer.
	if info, err := os.Stat(location); err == nil && !info.Mode().IsRegular() {
		return nil, notAFile(location, info)
	}
	f, err := os.Open(location)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return file{f, info.Size()}, nil
}

func notAFile(location string, info fs.FileInfo) error {
	if info.IsDir() {
		return fmt.Errorf("%s is a folder, not a file", location)
	}
	return fmt.Errorf("%s is a pipe or a device, not a file", location)
}

// Stat describes a file or a folder.
func (Store) Stat(_ context.Context, location string) (store.Info, error) {
	info, err := os.Stat(location)
	if errors.Is(err, syscall.ENOTDIR) {
		err = &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	}
	if err != nil {
		return store.Info{}, err
	}
	return store.Info{Location: location, Size: info.Size(), Modified: info.ModTime(), IsFolder: info.IsDir()}, nil
}

// List follows symbolic links, and leaves out files that are still being written.
func (s Store) List(ctx context.Context, folder string, recursive bool) ([]store.Info, error) {
	infos, err := s.list(ctx, folder, recursive, nil)
	slices.SortFunc(infos, func(a, b store.Info) int { return strings.Compare(a.Location, b.Location) })
	return infos, err
}

func (s Store) list(ctx context.Context, folder string, recursive bool, above []fs.FileInfo) ([]store.Info, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	self, err := os.Stat(folder)
	if isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(above, func(info fs.FileInfo) bool { return os.SameFile(info, self) }) {
		return nil, nil // a link back to a folder that is being listed
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !isMissing(err) {
		return nil, err
	}
	var infos []store.Info
	for _, entry := range entries {
		if isStaged(entry.Name()) {
			continue
		}
		info, err := s.Stat(ctx, store.Join(folder, entry.Name()))
		found := []store.Info{info}
		if err == nil && info.IsFolder && recursive {
			found, err = s.list(ctx, info.Location, true, append(above, self))
		}
		if err == nil {
			infos = append(infos, found...)
		} else if !isMissing(err) {
			return nil, err
		}
	}
	return infos, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Delete removes a file, or a folder that holds at most what killed writers left.
func (Store) Delete(_ context.Context, location string) error {
	if info, err := os.Lstat(location); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(location) // Remove reports what matters
		for _, entry := range entries {
			if isStaged(entry.Name()) {
				removeAbandoned(filepath.Join(location, entry.Name()))
			}
		}
	}
	if err := os.Remove(location); !isMissing(err) {
		return err
	}
	return nil
}
