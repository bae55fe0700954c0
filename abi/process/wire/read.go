package wire

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/weft/weft/abi"
)

const batchHeader = 16

// ReadBatch returns views of the content of a PartBatch, and apart from them its groups or source rows. Lengths and
// offsets are sound, so abi.Call can write the batch; the values themselves are left to abi.ReadBatch.
func ReadBatch(content []byte) (b abi.Batch, fields []abi.Field, numbers []int32, err error) {
	defer recoverTo(&err)
	if len(content) < batchHeader || word(content, 2) > (len(content)-batchHeader)/4 || word(content, 1) > math.MaxInt32 {
		return b, nil, nil, errors.New("its header is out of range")
	}
	b.Input, b.Rows = word(content, 0), word(content, 1)
	end := batchHeader + 4*word(content, 2)
	numbers = arrow.Int32Traits.CastFromBytes(content[batchHeader:end])
	if end += padding(end); end >= len(content) {
		return b, nil, numbers, nil
	}
	reader, err := ipc.NewReaderFromMessageReader(&messages{content[end:]})
	if err != nil {
		return b, nil, nil, err
	}
	if fields, err = fieldsOf(reader.Schema().Fields()...); err != nil {
		return b, nil, nil, err
	}
	if !reader.Next() {
		return b, nil, nil, errors.Join(errors.New("its stream has no record batch"), reader.Err())
	}
	b.Columns = make([]abi.Column, len(fields))
	for i, column := range reader.RecordBatch().Columns() {
		if column.Len() != b.Rows {
			return b, nil, nil, fmt.Errorf("column %q has %d values, not %d", fields[i].Name, column.Len(), b.Rows)
		}
		if b.Columns[i], err = columnOf(fields[i].Type, column.Data(), b.Rows); err != nil {
			return b, nil, nil, fmt.Errorf("column %q: %w", fields[i].Name, err)
		}
	}
	if reader.Next() {
		return b, nil, nil, errors.New("its stream has more than one record batch")
	}
	return b, fields, numbers, reader.Err()
}

// columnOf shows the first values of Arrow data as a column.
func columnOf(t abi.Type, data arrow.ArrayData, length int) (c abi.Column, err error) {
	if c = (abi.Column{Kind: t.Kind, Len: length}); data.Len() < length {
		return c, fmt.Errorf("it has %d values where %d are needed", data.Len(), length)
	}
	if data.NullN() != 0 && t.Kind != abi.Void {
		if c.Validity, err = view(data, 0, (length+7)/8); err != nil {
			return c, err
		}
	}
	inner := length
	if hasOffsets(t.Kind) && length > 0 {
		raw, err := view(data, 1, 4*(length+1))
		if err != nil {
			return c, err
		}
		if c.Offsets = arrow.Int32Traits.CastFromBytes(raw); c.Offsets[0] < 0 || !slices.IsSorted(c.Offsets) {
			return c, errors.New("its offsets fall, or start below 0")
		}
		inner = int(c.Offsets[length])
	}
	if c.Data, err = view(data, len(data.Buffers())-1, dataSize(t.Kind, inner)); err != nil {
		return c, err
	}
	if t.Kind == abi.Map {
		if data = data.Children()[0]; data.NullN() > 0 {
			return c, errors.New("a map has a NULL entry")
		}
	}
	c.Children = make([]abi.Column, len(t.Children))
	for i, child := range t.Children {
		if c.Children[i], err = columnOf(child.Type, data.Children()[i], inner); err != nil {
			return c, err
		}
	}
	return c, nil
}

func view(data arrow.ArrayData, index, size int) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	buffer := data.Buffers()[index]
	if buffer == nil || buffer.Len() < size {
		return nil, fmt.Errorf("a buffer is shorter than the %d bytes that its values need", size)
	}
	return buffer.Bytes()[:size:size], nil
}

// messages reads an IPC stream in place, where the library's own reader would copy it.
type messages struct{ rest []byte }

func (m *messages) Message() (*ipc.Message, error) {
	if len(m.rest) == 0 {
		return nil, io.EOF
	}
	if len(m.rest) < 8 || word(m.rest, 0) != math.MaxUint32 || word(m.rest, 1) > len(m.rest)-8 {
		return nil, errors.New("it is not an Arrow IPC stream")
	}
	end := 8 + word(m.rest, 1)
	if end == 8 {
		return nil, io.EOF
	}
	if err := checkMetadata(m.rest[8:end:end]); err != nil {
		return nil, err
	}
	meta, rest := memory.NewBufferBytes(m.rest[8:end:end]), m.rest[end:]
	size := ipc.NewMessage(meta, memory.NewBufferBytes(nil)).BodyLen()
	if size < 0 || size > int64(len(rest)) {
		return nil, errors.New("its Arrow IPC stream is cut short")
	}
	m.rest = rest[size:]
	return ipc.NewMessage(meta, memory.NewBufferBytes(rest[:size:size])), nil
}

func (*messages) Retain() {}

func (*messages) Release() {}
