//go:build linux || darwin

package wasm

import (
	"io/fs"
	"os"
	"syscall"
)

// reserve maps addresses outside Go's heap. Pages cost nothing until they are touched, growth copies nothing, and
// release gives them back at once.
func reserve(size int) ([]byte, error) {
	mapped, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_NORESERVE)
	return mapped[:0], err
}

func extend(reserved []byte, size int) []byte { return reserved[:size] }

func release(reserved []byte) { _ = syscall.Munmap(reserved[:cap(reserved)]) }

func isPrivate(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
