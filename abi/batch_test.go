package abi

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const testBase = 64

// layOut writes a batch as the host would, and returns the memory and the batch's address.
func layOut(b Batch) ([]byte, uint32) {
	call := Call{Batches: []Batch{b}}
	memory := bytes.Repeat([]byte{0xdb}, testBase+call.Size())
	call.Write(memory[testBase:], testBase)
	return memory, word(memory[testBase:], 5)
}

func everyType(t testing.TB) []Field {
	return fields(t, "a void", "b boolean", "c tinyint", "d smallint", "e int", "f bigint", "g float", "h double", "i decimal(38,4)",
		"j string", "k binary", "l date", "m timestamp", "n timestamp_ntz", "o array<array<boolean>>",
		"p map<bigint,struct<x:string,y:array<int>>>", "q struct<>")
}

// randomColumn makes offsets that do not start at 0, as in a slice of a longer column.
func randomColumn(random *rand.Rand, t Type, length int, nullable bool) Column {
	noise := func(n int, mask byte) []byte {
		b := make([]byte, n)
		for i := range b {
			b[i] = byte(random.Uint32()) & mask
		}
		return b
	}
	c, inner := Column{Kind: t.Kind, Len: length}, length
	if nullable && random.IntN(3) > 0 {
		c.Validity = noise((length+7)/8, 0xff)
	}
	if t.Kind.hasOffsets() {
		inner = random.IntN(20)
		for c.Offsets = []int32{int32(inner)}; len(c.Offsets) <= length; c.Offsets = append(c.Offsets, int32(inner)) {
			inner += random.IntN(4)
		}
	}
	switch t.Kind {
	case String, Decimal:
		c.Data = noise(inner*16, 0x3f)
	case Void, Array, Map, Struct:
	default:
		c.Data = noise(inner*8, 0xff)
	}
	for i, f := range t.Children {
		c.Children = append(c.Children, randomColumn(random, f.Type, inner, t.Kind != Map || i == 1))
	}
	return c
}

func randomBatch(random *rand.Rand, schema []Field, rows int) Batch {
	return Batch{Rows: rows, Columns: randomColumn(random, Type{Kind: Struct, Children: schema}, rows, false).Children}
}

// values spells out every value of a batch, which also visits all of it.
func values(b Batch) (spelled []byte) {
	for i := range b.Columns {
		for row := range b.Rows {
			spelled = appendKey(spelled, &b.Columns[i], row)
		}
	}
	return spelled
}

func TestBatchesComeBackUnchanged(t *testing.T) {
	random, schema := rand.New(rand.NewPCG(1, 2)), everyType(t)
	for rows := range 100 {
		sent := randomBatch(random, schema, rows)
		memory, ptr := layOut(sent)
		got, cost, err := ReadBatch(memory, ptr, BatchSize, Expect{schema, ShapeColumns, rows, 1 << 20})
		if err != nil || !bytes.Equal(values(got), values(sent)) {
			t.Fatalf("%d rows came back changed: %v", rows, err)
		}
		_, _, err = ReadBatch(memory, ptr, BatchSize, Expect{schema, ShapeColumns, rows, cost - 1})
		wantError(t, err, "over its limit")
	}
}

func TestCallKeepsItsLayout(t *testing.T) {
	call := Call{Function: 5, Unfinished: true, Batches: []Batch{{Input: 1, Rows: 2, Groups: []int32{0, 2},
		Columns: []Column{{Kind: String, Validity: []byte{0xfd}, Offsets: []int32{1, 3, 3}, Data: []byte("-hi-")}}}}}
	got := make([]byte, call.Size())
	call.Write(got, 1024)
	want := []int32{
		24, 5, 2, 1, 1, 1056, 0, 0, // the call
		1, 2, 1, 1088, 1168, 0, 0, 0, // its batch
		10, 2, 1120, 1136, 1152, 2, 0, 0, // its column
		1, 0, 0, 0, // validity
		0, 2, 2, 0, // offsets
		'h' | 'i'<<8, 0, 0, 0, // data
		0, 2, 0, 0, // groups
	}
	if !slices.Equal(asInt32s(got), want) {
		t.Errorf("got %v", asInt32s(got))
	}
}

func strs(data string, offsets ...int32) Column {
	return Column{Kind: String, Len: len(offsets) - 1, Offsets: offsets, Data: []byte(data)}
}

func TestReadBatchRefusesBadStructs(t *testing.T) {
	// The positions of members, counted in words from the batch struct.
	const input, rows, count, columns, groups, sources, kind, length, validity, offsets, data, size, children = 0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 14
	const firstOffset, firstSource = 16, 24
	for _, c := range []struct {
		member int
		value  uint32
		want   string
	}{
		{input, 1, "must be 0"}, {groups, 4, "must be 0"}, {rows, math.MaxUint32, "too many"}, {rows, math.MaxInt32, "over its limit"},
		{count, 2, "2 columns where the schema has 1"}, {columns, 0, "is 0"}, {columns, math.MaxUint32 - 3, "out of range"},
		{sources, 2, "not a multiple of 4"}, {firstSource, 2, "source row 2"}, {firstSource, math.MaxUint32 - 1, "source row -2"},
		{kind, 11, `column "s": it is binary where the schema has string`}, {length, 3, "3 values, not 2"},
		{validity, 1 << 20, "out of range"}, {offsets, 0, "is 0"}, {offsets, 65, "not a multiple of 4"},
		{data, math.MaxUint32, "out of range"}, {size, 2, "offsets are out of range"}, {children, 1, "1 columns where the schema has 0"},
		{firstOffset, 1, "start at 1"}, {firstOffset + 1, 4, "fall from 4 to 3"}, {firstOffset + 1, math.MaxUint32, "fall from 0 to -1"},
		{firstOffset + 1, 2, "value 0 is not valid UTF-8"},
	} {
		memory, ptr := layOut(Batch{Rows: 2, Columns: []Column{strs("aé", 0, 1, 3)}, SourceRows: []int32{1, -1}})
		want := Expect{fields(t, "s string"), ShapeIndexed, 2, 1 << 10}
		if _, _, err := ReadBatch(memory, ptr, BatchSize, want); err != nil {
			t.Fatal(err)
		}
		putWord(memory[int(ptr)+4*c.member:], c.value)
		_, _, err := ReadBatch(memory, ptr, BatchSize, want)
		wantError(t, err, c.want)
	}
}

func TestReadBatchHoldsToTheShape(t *testing.T) {
	memory, ptr := layOut(Batch{Rows: 1, SourceRows: []int32{0}})
	for want, expect := range map[string]Expect{
		"1 rows, but its input has 2": {Shape: ShapeColumns, InputRows: 2},
		"shape is not indexed":        {Shape: ShapeRows},
		"the input has 0 rows":        {Shape: ShapeIndexed},
	} {
		expect.MaxBytes = 100
		_, _, err := ReadBatch(memory, ptr, BatchSize, expect)
		wantError(t, err, want)
	}
	_, _, err := ReadBatch(memory, ptr, 20, Expect{})
	wantError(t, err, "24 bytes, not 20")
}

func TestReadBatchChecksValues(t *testing.T) {
	decimal := func(hi, lo uint64, validity ...byte) Column {
		return Column{Kind: Decimal, Data: appendLong(appendLong(nil, lo), hi), Validity: validity}
	}
	mapOf := func(keys Column) Column {
		return Column{Kind: Map, Offsets: []int32{0, 2}, Children: []Column{keys, {Kind: Void}}}
	}
	const hi, lo = 0x4b3b4ca85a86c47a, 0x098a224000000000 // 10^38
	for _, c := range []struct {
		typ    string
		column Column
		want   string
	}{
		{"decimal(38,0)", decimal(hi, lo-1), ""},
		{"decimal(38,0)", decimal(hi, lo), "too many digits"},
		{"decimal(38,0)", decimal(hi, lo, 0), ""},
		{"decimal(38,0)", decimal(1<<63, 0), "too many digits"},
		{"decimal(2,1)", decimal(math.MaxUint64, 1<<64-99), ""},
		{"decimal(2,1)", decimal(math.MaxUint64, 1<<64-100), "too many digits"},
		{"string", strs("\xed\xa0\x80", 0, 3), "not valid UTF-8"},
		{"map<string,void>", mapOf(strs("ab", 0, 1, 2)), ""},
		{"map<string,void>", mapOf(strs("aa", 0, 1, 2)), "same key twice"},
		{"map<double,void>", mapOf(Column{Kind: Float64, Data: appendLong(appendLong(nil, 0), 1<<63)}), "same key twice"},
		{"map<tinyint,void>", mapOf(Column{Kind: Int8, Data: []byte{1, 2}, Validity: []byte{1}}), "NULL key"},
		{"array<void>", Column{Kind: Array, Offsets: []int32{0, math.MaxInt32}, Children: []Column{{Kind: Void}}}, "over its limit"},
	} {
		memory, ptr := layOut(Batch{Rows: 1, Columns: []Column{c.column}})
		_, _, err := ReadBatch(memory, ptr, BatchSize, Expect{fields(t, "c "+c.typ), ShapeRows, 0, 1 << 10})
		if c.want != "" {
			wantError(t, err, c.want)
		} else if err != nil {
			t.Errorf("%s: %v", c.typ, err)
		}
	}
}

// Whatever ReadBatch accepts can be read in full, and survives another trip.
func FuzzReadBatch(f *testing.F) {
	random, schema := rand.New(rand.NewPCG(3, 4)), everyType(f)
	for i := range schema {
		b := randomBatch(random, schema[i:i+1], 3)
		if i%2 == 1 {
			b.SourceRows = []int32{0, -1, 2}
		}
		memory, ptr := layOut(b)
		f.Add(memory, ptr, uint8(i), i%2 == 1)
	}
	f.Fuzz(func(t *testing.T, memory []byte, ptr uint32, column uint8, indexed bool) {
		want := Expect{schema[int(column)%len(schema):][:1], ShapeRows, 3, 1 << 12}
		if indexed {
			want.Shape = ShapeIndexed
		}
		b, cost, err := ReadBatch(memory, ptr, BatchSize, want)
		if err != nil {
			return
		}
		memory, ptr = layOut(b)
		again, _, err := ReadBatch(memory, ptr, BatchSize, want)
		if err != nil || cost > want.MaxBytes || !bytes.Equal(values(again), values(b)) {
			t.Fatalf("cost %d, second trip: %v", cost, err)
		}
	})
}
