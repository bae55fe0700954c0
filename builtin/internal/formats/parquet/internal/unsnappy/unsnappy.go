// Package unsnappy decodes Snappy blocks. Pages of numbers hold a literal and a copy of a few bytes for each value, in
// an order that no processor predicts, so the assembly treats both kinds alike, without a branch.
package unsnappy

import "github.com/klauspost/compress/s2"

// Decode returns a block's bytes, in dst if that has just their length.
func Decode(dst, block []byte) ([]byte, error) {
	if decodeFast(dst, block) {
		return dst, nil
	}
	return s2.Decode(dst, block)
}
