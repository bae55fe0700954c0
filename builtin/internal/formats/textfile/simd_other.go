//go:build !amd64

package textfile

import "unicode/utf8"

func census(text []byte) (lineEnds int64, ascii bool) { return censusPortable(text) }

func readNumbers(numbers []number, cells Cells, mark, short byte) {
	readNumbersPortable(numbers, cells, mark, short)
}

func isUTF8(text []byte) bool { return utf8.Valid(text) }
