// Package columns converts between the engine's columns and the ABI's, for every runtime.
package columns

import (
	"bytes"
	"errors"
	"math"
	"unsafe"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// MaxRequest is as far as the ABI's offsets reach.
const MaxRequest = math.MaxInt32

// Encoder shows columns as the ABI's buffers. Most are the columns' own memory, which is then copied once, into the
// guest. Offsets, booleans and narrow decimals differ in width, and pass through scratch memory that each call reuses.
type Encoder struct {
	scratch  []uint64
	overflow bool
}

// Batches returns views that last until its next call.
func (e *Encoder) Batches(batches []plan.TransformRows) ([]abi.Batch, error) {
	e.scratch, e.overflow = e.scratch[:0], false
	encoded := make([]abi.Batch, len(batches))
	for i, b := range batches {
		encoded[i] = abi.Batch{Input: b.Input, Rows: b.Rows, Groups: b.Groups, Columns: make([]abi.Column, len(b.Columns))}
		for j, c := range b.Columns {
			encoded[i].Columns[j] = e.column(c)
		}
	}
	if e.overflow {
		return nil, errors.New("a row or a whole group is over 2GiB, the most that a plugin can be given at once")
	}
	return encoded, nil
}

// words returns scratch memory, which is not zeroed.
func (e *Encoder) words(count int) []uint64 {
	used := len(e.scratch)
	if used+count > cap(e.scratch) {
		e.scratch, used = make([]uint64, 0, 2*cap(e.scratch)+count), 0
	}
	e.scratch = e.scratch[:used+count]
	return e.scratch[used:]
}

func (e *Encoder) column(c *vec.Column) abi.Column {
	out := abi.Column{Kind: plugin.KindOf(c.Type.Kind), Len: c.Len()}
	if out.Kind == abi.Void || out.Len == 0 && !c.Type.IsNested() {
		return out
	}
	if c = c.Flat(); c.NullCount() > 0 {
		out.Validity = reinterpret[byte](c.Valid())
	}
	switch t := c.Type; {
	case t.Kind == vec.Bool:
		out.Data = e.bits(vec.Values[bool](c))
	case t.Kind == vec.Decimal && !t.IsWide():
		out.Data = e.widened(vec.Values[int64](c))
	case t.IsBytes():
		values := c.Strings()
		out.Offsets, out.Data = e.offsets(values.Offsets), values.Data[values.Offsets[0]:]
	case t.Kind == vec.Array || t.Kind == vec.Map:
		out.Offsets = e.offsets(c.Offsets())
	case t.Kind != vec.Struct:
		out.Data = c.Raw()
	}
	for i := range c.Type.Fields {
		out.Children = append(out.Children, e.column(c.Child(i)))
	}
	return out
}

func (e *Encoder) bits(values []bool) []byte {
	packed := e.words((len(values) + 63) / 64)
	clear(packed)
	for i, value := range reinterpret[byte](values) {
		packed[i>>6] |= uint64(value) << (i & 63)
	}
	return reinterpret[byte](packed)
}

func (e *Encoder) widened(values []int64) []byte {
	wide := reinterpret[vec.Int128](e.words(2 * len(values)))
	for i, value := range values {
		wide[i] = vec.Widen(value)
	}
	return reinterpret[byte](wide)
}

func (e *Encoder) offsets(offsets []int) []int32 {
	narrow, first := reinterpret[int32](e.words(len(offsets)/2 + 1))[:len(offsets)], offsets[0]
	for i, offset := range offsets {
		narrow[i] = int32(offset - first)
	}
	e.overflow = e.overflow || offsets[len(offsets)-1]-first > MaxRequest
	return narrow
}

// Decode copies checked columns out of a guest's memory.
func Decode(schema vec.Schema, columns []abi.Column) []*vec.Column {
	decoded := make([]*vec.Column, len(columns))
	for i := range columns {
		decoded[i] = decodeColumn(schema[i].Type, &columns[i])
	}
	return decoded
}

func decodeColumn(t vec.Type, c *abi.Column) *vec.Column {
	var valid vec.Bitmap
	if len(c.Validity) > 0 || t.Kind == vec.Void {
		valid = vec.NoneValid(c.Len)
		copy(reinterpret[byte](valid), c.Validity)
	}
	switch {
	case t.Kind == vec.Void || t.Kind == vec.Struct:
		return vec.NewStruct(t, c.Len, valid, Decode(t.Fields, c.Children))
	case t.IsNested():
		return vec.NewList(t, wideOffsets(c.Offsets), valid, Decode(t.Fields, c.Children)...)
	case t.IsBytes():
		return vec.NewStrings(t, vec.Strings{Offsets: wideOffsets(c.Offsets), Data: bytes.Clone(c.Data)}, valid)
	case t.Kind == vec.Bool:
		values := make([]bool, c.Len)
		for i := range values {
			values[i] = c.Data[i>>3]>>(i&7)&1 != 0
		}
		return vec.New(t, values, valid)
	case t.Kind == vec.Decimal && !t.IsWide():
		values := make([]int64, c.Len)
		for i, wide := range reinterpret[vec.Int128](c.Data) {
			values[i] = int64(wide.Lo)
		}
		return vec.New(t, values, valid)
	}
	column, values := vec.NewRaw(t, c.Len, valid)
	copy(values, c.Data)
	return column
}

func wideOffsets(offsets []int32) []int {
	wide := make([]int, len(offsets))
	for i, offset := range offsets {
		wide[i] = int(offset)
	}
	return wide
}

// reinterpret shows the same memory, which must be aligned for To, as values of another type.
func reinterpret[To, From any](values []From) []To {
	var from From
	var to To
	count := uintptr(len(values)) * unsafe.Sizeof(from) / unsafe.Sizeof(to)
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), count)
}
