// Package textfile holds what the text formats share: compression, encodings, cutting a file into chunks of whole
// records, inferring types, and the text of values.
package textfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/weft/weft/host/diag"
)

// maxWindowBytes bounds what a decompressor holds at once.
const maxWindowBytes = 128 << 20

// compressor writes one complete stream after each Reset. Every codec's streams may be laid end to end.
type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

type codec struct {
	name       string
	extensions []string
	starts     func(head []byte) bool
	reader     func(io.Reader) (io.Reader, error)
	writer     func() (compressor, error)
	// block decodes one block of the framing that Hadoop and Spark use for the codec, which has no signature.
	block func(dst, src []byte) (int, error)
}

func signature(magic string) func([]byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }
}

func codecs() []codec {
	return []codec{{
		name: "gzip", extensions: []string{".gz", ".gzip"}, starts: signature("\x1f\x8b"),
		reader: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		writer: func() (compressor, error) { return gzip.NewWriter(nil), nil },
	}, {
		name: "bzip2", extensions: []string{".bz2", ".bzip2"},
		starts: func(head []byte) bool {
			return len(head) >= 10 && string(head[:3]) == "BZh" &&
				(string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17rE8P\x90")
		},
		reader: func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
		writer: func() (compressor, error) {
			w, err := bzip2writer.NewWriter(nil, nil)
			return bzip2Compressor{w}, err
		},
	}, {
		name: "lz4", extensions: []string{".lz4"}, starts: signature("\x04\x22\x4d\x18"),
		reader: func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil },
		writer: func() (compressor, error) { return lz4.NewWriter(nil), nil },
		block:  func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) },
	}, {
		name: "snappy", extensions: []string{".snappy", ".sz"}, starts: signature("\xff\x06\x00\x00sNaPpY"),
		reader: func(r io.Reader) (io.Reader, error) { return s2.NewReader(r), nil },
		writer: func() (compressor, error) {
			return s2.NewWriter(nil, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)), nil
		},
		block: snappyBlock,
	}, {
		name: "zstd", extensions: []string{".zst", ".zstd"},
		starts: func(head []byte) bool {
			skippable := len(head) >= 4 && head[0]>>4 == 5 && string(head[1:4]) == "\x2a\x4d\x18"
			return skippable || signature("\x28\xb5\x2f\xfd")(head)
		},
		reader: func(r io.Reader) (io.Reader, error) {
			// With a concurrency of 1 the decoder starts no goroutine, and needs no Close.
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
		},
		writer: func() (compressor, error) {
			return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		},
	}}
}

type bzip2Compressor struct{ *bzip2writer.Writer }

func (c bzip2Compressor) Reset(w io.Writer) { _ = c.Writer.Reset(w) } // it cannot fail

// codecNamed returns nil for no compression.
func codecNamed(name string) (*codec, error) {
	name = strings.ToLower(name)
	if name == "" || name == "none" || name == "uncompressed" {
		return nil, nil
	}
	names := []string{"none"}
	for _, c := range codecs() {
		if c.name == name {
			return &c, nil
		}
		names = append(names, c.name)
	}
	return nil, diag.Errorf(diag.Span{}, "text cannot be compressed with %q", name).WithHint(diag.Suggest(name, names))
}

// Extension returns a file name's extension in lower case, and the codec that a further extension names, if any:
// ".csv" and "gzip" for "a.CSV.gz".
func Extension(name string) (extension, compression string) {
	name = strings.ToLower(name)
	extension = path.Ext(name)
	for _, c := range codecs() {
		if slices.Contains(c.extensions, extension) {
			return path.Ext(strings.TrimSuffix(name, extension)), c.name
		}
	}
	return extension, ""
}

// decompressed returns a file's text. The content decides; the name only says where to expect Hadoop's framing.
func decompressed(file *io.SectionReader, name string) (text io.Reader, compressed bool, err error) {
	head := make([]byte, min(16, file.Size()))
	if n, err := file.ReadAt(head, 0); n < len(head) {
		return nil, false, err
	}
	_, named := Extension(name)
	for _, c := range codecs() {
		switch {
		case c.starts(head):
			if text, err = c.reader(bufio.NewReaderSize(file, 256<<10)); err != nil {
				return nil, true, damaged(c.name, err)
			}
		case c.name == named && c.block != nil && len(head) > 0 && head[0] <= maxWindowBytes>>24:
			text = &hadoopReader{from: bufio.NewReader(file), decode: c.block}
		default:
			continue
		}
		return &codecReader{text, c.name}, true, nil
	}
	for magic, kind := range map[string]string{
		"PK\x03\x04": "a zip archive or an Excel workbook", "\xfd7zXZ\x00": "compressed with xz",
		"\xd0\xcf\x11\xe0": "an Excel workbook", "%PDF-": "a PDF document", "SQLite format 3\x00": "a SQLite database",
	} {
		if signature(magic)(head) {
			return nil, false, fmt.Errorf("it is %s, which cannot be read as text", kind)
		}
	}
	return file, false, nil
}

// codecReader keeps a cut file from passing for one that has ended.
type codecReader struct {
	io.Reader
	name string
}

func (r *codecReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader ends with the bare value
		err = damaged(r.name, err)
	}
	return n, err
}

func damaged(codec string, err error) error {
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return fmt.Errorf("its %s window needs more than the limit of %d MiB", codec, maxWindowBytes>>20)
	}
	return fmt.Errorf("its %s data is damaged or cut short: %s", codec, err.Error())
}

// DelimiterOf returns the delimiter that an extension suggests.
func DelimiterOf(extension string) string {
	switch extension {
	case ".tsv", ".tab":
		return "\t"
	case ".psv":
		return "|"
	}
	return ","
}
