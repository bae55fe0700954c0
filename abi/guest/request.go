package guest

import "github.com/weft/weft/abi"

const columnSize = 32

// The members of the structs in docs/abi.md, by position.
const (
	callFunction, callFlags, callGroupCount, callBatchCount, callBatches = 1, 2, 3, 4, 5

	batchInput, batchRows, batchColumns, batchGroups = 0, 1, 3, 4

	columnLength, columnValidity, columnOffsets, columnData, columnDataSize, columnChildren = 1, 2, 3, 4, 5, 7

	flagContinued, flagUnfinished = 1, 2
)

// A request is the bytes that the host wrote at the address base.
type request struct {
	bytes []byte
	base  int
}

// member reads a member of the struct at an address.
func (r request) member(address, position int) int {
	return int(cast[uint32](r.buffer(address+4*position, 4), 1)[0])
}

func (r request) call(position int) int { return r.member(r.base, position) }

// batch is the address of a batch struct.
func (r request) batch(i int) int { return r.call(callBatches) + i*abi.BatchSize }

func (r request) buffer(address, size int) []byte {
	if address == 0 || size == 0 {
		return nil
	}
	start := address - r.base
	return r.bytes[start : start+size : start+size]
}

func (r request) int32s(address, n int) []int32 {
	b := r.buffer(address, 4*n)
	return cast[int32](b, len(b)/4)
}

// show points columns at the structs that start at an address.
func (r request) show(columns []*Column, address int) {
	for i, c := range columns {
		at := address + i*columnSize
		c.length = r.member(at, columnLength)
		c.validity = r.buffer(r.member(at, columnValidity), (c.length+7)/8)
		c.offsets = r.int32s(r.member(at, columnOffsets), c.length+1)
		c.data = r.buffer(r.member(at, columnData), r.member(at, columnDataSize))
		if c.storage == abi.Void {
			c.validity = make([]byte, (c.length+7)/8)
		}
		r.show(c.children, r.member(at, columnChildren))
	}
}

// hide empties columns, so that using one after its batch fails instead of reading another's bytes.
func hide(columns []*Column) {
	for _, c := range columns {
		c.length, c.validity, c.offsets, c.data = 0, nil, nil, nil
		hide(c.children)
	}
}
