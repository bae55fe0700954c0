//go:build !amd64

package csv

func mark(marks []uint64, text []byte, delimiter byte) { markPortable(marks, text, delimiter) }
