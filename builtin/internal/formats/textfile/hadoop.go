package textfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
)

// hadoopReader reads Hadoop's block framing: the length of some text, then length-prefixed blocks that add up to it.
type hadoopReader struct {
	from         io.Reader
	decode       func(dst, src []byte) (int, error)
	packed, text []byte
	read         int
}

func (r *hadoopReader) Read(p []byte) (int, error) {
	for r.read == len(r.text) {
		size, err := r.length()
		if err != nil {
			return 0, err
		}
		r.text, r.read = slices.Grow(r.text[:0], size)[:size], 0
		if err := r.fill(r.text); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
	}
	n := copy(p, r.text[r.read:])
	r.read += n
	return n, nil
}

func (r *hadoopReader) fill(text []byte) error {
	for len(text) > 0 {
		size, err := r.length()
		if err != nil {
			return err
		}
		r.packed = slices.Grow(r.packed[:0], size)[:size]
		if _, err := io.ReadFull(r.from, r.packed); err != nil {
			return err
		}
		n, err := r.decode(text, r.packed)
		if err != nil {
			return err
		}
		text = text[n:]
	}
	return nil
}

func (r *hadoopReader) length() (int, error) {
	var size uint32
	if err := binary.Read(r.from, binary.BigEndian, &size); err != nil {
		return 0, err
	}
	if size > maxWindowBytes {
		return 0, fmt.Errorf("a block is larger than the limit of %d MiB", maxWindowBytes>>20)
	}
	return int(size), nil
}

func snappyBlock(dst, src []byte) (int, error) {
	size, err := s2.DecodedLen(src)
	if err != nil || size > len(dst) {
		return 0, s2.ErrCorrupt
	}
	_, err = s2.Decode(dst[:size], src)
	return size, err
}
