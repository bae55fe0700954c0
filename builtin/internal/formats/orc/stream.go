package orc

import (
	"errors"
	"fmt"
	"io"
)

const readAhead = 512 << 10

// extent is a range of a file's bytes.
type extent struct{ offset, length int64 }

// source is what the streams of one goroutine share. The first failure sticks, and reads then give zeros, so that
// decoders check once for each run.
type source struct {
	in io.ReaderAt
	decompressor
	err error
}

func (s *source) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *source) stream(e extent) *stream { return &stream{source: s, extent: e} }

// message reads a whole stream of metadata.
func (s *source) message(e extent) (m message) {
	for in := s.stream(e); in.fill(); in.ready = nil {
		if len(m)+len(in.ready) > maxMetadataBytes {
			s.fail(fmt.Errorf("its metadata is larger than the limit of %d bytes", maxMetadataBytes))
			return nil
		}
		m = append(m, in.ready...)
	}
	if !m.wellFormed() {
		s.fail(damaged("its metadata is malformed"))
	}
	return m
}

// stream reads an extent a block at a time.
type stream struct {
	*source
	extent
	next     int64  // of the first stored byte that is not in ready
	window   []byte // stored bytes from windowAt
	windowAt int64
	ready    []byte
	expanded []byte
	joined   []byte
}

// stored returns the next bytes as they are in the file, or nil.
func (s *stream) stored(count int64) []byte {
	if count > s.length-s.next {
		s.fail(errCutShort)
		return nil
	}
	if s.next < s.windowAt || s.next+count > s.windowAt+int64(len(s.window)) {
		s.window, s.windowAt = resize(s.window, int(min(max(count, readAhead), s.length-s.next))), s.next
		if err := readAt(s.in, s.window, s.offset+s.next); err != nil {
			s.fail(err)
			return nil
		}
	}
	s.next += count
	return s.window[s.next-count-s.windowAt:][:count]
}

// fill reports whether it could make ready hold a byte.
func (s *stream) fill() bool {
	for len(s.ready) == 0 && s.next < s.length && s.err == nil {
		if s.codec == codecNone {
			s.ready = s.stored(min(readAhead/8, s.length-s.next))
		} else if header := s.stored(blockHeader); header != nil {
			s.readBlock(int64(header[0]) | int64(header[1])<<8 | int64(header[2])<<16)
		}
	}
	return len(s.ready) > 0
}

func (s *stream) readBlock(header int64) {
	block := s.stored(header >> 1)
	if header&1 != 0 || s.err != nil {
		s.ready = block
	} else if out, err := s.expand(block); err != nil {
		s.fail(damaged("%w", err))
	} else {
		s.expanded = append(s.expanded[:0], out...)
		s.ready = s.expanded
	}
}

func (s *stream) byte() byte {
	if len(s.ready) == 0 && !s.fill() {
		s.fail(errCutShort)
		return 0
	}
	b := s.ready[0]
	s.ready = s.ready[1:]
	return b
}

func (s *stream) varint() (value uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := s.byte()
		if value |= uint64(b&0x7f) << shift; b < 0x80 {
			return value
		}
	}
	s.fail(damaged("a number is too long"))
	return 0
}

// appendTo grows dst only as bytes arrive, so a false count costs no memory.
func (s *stream) appendTo(dst []byte, count int) []byte {
	for count > 0 {
		if !s.fill() {
			s.fail(errCutShort)
			break
		}
		n := min(count, len(s.ready))
		dst, s.ready, count = append(dst, s.ready[:n]...), s.ready[n:], count-n
	}
	return dst
}

// take returns bytes that are good until the next read. There are fewer only after a failure.
func (s *stream) take(count int) []byte {
	if count > len(s.ready) {
		s.joined = s.appendTo(s.joined[:0], count)
		return s.joined
	}
	taken := s.ready[:count]
	s.ready = s.ready[count:]
	return taken
}

// positions are what is left of a row index's entry.
type positions []uint64

// seeker moves to the start of a row group, taking as many positions as it needs.
type seeker interface{ seek(p *positions) }

func (s *source) position(p *positions, most int64) int64 {
	if len(*p) == 0 || (*p)[0] > uint64(most) {
		s.fail(damaged("its row index does not fit its streams"))
		return 0
	}
	first := (*p)[0]
	*p = (*p)[1:]
	return int64(first)
}

func (s *stream) seek(p *positions) {
	s.next, s.ready = s.position(p, s.length), nil
	if s.codec != codecNone {
		s.take(int(s.position(p, maxBlockBytes)))
	}
}

func readAt(in io.ReaderAt, into []byte, offset int64) error {
	n, err := in.ReadAt(into, offset)
	if n == len(into) {
		return nil
	}
	if err == nil || errors.Is(err, io.EOF) {
		return errCutShort
	}
	return err
}
