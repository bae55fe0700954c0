package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/formats/parquet/internal/unsnappy"
)

// snappyWindow is how far back Google's compressor copies from. The format allows more.
const snappyWindow = 64 << 10

// snappyReader decompresses one Snappy block piece by piece. A block that cannot be cut so is decoded whole.
type snappyReader struct {
	in          *bufio.Reader
	whole       *io.SectionReader
	size, done  int
	out, unread []byte
}

func newSnappyReader(in *bufio.Reader, whole *io.SectionReader, size int) (io.Reader, error) {
	stated, err := binary.ReadUvarint(in)
	if err == nil && stated != uint64(size) {
		err = errPageSize
	}
	return &snappyReader{in: in, whole: whole, size: size}, err
}

func (r *snappyReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.done >= r.size {
			return 0, io.EOF
		}
		if err := r.decodePiece(); err != nil {
			return 0, err
		}
		r.done += len(r.unread)
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *snappyReader) decodePiece() error {
	elements, err := r.in.Peek(pieceBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	window := r.out[max(0, len(r.out)-snappyWindow):]
	r.out = resize(r.out, snappyWindow+pieceBytes)
	end, used := unsnappy.Continue(r.out, copy(r.out, window), elements)
	if used == 0 {
		return r.decodeWhole()
	}
	r.out, r.unread = r.out[:end], r.out[len(window):end]
	_, err = r.in.Discard(used)
	return err
}

func (r *snappyReader) decodeWhole() error {
	page := make([]byte, r.whole.Size())
	if _, err := io.ReadFull(io.NewSectionReader(r.whole, 0, r.whole.Size()), page); err != nil {
		return err
	}
	out, err := new(decompressor).decompress(meta.Snappy, page, r.size)
	if err == nil {
		r.unread = out[r.done:]
	}
	return err
}
