// Package orc reads and writes ORC files of versions 0.11 and 0.12.
//
// Reading runs tail → type tree (node) → stripe → streams → run-length decoders → columns. Writing runs the other way,
// a stripe for each chunk. Floats are copied as they lie in memory, so a machine must be little-endian.
package orc

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/weft/weft/host/format"
)

const magic = "ORC"

// The limits of a file.
const (
	maxMetadataBytes = 256 << 20
	maxTypes         = 1 << 17
	maxStripeRows    = 1 << 31
	maxBatchElements = 1 << 26 // also of a dictionary
	maxBatchBytes    = 1 << 30 // of one string column, or of a dictionary
)

// The kinds of stream.
const (
	streamPresent    = 0
	streamData       = 1
	streamLength     = 2
	streamDictionary = 3
	streamSecondary  = 5
	streamRowIndex   = 6
	streamBloom      = 8
)

// The encodings of a column.
const (
	encodingDirect = iota
	encodingDictionary
	encodingDirectV2
	encodingDictionaryV2
)

// The programs that write files. ORC assigns the small numbers, so weft's lies far from them.
const (
	writerJava = 0
	writerWeft = 0x7765
)

// The calendars that a footer may name.
const (
	calendarHybrid    = 1
	calendarProleptic = 2
)

var errCutShort = errors.New("the data ends too early")

func damaged(what string, args ...any) error { return fmt.Errorf("it is damaged: "+what, args...) }

// Format returns the ORC format.
func Format() format.Format {
	return format.Format{Name: "orc", Extensions: []string{".orc"}, Recognise: recognise, Open: open, Create: create}
}

// recognise wants a control byte after the magic, as a line of text may start with ORC too.
func recognise(head []byte) bool {
	rest, ok := bytes.CutPrefix(head, []byte(magic))
	return ok && bytes.ContainsAny(rest[:min(len(rest), 16)], "\x00\x01\x02\x03\x08")
}
