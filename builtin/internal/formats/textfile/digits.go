package textfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

const zeroDigits = 0x3030303030303030

// eightDigits spreads a number below 10^8 over a word's bytes, the first digit lowest.
func eightDigits(n uint64) uint64 {
	fours := n/10_000 | n%10_000<<32
	hundreds := fours * 10486 >> 20 & 0x7f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}

// appendWord appends the first bytes of a word.
func appendWord(dst []byte, word uint64, length int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+length]
}

func appendUnsigned(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendWord(appendUnsigned(dst, n/1e8), eightDigits(n%1e8)|zeroDigits, 8)
	}
	digits := eightDigits(n)
	unused := bits.TrailingZeros64(digits|1<<56) &^ 7
	return appendWord(dst, (digits|zeroDigits)>>unused, 8-unused>>3)
}

func appendInteger(dst []byte, n int64) []byte {
	if n < 0 {
		return appendUnsigned(append(dst, '-'), -uint64(n))
	}
	return appendUnsigned(dst, uint64(n))
}

func appendDecimal(dst []byte, value int64, scale int) []byte {
	if scale == 0 || scale > 8 {
		return vec.Widen(value).AppendDecimal(dst, scale)
	}
	size, unit := uint64(value), uint64(fives[scale])<<scale
	if value < 0 {
		dst, size = append(dst, '-'), -size
	}
	dst = append(appendUnsigned(dst, size/unit), '.')
	return appendWord(dst, (eightDigits(size%unit)|zeroDigits)>>(64-8*scale), scale)
}

// appendFraction writes a point and hundred-millionths, without the zeros after the first digit that end them.
func appendFraction(dst []byte, fraction uint64) []byte {
	digits := eightDigits(fraction)
	return appendWord(append(dst, '.'), digits|zeroDigits, (bits.Len64(digits|1)+7)>>3)
}

// appendDouble is textual.AppendFloat. No two numbers of up to 15 digits are one double, so one that reads back as f is
// its shortest text.
func appendDouble(dst []byte, f float64) []byte {
	size := math.Abs(f)
	if size >= 1e-3 && size < 1e7 {
		if scaled := int64(size*1e8 + 0.5); float64(scaled)/1e8 == size {
			if f < 0 {
				dst = append(dst, '-')
			}
			return appendFraction(appendUnsigned(dst, uint64(scaled)/1e8), uint64(scaled)%1e8)
		}
	}
	return textual.AppendFloat(dst, f, 64)
}

// The days of the years that have four digits and no sign.
const firstPlainDay, lastPlainDay = -719528, 2932896

func appendDate(dst []byte, days int32) []byte {
	if days < firstPlainDay || days > lastPlainDay {
		return textual.AppendDate(dst, days)
	}
	year, month, day := textual.Civil(int64(days))
	digits := eightDigits(uint64(year*10_000+month*100+day)) | zeroDigits
	dst = appendWord(dst, digits&0xffffffff|digits>>32&0xffff<<40|'-'<<32|'-'<<56, 8)
	return append(dst, byte(digits>>48), byte(digits>>56))
}

func appendLocal(dst []byte, micros int64) []byte {
	days, clock := textual.FloorDiv(micros, textual.MicrosPerDay)
	if days < firstPlainDay || days > lastPlainDay {
		start := len(dst)
		dst = textual.AppendLocal(dst, micros)
		dst[start+bytes.IndexByte(dst[start:], ' ')] = 'T'
		return dst
	}
	seconds, fraction := uint64(clock)/microsPerSecond, uint64(clock)%microsPerSecond
	digits := eightDigits(seconds/3600*1e6+seconds/60%60*1000+seconds%60) | zeroDigits | ':'<<16 | ':'<<40
	if dst = appendWord(append(appendDate(dst, int32(days)), 'T'), digits, 8); fraction == 0 {
		return dst
	}
	return appendFraction(dst, fraction*100)
}
