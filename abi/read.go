package abi

import (
	"math"
	"strconv"
)

// Expect says what a host will accept as a batch.
type Expect struct {
	Fields    []Field // the plan's Fields, or a function's result
	Shape     Shape   // ShapeColumns for a function
	InputRows int     // the rows of the primary batch being processed; 0 in a flush
	MaxBytes  int64   // the most that the batch may cost
}

// ReadBatch checks the batch that a guest sent at ptr in its memory. It returns views of that memory,
// to be copied before the guest runs again, and their cost: the bytes of every buffer, each time that it
// is used, and at least a bit for each value and row. Offsets start at 0 and buffers are no longer than
// they need be, but what lies under a NULL, or past a bitmap's last bit, is arbitrary.
func ReadBatch(memory []byte, ptr, size uint32, want Expect) (b Batch, cost int64, err error) {
	if size != BatchSize {
		return Batch{}, 0, problem("a batch struct has ", BatchSize, " bytes, not ", int64(size))
	}
	r := reader{memory: memory, limit: want.MaxBytes}
	if b, err = r.batch(ptr, want); err != nil {
		return Batch{}, 0, err
	}
	return b, r.cost, nil
}

type reader struct {
	memory      []byte
	cost, limit int64
}

func (r *reader) charge(size int64) error {
	if r.cost += size; r.cost > r.limit {
		return problem("the output is over its limit of ", r.limit, " bytes")
	}
	return nil
}

// view charges for a buffer before anything scans it, so the work done is bounded by the limit.
func (r *reader) view(what string, ptr uint32, size int64, align int) ([]byte, error) {
	end := int64(ptr) + size
	switch {
	case size == 0:
		return nil, nil
	case ptr == 0:
		return nil, problem("the pointer to its ", what, " is 0")
	case end > int64(len(r.memory)):
		return nil, problem("the ", size, " bytes of its ", what, " at address ", int64(ptr), " are out of range: memory has ", len(r.memory))
	case ptr%uint32(align) != 0:
		return nil, problem("the address ", int64(ptr), " of its ", what, " is not a multiple of ", align)
	}
	return r.memory[ptr:end:end], r.charge(size)
}

func (r *reader) batch(ptr uint32, want Expect) (b Batch, err error) {
	head, err := r.view("struct", ptr, BatchSize, 4)
	if err != nil {
		return b, err
	}
	rows := int64(word(head, 1))
	switch {
	case rows > math.MaxInt32:
		return b, problem("the batch has ", rows, " rows, which is too many")
	case want.Shape == ShapeColumns && rows != int64(want.InputRows):
		return b, problem("the batch has ", rows, " rows, but its input has ", want.InputRows)
	case word(head, 0) != 0 || word(head, 4) != 0:
		return b, problem("the batch's input and groups must be 0")
	case want.Shape != ShapeIndexed && word(head, 5) != 0:
		return b, problem("the batch has source rows, but the plan's shape is not indexed")
	}
	b.Rows = int(rows)
	if err = r.charge(rows / 8); err != nil {
		return b, err
	}
	if want.Shape == ShapeIndexed {
		if b.SourceRows, err = r.sourceRows(word(head, 5), rows, want.InputRows); err != nil {
			return b, err
		}
	}
	b.Columns, err = r.columns(word(head, 3), word(head, 2), want.Fields, b.Rows, 0)
	return b, err
}

func (r *reader) sourceRows(ptr uint32, rows int64, inputRows int) ([]int32, error) {
	raw, err := r.view("source rows", ptr, 4*rows, 4)
	if err != nil {
		return nil, err
	}
	sources := asInt32s(raw)
	for i, s := range sources {
		if s < -1 || int(s) >= inputRows {
			return nil, problem("row ", i, " has the source row ", int(s), ", but the input has ", inputRows, " rows")
		}
	}
	return sources, nil
}

func (r *reader) columns(ptr, count uint32, fields []Field, length, depth int) ([]Column, error) {
	if int64(count) != int64(len(fields)) {
		return nil, problem("it has ", int64(count), " columns where the schema has ", len(fields))
	}
	if count == 0 {
		return nil, nil
	}
	if depth > maxDepth {
		return nil, problem("it nests more than ", maxDepth, " deep")
	}
	heads, err := r.view("columns", ptr, int64(count)*columnSize, 4)
	if err != nil {
		return nil, err
	}
	columns := make([]Column, count)
	for i, f := range fields {
		if err := r.column(&columns[i], heads[i*columnSize:], f.Type, length, depth); err != nil {
			if f.Name == "" {
				return nil, problem("column ", i, ": ", err)
			}
			return nil, problem("column ", strconv.Quote(f.Name), ": ", err)
		}
	}
	return columns, nil
}

func (r *reader) column(c *Column, head []byte, t Type, length, depth int) (err error) {
	c.Kind, c.Len = Kind(word(head, 0)), length
	if c.Kind != t.Kind {
		return problem("it is ", c.Kind.String(), " where the schema has ", t.String())
	}
	if got := int64(word(head, 1)); got != int64(length) {
		return problem("it has ", got, " values, not ", length)
	}
	if ptr := word(head, 2); ptr != 0 && c.Kind != Void {
		if c.Validity, err = r.view("validity", ptr, (int64(length)+7)/8, 1); err != nil {
			return err
		}
	}
	inner := length
	if c.Kind.hasOffsets() {
		if c.Offsets, err = r.offsets(word(head, 3), length); err != nil {
			return err
		}
		inner = int(c.Offsets[length])
	}
	if err = r.data(c, word(head, 4), word(head, 5), inner); err != nil {
		return err
	}
	if c.Children, err = r.columns(word(head, 7), word(head, 6), t.Children, inner, depth+1); err != nil {
		return err
	}
	return checkValues(c, t)
}

func (r *reader) offsets(ptr uint32, length int) ([]int32, error) {
	if length == 0 {
		return []int32{0}, nil
	}
	raw, err := r.view("offsets", ptr, 4*(int64(length)+1), 4)
	if err != nil {
		return nil, err
	}
	offsets := asInt32s(raw)
	if offsets[0] != 0 {
		return nil, problem("its offsets start at ", int(offsets[0]), ", not 0")
	}
	last := int32(0)
	for i, o := range offsets {
		if o < last {
			return nil, problem("its offsets fall from ", int(last), " to ", int(o), " at value ", i-1)
		}
		last = o
	}
	return offsets, nil
}

func (r *reader) data(c *Column, ptr, size uint32, inner int) (err error) {
	need, align := int64(inner), 1
	switch width := c.Kind.Width(); {
	case c.Kind == Boolean:
		need = (need + 7) / 8
	case width > 0:
		need, align = need*int64(width), min(width, 8)
	case c.Kind != String && c.Kind != Binary:
		return r.charge(int64(c.Len) / 8)
	}
	if need > int64(size) && c.Offsets != nil {
		return problem("its offsets are out of range: they end at ", need, ", but its data has ", int64(size), " bytes")
	}
	if need > int64(size) {
		return problem("its values need ", need, " bytes, but its data has ", int64(size))
	}
	c.Data, err = r.view("data", ptr, need, align)
	return err
}
