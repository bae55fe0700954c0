package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// Copier is a store that can copy a file without reading it, such as by a hard link.
type Copier interface {
	// Copy is as the function Copy. It may also fail with fs.ErrExist, or with errors.ErrUnsupported.
	Copy(ctx context.Context, from, to string) error
}

// Copy makes a file that never changes appear, whole and durable, at another location in its store. A file that is
// there already must be a copy too.
func Copy(ctx context.Context, s Store, from, to string) error {
	if copier, ok := s.(Copier); ok {
		if err := copier.Copy(ctx, from, to); errors.Is(err, fs.ErrExist) {
			return nil
		} else if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	in, err := s.Open(ctx, from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := s.Create(ctx, to, false)
	if err != nil {
		return err
	}
	defer out.Abort()
	const mostBytes = 8 << 20
	copied, err := io.CopyBuffer(out, io.NewSectionReader(in, 0, in.Size()), make([]byte, min(in.Size()+1, mostBytes)))
	if err == nil && copied != in.Size() {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("copying %s: %w", from, err)
	}
	return out.Commit()
}
