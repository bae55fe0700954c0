// Package unsnappy decodes Snappy blocks. Its assembly has a loop for pages of numbers, which hold a tiny literal and
// copy for each value, and one for text, whose order no processor predicts, that treats both kinds alike.
package unsnappy

import "github.com/klauspost/compress/s2"

// Decode returns a block's bytes, in dst if that has just their length.
func Decode(dst, block []byte) ([]byte, error) {
	if decodeFast(dst, block) {
		return dst, nil
	}
	return s2.Decode(dst, block)
}
