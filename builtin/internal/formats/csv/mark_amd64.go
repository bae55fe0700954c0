package csv

// mark is markPortable in SSE2, which every amd64 processor has.
//
//go:noescape
func mark(marks []uint64, text []byte, delimiter byte)
