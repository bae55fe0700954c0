// Package wasmtest assembles tiny WebAssembly modules, which compile in a millisecond, for tests of the sandbox.
package wasmtest

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weft/weft/abi"
)

// Code is instructions, or any other part of a module.
type Code = []byte

// The ids of sections.
const (
	Types = 1 + iota
	Imports
	Functions
	Tables
	Memories
	Globals
	Exports
	Start
	Elements
	Bodies
	Data
)

// Some instructions without arguments.
const (
	Unreachable = 0x00
	End         = 0x0b
	Drop        = 0x1a
)

// Join puts pieces end to end.
func Join(pieces ...Code) Code { return slices.Concat(pieces...) }

// Sized puts its length before some content.
func Sized(content Code) Code {
	return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
}

// Section is a section that lists items.
func Section(id byte, items ...Code) Code {
	return Join(Code{id}, Sized(Join(Code{byte(len(items))}, Join(items...))))
}

// Module puts the header before sections.
func Module(sections ...Code) []byte { return Join(Code("\x00asm\x01\x00\x00\x00"), Join(sections...)) }

// Type is the type of a function of so many i32.
func Type(params, results int) Code {
	return Join(Code{0x60}, Sized(slices.Repeat(Code{0x7f}, params)), Sized(slices.Repeat(Code{0x7f}, results)))
}

// Body is a function without locals.
func Body(code ...Code) Code { return Sized(Join(Code{0}, Join(code...), Code{End})) }

// Import imports a function of a type.
func Import(module, name string, typ byte) Code {
	return Join(Sized(Code(module)), Sized(Code(name)), Code{0, typ})
}

// Export exports a function.
func Export(name string, function byte) Code { return Join(Sized(Code(name)), Code{0, function}) }

// I32 pushes constants.
func I32(values ...int32) (code Code) {
	for _, v := range values {
		for code = append(code, 0x41); v < -64 || v > 63; v >>= 7 {
			code = append(code, byte(v)|0x80)
		}
		code = append(code, byte(v)&0x7f)
	}
	return code
}

// Call calls a function with constants.
func Call(function byte, args ...int32) Code { return append(I32(args...), 0x10, function) }

// Forever repeats code.
func Forever(code ...Code) Code { return Join(Code{0x03, 0x40}, Join(code...), Code{0x0c, 0, End}) }

// Words is 32-bit values as they lie in memory.
func Words(values ...int32) (data Code) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, uint32(v))
	}
	return data
}

// The functions of a Guest.
const (
	Send = iota
	FdWrite
	PollOneoff
	RandomGet
	ReadFile
	version
	buffer
	call
	initialize
	Helper
)

// DataAt is the address of a Guest's Data.
const DataAt = 1024

// Guest is a module with the ABI's exports, a table, and 4MiB of memory.
type Guest struct {
	// Call runs for every operation, which is then done. Helper is a function that other code may call.
	Call, Initialize, Helper Code
	// StartsWithHelper makes Helper the module's start function.
	StartsWithHelper bool
	Data             []byte
	// Version and Buffer, unless they are 0, are what those exports return.
	Version, Buffer int32
}

// Assemble returns the module.
func (g Guest) Assemble() []byte {
	const wasi, pages, lent = "wasi_snapshot_preview1", 64, 1 << 16
	var start Code
	if g.StartsWithHelper {
		start = Code{Start, 1, Helper}
	}
	return Module(
		Section(Types, Type(3, 0), Type(4, 1), Type(2, 1), Type(0, 1), Type(1, 1), Type(3, 1), Type(0, 0)),
		Section(Imports, Import(abi.ImportModule, abi.ImportSend, 0), Import(wasi, "fd_write", 1), Import(wasi, "poll_oneoff", 1),
			Import(wasi, "random_get", 2), Import(abi.ImportModule, abi.ImportReadFile, 1)),
		Section(Functions, Code{3}, Code{4}, Code{5}, Code{6}, Code{6}),
		Section(Tables, Code{0x70, 0, 1}),
		Section(Memories, Code{0, pages}),
		Section(Exports, Export(abi.ExportVersion, version), Export(abi.ExportBuffer, buffer), Export(abi.ExportCall, call),
			Export("_initialize", initialize), Join(Sized(Code("memory")), Code{2, 0})),
		start,
		Section(Bodies, Body(I32(cmp.Or(g.Version, abi.Version))), Body(I32(cmp.Or(g.Buffer, lent))), Body(g.Call, I32(abi.StatusDone)),
			Body(g.Initialize), Body(g.Helper)),
		Section(Data, Join(Code{0}, I32(DataAt), Code{End}, Sized(g.Data))),
	)
}

// Describing returns a guest that answers every operation with a description.
func Describing(module *abi.Module) Guest {
	reply := abi.Encode(module)
	return Guest{Data: reply, Call: Call(Send, abi.SendReply, DataAt, int32(len(reply)))}
}
