package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Copy makes a hard link, and the folders above it.
func (Store) Copy(_ context.Context, from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	w := &writer{path: filepath.FromSlash(to)}
	if err = w.makeFolders(); err == nil {
		err = os.Link(from, w.path)
	}
	if errors.Is(err, fs.ErrExist) {
		return err
	} else if err != nil {
		// The file system has no links, or the folder has just been removed. A plain copy reports any other cause.
		return errors.ErrUnsupported
	}
	for _, entry := range append([]string{w.path}, w.made...) {
		if err := syncFolder(filepath.Dir(entry)); err != nil && !isMissing(err) {
			return w.failed(err)
		}
	}
	return nil
}
