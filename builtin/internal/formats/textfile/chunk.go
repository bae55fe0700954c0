package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
)

// The limits of text files.
const (
	MaxRecordBytes = 64 << 20
	MaxColumns     = 20_000
)

// DefaultChunkBytes keeps a chunk and its fields' places within the second-level cache.
const DefaultChunkBytes = 512 << 10

// slack is the spare capacity after a chunk's text, which lets it be read a word at a time.
const slack = 64

// Text is an open file, read as UTF-8.
type Text struct {
	io.Reader
	file   store.File
	stored stored
	// Size is the text's length: roughly, if the file is compressed or in another encoding.
	Size int64
}

// Open opens a file as text in an encoding, which is detected if it is "".
func Open(ctx context.Context, file format.File, encoding string) (*Text, error) {
	f, err := file.Store.Open(ctx, file.Location)
	if err != nil {
		return nil, err
	}
	text := &Text{file: f, Size: f.Size()}
	r, compressed, err := decompressed(io.NewSectionReader(f, 0, f.Size()), file.Location)
	if err == nil {
		text.Reader, text.stored, err = decoded(r, encoding)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file.Name, err), f.Close())
	}
	if compressed {
		text.Size, text.stored = 4*text.Size, stored{}
	}
	return text, nil
}

// Close closes the file.
func (t *Text) Close() error { return t.file.Close() }

// Head is the start of a file's text.
type Head struct {
	Text []byte
	// Whole says that nothing follows.
	Whole bool
	// Size is as in Text.
	Size int64
}

// ReadHead returns up to size bytes from the start of a file's text.
func ReadHead(ctx context.Context, file format.File, encoding string, size int) (Head, error) {
	text, err := Open(ctx, file, encoding)
	if err != nil {
		return Head{}, err
	}
	defer text.Close()
	head, _, err := peek(text, size)
	if err != nil {
		return Head{}, fmt.Errorf("%s: %w", file.Name, err)
	}
	return Head{head, len(head) < size, text.Size}, nil
}

// Source is a text file with the way to cut it into chunks.
type Source struct {
	File     format.File
	Encoding string
	// Skip is how many bytes of text stand before the first record, and SkipLines how many lines those are.
	Skip, SkipLines int64
	// Cut returns the length of the whole records at the start of text, which starts with a record. It may be 0.
	Cut func(text []byte) int
	// Unended says what may have made a record too long.
	Unended    string
	ChunkBytes int
	// within, if set, is the only range to read.
	within *parts.Range
}

// Chunk is whole records.
type Chunk struct {
	// Text ends in a line feed. Its reader may append to it, and must not keep it.
	Text []byte
	// Line is the number of its first line.
	Line        int64
	First, Last bool
	// ASCII says that the text is known to be nothing else.
	ASCII bool
	// next is where the following chunk starts in the file, unless the text is converted from another encoding.
	next      parts.Range
	converted bool
}

// IsUTF8 reports whether all of the text is valid.
func (c *Chunk) IsUTF8() bool { return c.ASCII || isUTF8(c.Text) }

// CountLines returns the number of line ends in text: LF, CRLF or a lone CR.
func CountLines(text []byte) int64 {
	lineEnds, _ := census(text)
	return lineEnds
}

func censusPortable(text []byte) (lineEnds int64, ascii bool) {
	ascii = asciiPrefix(text) == len(text)
	lines := bytes.Count(text, []byte{'\n'})
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 {
			return int64(lines), ascii
		}
		if text = text[i+1:]; len(text) == 0 || text[0] != '\n' {
			lines++
		}
	}
}

// LastLineEnd returns the length of the whole lines in text. A CR at the very end may be half of a CRLF.
func LastLineEnd(text []byte) int {
	for i := len(text) - 1; i >= 0; i-- {
		if text[i] == '\n' || (text[i] == '\r' && i < len(text)-1) {
			return i + 1
		}
	}
	return 0
}

// Within sets the bits from each odd one of the quotes to just before the next.
func Within(quotes uint64) uint64 {
	quotes ^= quotes << 1
	quotes ^= quotes << 2
	quotes ^= quotes << 4
	quotes ^= quotes << 8
	quotes ^= quotes << 16
	return quotes ^ quotes<<32
}

// Estimate scales a count of something in the head to the whole text.
func (h Head) Estimate(count int64) int64 {
	if h.Whole {
		return count
	}
	return max(count, int64(float64(count)*float64(h.Size)/float64(len(h.Text))))
}
