package wasm

import "github.com/tetratelabs/wazero/experimental"

// memory is a guest's linear memory. It enforces the limit itself, to know when a failure came of meeting it.
type memory struct {
	bytes     []byte
	limit     uint64
	exhausted bool
}

// Allocate implements experimental.MemoryAllocator, for the one memory that a module has.
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements experimental.LinearMemory.
func (m *memory) Reallocate(size uint64) []byte {
	if size > m.limit {
		m.exhausted = true
		return nil
	}
	m.bytes = extend(m.bytes, int(size))
	return m.bytes[:size:size]
}

// Free implements experimental.LinearMemory. A guest that exits brings wazero here while it still runs, so the memory
// is released later, with the instance.
func (m *memory) Free() {}

// view returns part of the memory, which is valid until the guest next runs.
func (m *memory) view(ptr uint32, size int) ([]byte, bool) {
	if int64(ptr)+int64(size) > int64(len(m.bytes)) {
		return nil, false
	}
	return m.bytes[ptr:][:size:size], true
}
