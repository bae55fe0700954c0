// Package store says what weft needs from a place that holds files.
//
// A location is an absolute local path with forward slashes, or a URL such as s3://bucket/key. Nothing in it is escaped.
package store

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
)

// Store holds files. It is safe for concurrent use. Errors name the location; a missing file is fs.ErrNotExist.
type Store interface {
	Open(ctx context.Context, location string) (File, error)
	// Stat describes a file or a folder.
	Stat(ctx context.Context, location string) (Info, error)
	// List returns what is directly in a folder, or with recursive every file under it, ordered by location.
	// A missing folder is empty.
	List(ctx context.Context, folder string, recursive bool) ([]Info, error)
	// Create starts a file that nobody sees until its Commit. With exclusive, Commit fails with fs.ErrExist if the file
	// is there by then, even from another process; without, it replaces the file at once.
	Create(ctx context.Context, location string, exclusive bool) (Writer, error)
	// Delete removes a file or an empty folder. A missing one is no error.
	Delete(ctx context.Context, location string) error
}

// Info describes a file or a folder.
type Info struct {
	Location string
	Size     int64
	Modified time.Time
	IsFolder bool
}

// File is an open file. ReadAt is safe for concurrent use.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Writer is a file being written.
type Writer interface {
	io.Writer
	// Commit makes the whole file durable and visible.
	Commit() error
	// Abort leaves nothing behind. After Commit it does nothing.
	Abort()
}

// Provider opens the stores of some URL schemes. The scheme of a local path is "".
type Provider struct {
	Schemes []string
	// Open returns the store for a location's bucket. Setting gives a key of the configuration, or "".
	Open func(ctx context.Context, location string, setting func(key string) string) (Store, error)
}

// Scheme returns a location's URL scheme in lower case, or "" for a local path.
func Scheme(location string) string {
	scheme, _, found := strings.Cut(location, "://")
	if !found || strings.ContainsAny(scheme, `/\`) {
		return ""
	}
	return strings.ToLower(scheme)
}

// Join returns the location of a path within a folder.
func Join(folder string, path ...string) string {
	return strings.Join(append([]string{strings.TrimSuffix(folder, "/")}, path...), "/")
}

// ReadFile returns a whole file, and refuses one of more than limit bytes.
func ReadFile(ctx context.Context, s Store, location string, limit int64) ([]byte, error) {
	file, err := s.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Size() > limit {
		return nil, fmt.Errorf("%s has %d bytes, more than the limit of %d", location, file.Size(), limit)
	}
	data := make([]byte, file.Size())
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, file.Size()), data); err != nil {
		return nil, fmt.Errorf("reading %s: %w", location, err)
	}
	return data, nil
}

// WriteFile writes and commits a whole file.
func WriteFile(ctx context.Context, s Store, location string, data []byte, exclusive bool) error {
	w, err := s.Create(ctx, location, exclusive)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}
