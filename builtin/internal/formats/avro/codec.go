package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

var errTooLarge = fmt.Errorf("it is larger than the limit of %d bytes", maxBlockBytes)

// transform compresses or decompresses a block. It may use the room in dst, which is empty, and may return src.
type transform func(dst, src []byte) ([]byte, error)

// codec makes transforms, each for one goroutine.
type codec struct{ compressor, decompressor func() transform }

func stateless(t transform) func() transform { return func() transform { return t } }

// codecNamed goes by the name in a file's header.
func codecNamed(name string) (codec, bool) {
	switch name {
	case "null":
		same := stateless(func(_, src []byte) ([]byte, error) { return src, nil })
		return codec{same, same}, true
	case "deflate":
		return codec{deflater, inflater}, true
	case "snappy":
		return codec{stateless(packSnappy), stateless(unpackSnappy)}, true
	case "zstandard":
		return codec{zstdPacker, zstdUnpacker}, true
	case "bzip2":
		return codec{
			stateless(packing(func(w io.Writer) (io.WriteCloser, error) { return bzip2writer.NewWriter(w, nil) })),
			stateless(unpacking(func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil })),
		}, true
	case "xz":
		return codec{
			stateless(packing(func(w io.Writer) (io.WriteCloser, error) { return xz.WriterConfig{DictCap: blockBytes}.NewWriter(w) })),
			stateless(unpackXZ),
		}, true
	}
	return codec{}, false
}

func packing(start func(io.Writer) (io.WriteCloser, error)) transform {
	return func(dst, src []byte) ([]byte, error) {
		out := bytes.NewBuffer(dst)
		w, err := start(out)
		if err != nil {
			return nil, err
		}
		_, err = w.Write(src)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	}
}

func unpacking(start func(io.Reader) (io.Reader, error)) transform {
	return func(dst, src []byte) ([]byte, error) {
		r, err := start(bytes.NewReader(src))
		if err != nil {
			return nil, err
		}
		out := bytes.NewBuffer(dst)
		if _, err = out.ReadFrom(io.LimitReader(r, maxBlockBytes+1)); out.Len() > maxBlockBytes {
			err = errTooLarge
		}
		return out.Bytes(), err
	}
}

func deflater() transform {
	w, err := flate.NewWriter(nil, flate.BestSpeed)
	return packing(func(out io.Writer) (io.WriteCloser, error) {
		w.Reset(out)
		return w, err
	})
}

func inflater() transform {
	r := flate.NewReader(bytes.NewReader(nil))
	return unpacking(func(in io.Reader) (io.Reader, error) { return r, r.(flate.Resetter).Reset(in, nil) })
}

func zstdPacker() transform {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	return func(dst, src []byte) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		return w.EncodeAll(src, dst), nil
	}
}

func zstdUnpacker() transform {
	const maxWindowBytes = 128 << 20
	// With a concurrency of 1 the decoder starts no goroutine, and needs no Close.
	r, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
	return unpacking(func(in io.Reader) (io.Reader, error) {
		if err != nil {
			return nil, err
		}
		return r, r.Reset(in)
	})
}

func unpackXZ(dst, src []byte) ([]byte, error) {
	// The decoder allocates whatever dictionary the first filter asks for. This code stands for 128 MiB.
	const streamHeader, largestDictionary = 12, 30
	c := cursor{data: src}
	if head := c.take(streamHeader + 2); head != nil && head[streamHeader] != 0 {
		for _, sizeFlag := range []byte{0x40, 0x80} {
			if head[streamHeader+1]&sizeFlag != 0 {
				c.long()
			}
		}
		if filter := c.take(3); filter != nil && filter[2] > largestDictionary {
			return nil, errors.New("its dictionary is larger than the limit of 128 MiB")
		}
	}
	return unpacking(func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) })(dst, src)
}

func packSnappy(dst, src []byte) ([]byte, error) {
	return binary.BigEndian.AppendUint32(s2.EncodeSnappy(dst[:cap(dst)], src), crc32.ChecksumIEEE(src)), nil
}

func unpackSnappy(dst, src []byte) ([]byte, error) {
	const bestRatio = 32
	end := max(len(src)-crc32.Size, 0)
	switch size, err := s2.DecodedLen(src[:end]); {
	case err != nil || size > bestRatio*end:
		return nil, s2.ErrCorrupt
	case size > maxBlockBytes:
		return nil, errTooLarge
	}
	dst, err := s2.Decode(dst[:cap(dst)], src[:end])
	if err == nil && crc32.ChecksumIEEE(dst) != binary.BigEndian.Uint32(src[end:]) {
		err = errors.New("its checksum does not match")
	}
	return dst, err
}
