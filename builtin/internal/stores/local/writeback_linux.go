package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack has the system start sending a file's changed pages to the disk. It promises nothing, and leaves any
// failure of the disk for the sync to report.
func startWriteBack(f *os.File) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
	}
}
