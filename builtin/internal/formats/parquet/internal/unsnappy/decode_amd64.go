package unsnappy

import "golang.org/x/sys/cpu"

const (
	// margin is how far past an element's start the assembly may read and write.
	margin = 96
	// stride bounds one call of the assembly, during which the collector must wait.
	stride = 1 << 20
)

// tables is what the assembly knows of each tag, and of each offset up to 16.
type tables struct {
	length     [256]uint32 // 0 if the element is left to Go
	offsetMask [256]uint32 // of the two bytes after the tag
	offsetHigh [256]uint32
	// leastOffset is the offset from which one move of 32 bytes does the element, and does not wait for recent stores.
	leastOffset [256]uint32
	// leastPairOffset is the same for a copy of 4 to 8 bytes, and lastFour is the factor that shifts its last four.
	leastPairOffset [256]uint32
	lastFour        [256]uint64
	pattern         [17][16]byte // repeats the first bytes
	step            [17]uint32   // the bytes in the pattern's whole repeats
}

var known = makeTables()

func makeTables() (t tables) {
	const never = 1 << 16
	for tag := range uint32(256) {
		length, least := tag>>2+1, uint32(17)
		switch tag & 3 {
		case literal:
			if least = 0; length > longestShortLiteral {
				length = 0
			}
		case copy1:
			length, t.offsetMask[tag], t.offsetHigh[tag] = 4+tag>>2&7, 0xff, tag>>5<<8
		case copy2:
			least, t.offsetMask[tag] = max(least, length), 0xffff
		case copy4:
			length = 0
		}
		if length == 0 || length > 32 {
			least = never
		}
		t.length[tag], t.leastOffset[tag] = length, least
		if t.leastPairOffset[tag] = never; tag&3 != literal && length >= 4 && length <= 8 {
			t.leastPairOffset[tag], t.lastFour[tag] = length, 1<<(8*(length-4))
		}
	}
	for offset := 1; offset <= 16; offset++ {
		for i := range 16 {
			t.pattern[offset][i] = byte(i % offset)
		}
		t.step[offset] = uint32(16 - 16%offset)
	}
	return t
}

// decodeShort decodes elements from src[s] to dst[d], until one is long or wrong, or would start at an end.
// Each slice must go on for margin bytes past its end.
//
//go:noescape
func decodeShort(dst, src *byte, d, s, dEnd, sEnd int, t *tables) (nextD, nextS int)

func hasAssembly() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI2 }

// decodeMany decodes what the assembly can, which may be nothing.
func decodeMany(dst, src []byte, d, s int) (nextD, nextS int) {
	if dEnd, sEnd := len(dst)-margin, len(src)-margin; d < dEnd && s < sEnd && hasAssembly() {
		return decodeShort(&dst[0], &src[0], d, s, min(dEnd, d+stride), sEnd, &known)
	}
	return d, s
}
