package csv

import "encoding/binary"

// markPortable sets a bit in marks for each byte of text that is a line end or the delimiter. It reads 64 bytes for
// each word of marks.
func markPortable(marks []uint64, text []byte, delimiter byte) {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	nonZero := func(w uint64) uint64 { return (w&lows + lows) | w }
	for i := range marks {
		var found uint64
		for at := 0; at < 64; at += 8 {
			w := binary.LittleEndian.Uint64(text[i*64+at:])
			hits := ^(nonZero(w^ones*uint64(delimiter))&nonZero(w^ones*'\n')&nonZero(w^ones*'\r') | lows)
			found |= (hits >> 7 * 0x0102040810204080 >> 56) << at // gathers each byte's bit
		}
		marks[i] = found
	}
}
