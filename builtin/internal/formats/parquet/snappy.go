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

// snappyReader decompresses one Snappy block piece by piece. Each piece is decoded as a block of its own, which starts
// with the window as a literal. A block that cannot be cut so is decoded whole.
type snappyReader struct {
	in                 *bufio.Reader
	whole              *io.SectionReader
	size, done         int
	block, out, unread []byte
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
	const literalWithTwoByteLength = 61 << 2
	elements, err := r.in.Peek(pieceBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	length, size := wholeElements(elements)
	if length == 0 {
		return r.decodeWhole()
	}
	window := r.out[max(0, len(r.out)-snappyWindow):]
	r.block = binary.AppendUvarint(r.block[:0], uint64(len(window)+size))
	if len(window) > 0 {
		r.block = binary.LittleEndian.AppendUint16(append(r.block, literalWithTwoByteLength), uint16(len(window)-1))
	}
	r.block = append(append(r.block, window...), elements[:length]...)
	if r.out, err = unsnappy.Decode(resize(r.out, len(window)+size), r.block); err != nil {
		return r.decodeWhole()
	}
	r.unread = r.out[len(window):]
	_, err = r.in.Discard(length)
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

// wholeElements measures the first literals and copies that make about a piece: their length, and the size they give.
func wholeElements(data []byte) (length, size int) {
	for length < len(data) && size < pieceBytes {
		tag := int(data[length])
		takes, gives := 0, tag>>2+1
		switch tag & 3 {
		case 0:
			extra := max(0, gives-60)
			if length+extra >= len(data) {
				return length, size
			}
			if extra > 0 {
				var stated [4]byte
				copy(stated[:], data[length+1:][:extra])
				gives = int(binary.LittleEndian.Uint32(stated[:])) + 1
			}
			takes = 1 + extra + gives
		case 1:
			if tag>>5 == 0 && length+1 < len(data) && data[length+1] == 0 {
				return length, size // S2 reads an offset of 0 as the one before, which a piece would not know
			}
			takes, gives = 2, 4+tag>>2&7
		case 2:
			takes = 3
		default:
			takes = 5
		}
		if takes > len(data)-length {
			break
		}
		length, size = length+takes, size+gives
	}
	return length, size
}
