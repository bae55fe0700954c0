package vec

import (
	"strings"
	"unsafe"
)

// Plain is the Go types without pointers that columns and kernels keep in slices.
type Plain interface {
	Fixed | int | uint8 | uint16 | uint32 | uint64
}

// Unset is make without the cost of zeroing: the elements hold whatever the memory held before. The caller must write
// every element that stays within the slice's length, those under a NULL too, or stale memory could reach a file or a
// plugin.
func Unset[T Plain](count int) []T {
	const worthwhile, largest = 256, 1 << 30
	if count < worthwhile || count > largest {
		return make([]T, count)
	}
	// A Builder is the one exported way to memory that is not cleared. Blocks of this size are aligned to 8 bytes.
	var zero T
	var b strings.Builder
	b.Grow(count * int(unsafe.Sizeof(zero)))
	b.WriteByte(0)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.StringData(b.String()))), count)
}

// Grow is slices.Grow without the cost of zeroing. What lies past the length is stale, as in Unset.
func Grow[T Plain](values []T, more int) []T {
	if cap(values)-len(values) >= more {
		return values
	}
	grown := Unset[T](max(len(values)+more, cap(values)+cap(values)/2))
	return grown[:copy(grown, values)]
}
