package staging

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/process/wire"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/columns"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const (
	// A batch that is written has at most batchBytes, unless it is one row. Batches under gatherRows are joined.
	batchBytes = 8 << 20
	gatherRows = 2048
)

// Encoder writes batches as parts of the kind wire.PartBatch.
type Encoder struct {
	to       io.Writer
	schema   vec.Schema
	carriers vec.Schema
	fields   []abi.Field
	columns  columns.Encoder
	part     []byte

	gathered []vec.Batch
	rows     int
	bytes    int64
}

// NewEncoder returns an encoder that gives each part to one call of Write.
func NewEncoder(to io.Writer, schema vec.Schema) *Encoder {
	carriers := Carriers(schema)
	return &Encoder{to: to, schema: schema, carriers: carriers, fields: plugin.FieldsOf(carriers)}
}

// Add writes a batch, or keeps a small one for later.
func (e *Encoder) Add(batch vec.Batch) error {
	for from, to := 0, 0; from < batch.Rows; from = to {
		to = from + batch.Fit(from, batchBytes)
		piece := batch.Slice(from, to).Flat()
		e.gathered, e.rows, e.bytes = append(e.gathered, piece), e.rows+piece.Rows, e.bytes+piece.Bytes()
		if e.rows >= gatherRows || e.bytes >= batchBytes/2 {
			if err := e.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush writes what Add has kept.
func (e *Encoder) Flush() error {
	if e.rows == 0 {
		return nil
	}
	batch := e.gathered[0]
	if len(e.gathered) > 1 {
		batch = vec.ConcatBatches(e.schema, e.gathered)
	}
	e.gathered, e.rows, e.bytes = nil, 0, 0
	encoded, err := e.columns.Batches([]plan.TransformRows{{Batch: converted(batch, e.carriers)}})
	if err != nil {
		return errors.New("a row is over the limit of 2GiB for a run on Spark")
	}
	if e.part, err = wire.AppendBatch(e.part[:0], e.fields, &encoded[0]); err != nil {
		return err
	}
	_, err = e.to.Write(e.part)
	return err
}

func converted(batch vec.Batch, to vec.Schema) vec.Batch {
	out := vec.Batch{Columns: make([]*vec.Column, len(to)), Rows: batch.Rows}
	for i, field := range to {
		out.Columns[i] = convert(batch.Columns[i], field.Type)
	}
	return out
}

// Decode returns a copy of the batch in the content of a wire.PartBatch.
func Decode(content []byte, schema vec.Schema) (vec.Batch, error) {
	batch, fields, _, err := wire.ReadBatch(content)
	if err != nil {
		return vec.Batch{}, fmt.Errorf("a batch of rows cannot be read: %w", err)
	}
	carriers := Carriers(schema)
	if len(fields) != len(carriers) {
		return vec.Batch{}, fmt.Errorf("internal error: a batch has %d columns, not %d", len(fields), len(carriers))
	}
	for i, want := range plugin.FieldsOf(carriers) {
		if !alike(fields[i].Type, want.Type) {
			return vec.Batch{}, fmt.Errorf("internal error: column %q came as %s, not %s", want.Name, fields[i].Type, want.Type)
		}
	}
	giveOffsets(batch.Columns)
	return converted(vec.Batch{Columns: columns.Decode(carriers, batch.Columns), Rows: batch.Rows}, schema), nil
}

// alike compares types, but not the names in them.
func alike(a, b abi.Type) bool {
	return a.Kind == b.Kind && a.Precision == b.Precision && a.Scale == b.Scale &&
		slices.EqualFunc(a.Children, b.Children, func(a, b abi.Field) bool { return alike(a.Type, b.Type) })
}

// giveOffsets gives empty columns the one offset that Arrow lets them leave out.
func giveOffsets(all []abi.Column) {
	for i := range all {
		if all[i].Len == 0 {
			all[i].Offsets = []int32{0}
		}
		giveOffsets(all[i].Children)
	}
}

// Parts reads a stream of the parts of package wire.
type Parts struct {
	From   io.Reader
	buffer []byte
}

// Next returns a part, whose content lasts until the next call. The error is io.EOF only between parts.
func (p *Parts) Next() (kind int, content []byte, err error) {
	var header [8]byte
	if _, err := io.ReadFull(p.From, header[:]); err != nil {
		return 0, nil, err
	}
	kind, size := int(binary.LittleEndian.Uint32(header[:])), int(binary.LittleEndian.Uint32(header[4:]))
	if kind < wire.PartMessage || kind > wire.PartDone || size < 0 || size > math.MaxInt32-8 {
		return 0, nil, fmt.Errorf("a part has the kind %d and %d bytes, which cannot be", kind, size)
	}
	padded := size + -size&7
	p.buffer = slices.Grow(p.buffer[:0], padded)[:padded]
	if _, err := io.ReadFull(p.From, p.buffer); err != nil {
		return 0, nil, fmt.Errorf("a part is cut short: %w", err)
	}
	return kind, p.buffer[:size], nil
}
