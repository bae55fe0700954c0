package abi

// These stand in for encoding/binary, which would link reflect into every guest.

// word reads the i-th little-endian uint32.
func word(b []byte, i int) uint32 {
	b = b[4*i : 4*i+4]
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
}

// long reads the i-th little-endian uint64.
func long(b []byte, i int) uint64 { return uint64(word(b, 2*i)) | uint64(word(b, 2*i+1))<<32 }

func putWord(b []byte, v uint32) { appendWord(b[:0:4], v) }

func appendWord(b []byte, v uint32) []byte {
	return append(b, byte(v), byte(v>>8), byte(v>>16), byte(v>>24))
}

func appendLong(b []byte, v uint64) []byte {
	return appendWord(appendWord(b, uint32(v)), uint32(v>>32))
}
