package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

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
	file store.File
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
		text.Reader, err = decoded(r, encoding)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file.Name, err), f.Close())
	}
	if compressed {
		text.Size *= 4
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
}

// Chunk is whole records.
type Chunk struct {
	// Text ends in a line feed. Its reader may append to it, and must not keep it.
	Text []byte
	// Line is the number of its first line.
	Line        int64
	First, Last bool
}

// CountLines returns the number of line ends in text: LF, CRLF or a lone CR.
func CountLines(text []byte) int64 {
	lines := bytes.Count(text, []byte{'\n'})
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 {
			return int64(lines)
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

// chunker cuts a source into chunks, on one goroutine.
type chunker struct {
	*Source
	text           *Text
	line           int64
	rest           []byte // read, and waiting for a chunk
	started, ended bool
	free           sync.Pool
}

func (s *Source) open(ctx context.Context) (*chunker, error) {
	text, err := Open(ctx, s.File, s.Encoding)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, text, s.Skip); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(fmt.Errorf("%s: %w", s.File.Name, err), text.Close())
	}
	return &chunker{Source: s, text: text, line: s.SkipLines + 1}, nil
}

// next returns io.EOF after the last chunk. The caller gives each chunk back to free when it has done with it.
func (c *chunker) next() (*Chunk, error) {
	if c.ended {
		return nil, io.EOF
	}
	chunk, ok := c.free.Get().(*Chunk)
	if !ok {
		chunk = new(Chunk)
	}
	text, err := c.fill(append(chunk.Text[:0], c.rest...))
	if err != nil {
		c.ended = true
		return nil, err
	}
	*chunk = Chunk{Line: c.line, First: !c.started, Last: c.ended}
	c.line, c.started = c.line+CountLines(text), true
	if len(text) == 0 || text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	chunk.Text = text
	return chunk, nil
}

func (c *chunker) fill(text []byte) ([]byte, error) {
	size := c.ChunkBytes
	if !c.started {
		size = int(min(int64(size), c.text.Size+slack))
	}
	for ; ; size *= 2 {
		size = min(max(size, 2*len(text)), MaxRecordBytes+2)
		text = slices.Grow(text, size+slack-len(text))
		n, err := readFull(c.text, text[len(text):size])
		text = text[:len(text)+n]
		if c.ended = errors.Is(err, io.EOF); c.ended {
			return text, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", c.File.Name, err)
		}
		if cut := c.Cut(text); cut > 0 {
			c.rest = append(c.rest[:0], text[cut:]...)
			return text[:cut], nil
		}
		if len(text) > MaxRecordBytes {
			return nil, fmt.Errorf("%s: line %d: the row is longer than the limit of %d MiB; %s",
				c.File.Name, c.line, MaxRecordBytes>>20, c.Unended)
		}
	}
}

// Estimate scales a count of something in the head to the whole text.
func (h Head) Estimate(count int64) int64 {
	if h.Whole {
		return count
	}
	return max(count, int64(float64(count)*float64(h.Size)/float64(len(h.Text))))
}
