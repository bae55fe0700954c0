package guest

import (
	"unsafe"

	"github.com/weft/weft/abi"
)

// The exports take no receiver, so the module's one instance is a global.
var module struct {
	call    func(op int, request []byte, base uint32) int
	lent    []byte
	structs []uint32
}

// Register makes a plugin the one that the module offers. Call it from an init function, since a
// module's main never runs. Outside WebAssembly it does nothing.
func Register(p *Plugin) { module.call = p.Start(send) }

//go:wasmimport weft send
func hostSend(what int32, ptr unsafe.Pointer, size int32)

//go:wasmimport weft read_file
func hostReadFile(name string, ptr unsafe.Pointer, size int32) int32

func readFile(name string, buffer []byte) int {
	return int(hostReadFile(name, unsafe.Pointer(unsafe.SliceData(buffer)), int32(len(buffer))))
}

//go:wasmexport weft_abi_version
func exportVersion() int32 { return abi.Version }

//go:wasmexport weft_buffer
func exportBuffer(size uint32) uint32 {
	if need := int(size); need > len(module.lent) || module.lent == nil {
		// The slack spares a new buffer for each slightly larger batch; the old one is let go first.
		module.lent = nil
		fresh := make([]byte, need+min(need/4, 1<<20)+2*abi.Alignment)
		module.lent = fresh[-address(fresh)%abi.Alignment:]
	}
	return address(module.lent)
}

//go:wasmexport weft_call
func exportCall(op int32, ptr, size uint32) int32 {
	if module.call == nil {
		send(abi.SendError, abi.Encode(&abi.Error{Text: "the module never calls guest.Register: call it from an init function, as main does not run"}), nil)
		return abi.StatusFailed
	}
	return int32(module.call(int(op), module.lent[:size], ptr))
}

// address is safe to hand out for heap memory, which Go never moves.
func address[T any](s []T) uint32 {
	if len(s) == 0 {
		return 0
	}
	return uint32(uintptr(unsafe.Pointer(&s[0])))
}

func send(what int, message []byte, b *abi.Batch) {
	if b == nil {
		hostSend(int32(what), unsafe.Pointer(unsafe.SliceData(message)), int32(len(message)))
		return
	}
	if need := (abi.BatchSize + columnSize*countColumns(b.Columns)) / 4; need > len(module.structs) {
		module.structs = make([]uint32, need)
	}
	columns := module.structs[abi.BatchSize/4:]
	writeColumns(columns, b.Columns)
	*(*[6]uint32)(module.structs) = [...]uint32{0, uint32(b.Rows), uint32(len(b.Columns)), address(columns), 0, address(b.SourceRows)}
	hostSend(abi.SendBatch, unsafe.Pointer(&module.structs[0]), abi.BatchSize)
}

func countColumns(columns []abi.Column) int {
	n := len(columns)
	for i := range columns {
		n += countColumns(columns[i].Children)
	}
	return n
}

// writeColumns puts the columns' structs at the start of dst and their children's after, and returns what is left.
func writeColumns(dst []uint32, columns []abi.Column) []uint32 {
	rest := dst[len(columns)*columnSize/4:]
	for i := range columns {
		c := &columns[i]
		*(*[8]uint32)(dst[i*columnSize/4:]) = [...]uint32{uint32(c.Kind), uint32(c.Len), address(c.Validity), address(c.Offsets),
			address(c.Data), uint32(len(c.Data)), uint32(len(c.Children)), address(rest)}
		rest = writeColumns(rest, c.Children)
	}
	return rest
}
