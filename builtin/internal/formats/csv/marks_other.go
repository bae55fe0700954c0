//go:build !amd64

package csv

import "github.com/weft/weft/builtin/internal/formats/textfile"

func markBlocks(into []marks, text []byte, delimiter, quote byte) {
	markBlocksPortable(into, text, delimiter, quote)
}

func splitFields(fields []textfile.Span, blocks []marks) { splitFieldsPortable(fields, blocks) }
