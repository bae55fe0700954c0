//go:build !amd64

package runs

func unpack(out []int32, packed []byte, width, first int) uint32 {
	return unpackEach(out, packed, width, first)
}
