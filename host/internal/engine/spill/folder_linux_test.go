package spill

import (
	"path/filepath"
	"testing"
)

func TestDefaultFolderIsOnDisk(t *testing.T) {
	const memory = "/dev/shm"
	disk := t.TempDir()
	if t.Setenv("TMPDIR", memory); defaultFolder() != memory {
		t.Errorf("with TMPDIR set, got %s", defaultFolder())
	}
	if !inMemory(memory) || inMemory(disk) {
		t.Skip("this needs one folder in memory and one on disk")
	}
	for _, c := range [][3]string{{memory, disk, disk}, {disk, memory, disk}, {memory, filepath.Join(disk, "missing"), memory}} {
		if got := preferDisk(c[0], c[1]); got != c[2] {
			t.Errorf("of %s and %s, got %s", c[0], c[1], got)
		}
	}
}
