package abi

import (
	"unsafe"
)

// Column is a view of a column's buffers, laid out as in Arrow. Numbers are little-endian, as they
// are in memory on every machine that weft runs on.
type Column struct {
	Kind     Kind
	Len      int
	Validity []byte  // a set bit for each value that is not NULL; empty when none is NULL
	Offsets  []int32 // Len+1 of them for strings, binaries, arrays and maps
	Data     []byte
	Children []Column
}

// IsNull reports whether value i is NULL.
func (c *Column) IsNull(i int) bool {
	return c.Kind == Void || len(c.Validity) > 0 && c.Validity[i>>3]>>(i&7)&1 == 0
}

// Batch is some rows of an input or of the output.
type Batch struct {
	Input      int
	Rows       int
	Columns    []Column
	Groups     []int32 // to a per-key guest: where each group starts, and then Rows
	SourceRows []int32 // from a guest of ShapeIndexed
}

// Call is what OpSide, OpProcess and OpFunction carry.
type Call struct {
	Function   int
	Continued  bool // the first group began in the last call
	Unfinished bool // the last group goes on in the next call
	Batches    []Batch
}

// Size is the number of bytes that Write needs.
func (c *Call) Size() int {
	w := writer{}
	w.call(c)
	return w.end
}

// Write copies the call to dst, which has Size bytes and lies at the guest's address base, a multiple
// of Alignment. Buffers may be longer than their values need and offsets need not start at 0, so a
// slice of a longer column costs no extra copy; an empty column may lack offsets.
func (c *Call) Write(dst []byte, base uint32) {
	w := writer{dst: dst, base: base}
	w.call(c)
}

// A writer with no dst only measures.
type writer struct {
	dst  []byte
	base uint32
	end  int
}

// reserve returns the position of size new bytes.
func (w *writer) reserve(size int) int {
	at := w.end
	w.end += (size + Alignment - 1) &^ (Alignment - 1)
	return at
}

func (w *writer) address(at int) int { return int(w.base) + at }

func (w *writer) words(at int, values ...int) {
	if w.dst == nil {
		return
	}
	for i, v := range values {
		putWord(w.dst[at+4*i:], uint32(v))
	}
}

func (w *writer) call(c *Call) {
	at, batches := w.reserve(callSize), w.reserve(BatchSize*len(c.Batches))
	flags, groups := 0, 0
	if c.Continued {
		flags |= 1
	}
	if c.Unfinished {
		flags |= 2
	}
	for i := range c.Batches {
		b := &c.Batches[i]
		groups = max(groups, len(b.Groups)-1)
		w.words(batches+i*BatchSize, b.Input, b.Rows, len(b.Columns), w.columns(b.Columns, 0, b.Rows),
			w.int32s(b.Groups, 0), w.int32s(b.SourceRows, 0))
	}
	w.words(at, callSize, c.Function, flags, groups, len(c.Batches), w.address(batches))
}

// columns writes values lo up to hi of each column, and returns the address of their structs.
func (w *writer) columns(columns []Column, lo, hi int) int {
	if len(columns) == 0 {
		return 0
	}
	at := w.reserve(columnSize * len(columns))
	for i := range columns {
		w.column(at+i*columnSize, &columns[i], lo, hi)
	}
	return w.address(at)
}

func (w *writer) column(at int, c *Column, lo, hi int) {
	var validity, offsets, data, size int
	length := hi - lo
	if len(c.Validity) > 0 {
		validity = w.bits(c.Validity, lo, hi)
	}
	if c.Kind.hasOffsets() {
		window := []int32{0}
		if length > 0 {
			window = c.Offsets[lo : hi+1]
		}
		offsets = w.int32s(window, window[0])
		lo, hi = int(window[0]), int(window[length])
	}
	switch width := c.Kind.Width(); {
	case c.Kind == Boolean:
		data, size = w.bits(c.Data, lo, hi), (length+7)/8
	case c.Kind == String || c.Kind == Binary:
		data, size = w.bytes(c.Data[lo:hi]), hi-lo
	case width > 0:
		data, size = w.bytes(c.Data[lo*width:hi*width]), length*width
	}
	w.words(at, int(c.Kind), length, validity, offsets, data, size, len(c.Children), w.columns(c.Children, lo, hi))
}

func (w *writer) bytes(b []byte) int {
	at := w.reserve(len(b))
	if w.dst != nil {
		copy(w.dst[at:], b)
	}
	return w.address(at)
}

// bits copies bits lo up to hi, and none of their neighbours, which belong to other rows.
func (w *writer) bits(src []byte, lo, hi int) int {
	size := (hi - lo + 7) / 8
	at := w.reserve(size)
	if w.dst == nil || size == 0 {
		return w.address(at)
	}
	dst, src, shift := w.dst[at:at+size], src[lo/8:], lo%8
	copy(dst, src)
	for i := 0; shift > 0 && i < size; i++ {
		dst[i] >>= shift
		if i+1 < len(src) {
			dst[i] |= src[i+1] << (8 - shift)
		}
	}
	dst[size-1] &= 0xff >> (size*8 - (hi - lo))
	return w.address(at)
}

// int32s writes each value less first.
func (w *writer) int32s(values []int32, first int32) int {
	if len(values) == 0 {
		return 0
	}
	at := w.reserve(4 * len(values))
	if w.dst == nil {
		return 0
	}
	dst := asInt32s(w.dst[at : at+4*len(values)])
	if first == 0 {
		copy(dst, values)
	} else {
		for i, v := range values {
			dst[i] = v - first
		}
	}
	return w.address(at)
}

func asInt32s(b []byte) []int32 {
	if len(b) == 0 {
		return nil
	}
	return unsafe.Slice((*int32)(unsafe.Pointer(&b[0])), len(b)/4)
}
