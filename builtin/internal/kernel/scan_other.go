//go:build !amd64

package kernel

import "github.com/weft/weft/host/vec"

// Without vector instructions, the portable loops do all of the work.

func markAtMostWide[T int32 | int64](vec.Bitmap, []T, T, T) int { return 0 }

func markEndsWide(vec.Bitmap, []byte, []byte) int { return 0 }
