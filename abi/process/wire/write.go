package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/weft/weft/abi"
)

// AppendBatch adds a batch, whose offsets start at 0, to a message. Each buffer is copied once.
func AppendBatch(message []byte, fields []abi.Field, b *abi.Batch) (_ []byte, err error) {
	defer recoverTo(&err)
	numbers := b.Groups
	if len(numbers) == 0 {
		numbers = b.SourceRows
	}
	start, schema := len(message), arrow.NewSchema(arrowFields(fields), nil)
	columns, size := make([]arrow.Array, len(fields)), 4*len(numbers)+1024
	for i := range columns {
		columns[i] = array.MakeFromData(arrowData(schema.Field(i).Type, &b.Columns[i], b.Rows, &size))
	}
	if start+size > math.MaxInt32 {
		return nil, errors.New("a row or a whole group is over 2GiB, the most that can be sent at once")
	}
	message = appendWords(slices.Grow(message, size), PartBatch, 0, b.Input, b.Rows, len(numbers), 0)
	message = append(append(message, arrow.Int32Traits.CastToBytes(numbers)...), make([]byte, padding(4*len(numbers)))...)
	if len(columns) == 0 {
		return finishPart(message, start), nil
	}
	out := bytes.NewBuffer(message)
	writer := ipc.NewWriter(out, ipc.WithSchema(schema))
	if err := errors.Join(writer.Write(array.NewRecordBatch(schema, columns, int64(b.Rows))), writer.Close()); err != nil {
		return nil, err
	}
	return finishPart(out.Bytes(), start), nil
}

// arrowData shows the first values of a column as Arrow's, and adds roughly their size in a stream to size.
func arrowData(t arrow.DataType, c *abi.Column, length int, size *int) arrow.ArrayData {
	*size += 256
	if c.Kind == abi.Void {
		return array.NewData(t, length, []*memory.Buffer{nil}, nil, length, 0)
	}
	buffer := func(b []byte) *memory.Buffer {
		*size += len(b)
		return memory.NewBufferBytes(b)
	}
	buffers, nulls, inner := []*memory.Buffer{nil}, 0, length
	if len(c.Validity) > 0 {
		buffers[0], nulls = buffer(c.Validity[:(length+7)/8]), length-bitutil.CountSetBits(c.Validity, 0, length)
	}
	if hasOffsets(c.Kind) {
		offsets := []int32{0}
		if length > 0 {
			offsets = c.Offsets[:length+1]
		}
		buffers, inner = append(buffers, buffer(arrow.Int32Traits.CastToBytes(offsets))), int(offsets[length])
	}
	nested, isNested := t.(arrow.NestedType)
	if !isNested {
		return array.NewData(t, length, append(buffers, buffer(c.Data[:dataSize(c.Kind, inner)])), nil, nulls, 0)
	}
	columns := c.Children
	if c.Kind == abi.Map {
		columns = []abi.Column{{Kind: abi.Struct, Children: c.Children}}
	}
	var children []arrow.ArrayData
	for i, f := range nested.Fields() {
		children = append(children, arrowData(f.Type, &columns[i], inner, size))
	}
	return array.NewData(t, length, buffers, children, nulls, 0)
}

// recoverTo turns a panic, which is how the Arrow library refuses some input, into an error.
func recoverTo(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("malformed Arrow data: %v", value)
	}
}
