//go:build !amd64

package textfile

func census(text []byte) (lineEnds int64, ascii bool) { return censusPortable(text) }

func readNumbers(numbers []number, cells Cells, mark byte) { readNumbersPortable(numbers, cells, mark) }
