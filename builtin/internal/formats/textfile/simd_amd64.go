package textfile

import (
	"unicode/utf8"

	"golang.org/x/sys/cpu"
)

// HasAVX2 reports whether the processor runs the text formats' assembly.
func HasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 }

func census(text []byte) (lineEnds int64, ascii bool) {
	if !HasAVX2() || len(text) <= 32 {
		return censusPortable(text)
	}
	whole := (len(text) - 1) &^ 31
	lineEnds, ascii = censusPortable(text[whole:])
	more, highBits := censusAVX2(text[:whole+1])
	return lineEnds + more, ascii && highBits == 0
}

func readNumbers(numbers []number, cells Cells, mark, short byte) {
	if !HasAVX2() || len(numbers) == 0 {
		readNumbersPortable(numbers, cells, mark, short)
		return
	}
	readNumbersAVX2(numbers, cells.Text, cells.Spans[:(len(numbers)-1)*cells.Stride+1], cells.Stride, mark, short)
}

func isUTF8(text []byte) bool {
	const behind = 3
	var first, last [behind + 32]byte
	if !HasAVX2() || len(text) < len(first) {
		return utf8.Valid(text)
	}
	whole := (len(text) - behind) &^ 31
	copy(first[behind:], text)
	copy(last[:], text[whole:])
	return isUTF8AVX2(first[:]) && isUTF8AVX2(text[:behind+whole]) && isUTF8AVX2(last[:])
}

// censusAVX2 takes a multiple of 32 bytes, and one more that only says whether a CR stands alone.
//
//go:noescape
func censusAVX2(text []byte) (lineEnds int64, highBits uint32)

//go:noescape
func readNumbersAVX2(numbers []number, text []byte, spans []Span, stride int, mark, short byte)

// isUTF8AVX2 checks each byte after the first three, a multiple of 32, against those before it.
//
//go:noescape
func isUTF8AVX2(text []byte) bool
