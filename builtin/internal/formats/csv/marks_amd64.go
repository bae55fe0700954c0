package csv

import "github.com/weft/weft/builtin/internal/formats/textfile"

func markBlocks(into []marks, text []byte, delimiter, quote byte) {
	if textfile.HasAVX2() {
		markBlocksAVX2(into, text[:64*len(into)], delimiter, quote)
	} else {
		markBlocksPortable(into, text, delimiter, quote)
	}
}

// splitFields needs a span for each stop, and spareFields more.
func splitFields(fields []textfile.Span, blocks []marks) {
	if textfile.HasAVX2() {
		splitFieldsAVX2(fields, blocks)
	} else {
		splitFieldsPortable(fields, blocks)
	}
}

//go:noescape
func markBlocksAVX2(into []marks, text []byte, delimiter, quote byte)

//go:noescape
func splitFieldsAVX2(fields []textfile.Span, blocks []marks)
