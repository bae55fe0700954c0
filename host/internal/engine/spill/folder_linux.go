package spill

import (
	"os"
	"syscall"
)

// defaultFolder avoids a /tmp that is kept in memory, where spilling would free none.
func defaultFolder() string {
	if os.Getenv("TMPDIR") != "" {
		return os.TempDir()
	}
	return preferDisk(os.TempDir(), "/var/tmp")
}

func preferDisk(usual, other string) string {
	const mayWriteAndEnter = 0o3
	if inMemory(usual) && !inMemory(other) && syscall.Access(other, mayWriteAndEnter) == nil {
		return other
	}
	return usual
}

func inMemory(folder string) bool {
	const tmpfs = 0x01021994
	var info syscall.Statfs_t
	return syscall.Statfs(folder, &info) == nil && info.Type == tmpfs
}
