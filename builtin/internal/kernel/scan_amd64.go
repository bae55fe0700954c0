package kernel

import (
	"golang.org/x/sys/cpu"

	"github.com/weft/weft/host/vec"
)

// markAtMostWide is markAtMost for whole words. It returns the number of values that it did.
func markAtMostWide[T int32 | int64](out vec.Bitmap, values []T, shift, limit T) int {
	words := len(values) >> 6
	if words == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	switch first := any(&values[0]).(type) {
	case *int32:
		atMost32(&out[0], first, words, int64(shift), int64(limit))
	case *int64:
		atMost64(&out[0], first, words, int64(shift), int64(limit))
	}
	return words << 6
}

// markEndsWide marks the places at which the needle's first and last bytes fit, for whole words. It returns the number
// of places that it did.
func markEndsWide(out vec.Bitmap, data, needle []byte) int {
	last := len(needle) - 1
	words := (len(data) - last) >> 6
	if words <= 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	bothEqual(&out[0], &data[0], &data[last], words, int64(needle[0]), int64(needle[last]))
	return words << 6
}

//go:noescape
func atMost32(out *uint64, values *int32, words int, shift, limit int64)

//go:noescape
func atMost64(out *uint64, values *int64, words int, shift, limit int64)

//go:noescape
func bothEqual(out *uint64, a, b *byte, words int, x, y int64)
