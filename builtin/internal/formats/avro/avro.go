// Package avro reads and writes Avro object container files, straight to and from columns.
package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

const (
	magic     = "Obj\x01"
	syncBytes = 16
)

// The limits of a file.
const (
	maxHeaderBytes = 64 << 20
	maxBlockBytes  = 512 << 20
	// maxFields counts a named type's fields at each use.
	maxFields = 1 << 17
	// maxRowValues counts the NULL fields of a NULL record too.
	maxRowValues = 1 << 26
)

var errCutShort = errors.New("it is cut short")

// Format returns the Avro format.
func Format() format.Format {
	return format.Format{
		Name: "avro", Extensions: []string{".avro"}, Open: open, Create: create,
		Recognise: func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) },
	}
}

type dataset struct {
	file        format.File
	size, start int64
	rows        int64
	root        *node
	codec       codec
	sync        [syncBytes]byte
	// julian marks a file in which Spark counted old dates by the Julian calendar.
	julian bool
	warn   func(message string)
	warned sync.Map
}

func open(ctx context.Context, file format.File, options format.ReadOptions) (format.Dataset, error) {
	in, err := file.Store.Open(ctx, file.Location)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	file.Name = cmp.Or(file.Name, file.Location)
	d := &dataset{file: file, size: in.Size(), warn: options.Warn}
	if err := d.load(io.NewSectionReader(in, 0, min(d.size, maxHeaderBytes))); err != nil {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			if err = errCutShort; d.size > maxHeaderBytes {
				err = fmt.Errorf("its header is longer than the limit of %d bytes", maxHeaderBytes)
			}
		}
		return nil, fmt.Errorf("%s: cannot be read as Avro: %w", file.Name, err)
	}
	return d, nil
}

func (d *dataset) load(section *io.SectionReader) error {
	in := bufio.NewReaderSize(section, 16<<10)
	if head, err := in.Peek(len(magic)); err != nil {
		return err
	} else if string(head) != magic {
		return errors.New("it does not start as an Avro container file does")
	}
	_, _ = in.Discard(len(magic)) // it was just peeked
	metadata, err := readMetadata(in, section.Size())
	if err != nil {
		return err
	}
	if _, err := io.ReadFull(in, d.sync[:]); err != nil {
		return err
	}
	read, _ := section.Seek(0, io.SeekCurrent) // it cannot fail
	d.start = read - int64(in.Buffered())
	var known bool
	if d.codec, known = codecNamed(cmp.Or(metadata["avro.codec"], "null")); !known {
		return fmt.Errorf("its codec %.40q is unknown", metadata["avro.codec"])
	}
	_, legacy := metadata["org.apache.spark.legacyDateTime"]
	d.julian = legacy || strings.HasPrefix(metadata["org.apache.spark.version"], "2.")
	// The first block stands for all. A scan reports it if it is damaged.
	rows, _ := binary.ReadVarint(in)
	if size, _ := binary.ReadVarint(in); rows > 0 && size >= 0 {
		d.rows = int64(min(float64(rows)*float64(d.size-d.start)/(float64(size)+syncBytes), 1<<50))
	}
	d.root, err = parseSchema(metadata["avro.schema"])
	return err
}

func readMetadata(in *bufio.Reader, limit int64) (map[string]string, error) {
	metadata := map[string]string{}
	for {
		count, err := binary.ReadVarint(in)
		if count < 0 && err == nil {
			count = -count
			_, err = binary.ReadVarint(in)
		}
		if count == 0 || err != nil {
			return metadata, err
		}
		for range count {
			var pair [2]strings.Builder
			for i := range pair {
				length, err := binary.ReadVarint(in)
				if err == nil && (length < 0 || length > limit) {
					err = io.ErrUnexpectedEOF
				}
				if err == nil {
					_, err = io.CopyN(&pair[i], in, length)
				}
				if err != nil {
					return nil, err
				}
			}
			metadata[pair[0].String()] = pair[1].String()
		}
	}
}

func (d *dataset) Schema() vec.Schema { return d.root.t.Fields }

func (d *dataset) EstimateRows() int64 { return d.rows }

func (d *dataset) warnOnce(column, message string) {
	if _, told := d.warned.LoadOrStore(column, true); !told && d.warn != nil {
		d.warn(fmt.Sprintf("%s: column %s: %s", d.file.Name, column, message))
	}
}
