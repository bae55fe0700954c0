//go:build unix

package local

import (
	"errors"
	"os"
	"syscall"
)

func lock(f *os.File) error { return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

// claim marks a new staged file as in use. Where a file system has no locks, nobody can take it for abandoned either.
func claim(f *os.File) bool { return !errors.Is(lock(f), syscall.EWOULDBLOCK) }

// removeIfUnclaimed closes f.
func removeIfUnclaimed(f *os.File) {
	if lock(f) == nil && stillNamed(f) {
		_ = os.Remove(f.Name())
	}
	_ = f.Close()
}

// whileClaimed moves or removes a staged file, and closes it if that worked.
func whileClaimed(f *os.File, move func() error) error {
	if err := move(); err != nil {
		return err
	}
	_ = f.Close() // it is synced or unwanted
	return nil
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if errors.Is(err, os.ErrPermission) {
		return nil // a drop folder, which may be written but not read
	} else if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
