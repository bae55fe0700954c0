//go:build linux || darwin

package plugin

import (
	"os"
	"syscall"
)

// lockDir keeps two commands from losing each other's change to a registration, where the file system has locks.
func lockDir(path string) (unlock func()) {
	dir, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	for syscall.Flock(int(dir.Fd()), syscall.LOCK_EX) == syscall.EINTR {
	}
	return func() { dir.Close() }
}
