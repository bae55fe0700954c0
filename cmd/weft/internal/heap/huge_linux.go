//go:build !race

package heap

import (
	"bytes"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages makes the next size bytes of the heap take one page fault for every 2 MiB, and not for every 4 KiB.
//
// Go maps its heap piece by piece as it grows, and each mapping forgets earlier advice. It never unmaps, though. So
// this allocates one block, advises it and frees it untouched, which costs addresses and no memory.
func adviseHugePages(size int64) {
	mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	refused := strings.Contains(os.Getenv("GODEBUG"), "disablethp=1")
	if !bytes.Contains(mode, []byte("[madvise]")) || refused || size > math.MaxInt/4 || !canMap(2*int(size)) {
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or the block would set off a collection that cannot free it
	limit := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(max(limit, limit+size)) // the sum wraps if there is no limit
	adviseBlock(int(size))
	debug.FreeOSMemory() // tells the runtime that the block holds no memory, and needs no clearing
	debug.SetMemoryLimit(limit)
}

//go:noinline
func adviseBlock(size int) {
	var block strings.Builder // unlike make, it never clears what it allocates
	block.Grow(size)
	block.WriteByte(0)
	_ = unix.Madvise(unsafe.Slice(unsafe.StringData(block.String()), size), unix.MADV_HUGEPAGE) // only advice
}

// canMap reports whether the system grants so many addresses. Go ends the process when it is refused them.
func canMap(size int) bool {
	trial, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	return err == nil && unix.Munmap(trial) == nil
}
