package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// chunker cuts a source into chunks. It hands out blocks of a fixed size, which are read and counted side by side.
// Only passing the unfinished record of each block on to the next happens in order.
type chunker struct {
	*Source
	text *Text
	free sync.Pool

	// These belong to next.
	latest      *block
	offset, end int64

	// These belong to the one block that is being cut.
	skip, line, lineEnds      int64
	rest                      []byte // the start of a record
	retryAt                   int    // the length at which a long record is next searched for its end
	restASCII, afterCR, begun bool
	undecided, legacy         bool // whether the text is Windows-1252
	failure                   error
}

// block is a piece of the text. Its chunk is the records that end in it.
type block struct {
	previous *block
	offset   int64
	size     int
	last     bool

	buffer *[]byte
	// text[start:] is the block, after room for the rest of the one before.
	text  []byte
	start int

	once  sync.Once
	chunk *Chunk
	err   error
}

func (s *Source) open(ctx context.Context) (*chunker, error) {
	text, err := Open(ctx, s.File, s.Encoding)
	if err != nil {
		return nil, err
	}
	c := &chunker{
		Source: s, text: text, offset: text.stored.start, undecided: text.stored.mayBeLegacy,
		skip: s.Skip, line: s.SkipLines + 1, restASCII: true, end: text.Size,
	}
	if s.within != nil {
		if err := c.narrow(*s.within); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", s.File.Name, err), text.Close())
		}
	}
	return c, nil
}

// next returns io.EOF after the last block. Calls come one at a time.
func (c *chunker) next() (*block, error) {
	if c.latest != nil && c.latest.last {
		return nil, io.EOF
	}
	b := &block{previous: c.latest, offset: c.offset, size: c.ChunkBytes}
	c.latest = b
	if c.text.stored.asItIs {
		if left := c.end - c.offset; left <= int64(b.size) {
			b.size, b.last = int(left), true
		}
		c.offset += int64(b.size)
		return b, nil
	}
	if b.previous == nil {
		b.size = int(min(int64(b.size), c.text.Size+slack))
	}
	n, err := readFull(c.text, c.allot(b))
	b.text, b.last = b.text[:b.start+n], err != nil
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", c.File.Name, err)
	}
	return b, nil
}

// allot gives a block its memory, with room at the end for the values that a reader unescapes.
func (c *chunker) allot(b *block) []byte {
	if b.buffer, _ = c.free.Get().(*[]byte); b.buffer == nil {
		b.buffer = new([]byte)
	}
	b.start = b.size / 16
	*b.buffer = slices.Grow((*b.buffer)[:0], b.start+b.size+b.size/2+slack)
	b.text = (*b.buffer)[:b.start+b.size]
	return b.text[b.start:]
}

// use calls read with a block's chunk, if any record ends in the block.
func (c *chunker) use(b *block, read func(*Chunk) error) error {
	if c.prepare(b); b.err != nil {
		return b.err
	}
	if b.chunk != nil {
		if err := read(b.chunk); err != nil {
			return err
		}
	}
	c.free.Put(b.buffer)
	return nil
}

// prepare also prepares the blocks before, since their splits may never run.
func (c *chunker) prepare(b *block) {
	b.once.Do(func() {
		var err error
		if b.buffer == nil {
			err = c.readAt(c.allot(b), b.offset)
		}
		lineEnds, ascii := census(b.text[b.start:])
		if b.previous != nil {
			c.prepare(b.previous)
			b.previous = nil
		}
		if c.failure == nil && err == nil && !ascii {
			err = c.decode(b)
		}
		if c.failure == nil && err == nil {
			c.count(b, lineEnds)
			err = c.cut(b, ascii && c.restASCII)
		}
		if c.failure == nil && err != nil {
			c.failure = fmt.Errorf("%s: %w", c.File.Name, err)
		}
		b.err = c.failure
	})
}

func (c *chunker) readAt(into []byte, offset int64) error {
	n, err := c.text.file.ReadAt(into, offset)
	if n == len(into) {
		return nil
	} else if errors.Is(err, io.EOF) {
		return errors.New("the file became shorter while it was read")
	}
	return err
}

// decode does for a block that is not ASCII what a sniffer does for a stream.
func (c *chunker) decode(b *block) error {
	if c.undecided {
		at := b.offset + int64(asciiPrefix(b.text[b.start:]))
		window := make([]byte, min(sniffBytes, c.text.Size-at))
		if err := c.readAt(window, at); err != nil {
			return err
		}
		c.undecided, c.legacy = false, !mostlyUTF8(window)
	}
	if !c.legacy {
		return nil
	}
	text := bytes.NewBuffer(make([]byte, b.start, cap(b.text)))
	_, err := text.ReadFrom(fromLegacy(bytes.NewReader(b.text[b.start:])))
	b.text = text.Bytes()
	return err
}

func (c *chunker) count(b *block, lineEnds int64) {
	if text := b.text[b.start:]; len(text) > 0 {
		if c.afterCR && text[0] == '\n' {
			lineEnds--
		}
		c.lineEnds, c.afterCR = c.lineEnds+lineEnds, text[len(text)-1] == '\r'
	}
}

func (c *chunker) cut(b *block, ascii bool) error {
	skipped := min(c.skip, int64(len(b.text)-b.start))
	c.skip, b.start = c.skip-skipped, b.start+int(skipped)
	var text []byte
	long := len(c.rest) > b.start
	if long {
		text, c.rest = append(c.rest, b.text[b.start:]...), nil
	} else {
		text = b.text[b.start-len(c.rest):]
		copy(text, c.rest)
	}
	end := 0
	switch {
	case len(text) >= MaxRecordBytes+2 && c.Cut(text[:MaxRecordBytes+2]) == 0:
		return fmt.Errorf("line %d: the row is longer than the limit of %d MiB; %s", c.line, MaxRecordBytes>>20, c.Unended)
	case b.last:
		end = len(text)
	case len(text) >= min(c.retryAt, MaxRecordBytes):
		end, c.retryAt = c.Cut(text), 2*len(text)
	}
	if c.restASCII = ascii; end == 0 && long {
		c.rest = text
		return nil
	}
	if c.rest = append(c.rest[:0], text[end:]...); end == 0 && !b.last {
		return nil
	}
	if text = slices.Grow(text[:end], slack); end == 0 || text[end-1] != '\n' {
		text = append(text, '\n')
	}
	b.chunk = &Chunk{Text: text, Line: c.line, First: !c.begun, Last: b.last, ASCII: ascii}
	pending, restASCII := census(c.rest)
	c.line, c.restASCII, c.retryAt, c.begun = c.lineEnds-pending+1, restASCII, 0, true
	b.chunk.next.From, b.chunk.next.Line, b.chunk.converted = b.offset+int64(b.size-len(c.rest)), c.line, c.legacy
	return nil
}
