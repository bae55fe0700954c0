//go:build !linux && !darwin

package wasm

import (
	"io/fs"
	"runtime"
)

func reserve(int) ([]byte, error) { return []byte{}, nil }

func extend(held []byte, size int) []byte { return append(held, make([]byte, size-len(held))...) }

func release([]byte) {}

// isPrivate trusts a Windows profile's access list, which a file's mode does not show.
func isPrivate(info fs.FileInfo) bool {
	return runtime.GOOS == "windows" || info.Mode().Perm()&0o022 == 0
}
