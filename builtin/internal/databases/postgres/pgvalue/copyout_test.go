package pgvalue

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// sampleRow returns the message of one row, without the header, and its types.
func sampleRow(t *testing.T) ([]byte, []Type) {
	var types []Type
	var schema vec.Schema
	batch := vec.Batch{Rows: 1}
	add := func(to Type, value any) {
		types, schema, batch.Columns = append(types, to), append(schema, vec.Field{Type: to.Weft}), append(batch.Columns, vec.Of(to.Weft, value))
	}
	add(scalar(Ref{pgtype.Int8OID, -1}), 7)
	add(scalar(Ref{pgtype.NumericOID, 12<<16 | 2 + modifierHeader}), 123456)
	add(scalar(Ref{pgtype.UUIDOID, -1}), "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
	add(arrayOf(pgtype.TextArrayOID, pgtype.TextOID, scalar(Ref{pgtype.TextOID, -1})), []any{"a", nil})
	types[1].modifier = -1
	writer, err := NewCopyWriter(schema, types)
	if err != nil {
		t.Fatal(err)
	}
	row, err := writer.send(io.Discard, nil, batch)
	if err != nil {
		t.Fatal(err)
	}
	return row, types
}

func begun(types []Type) *CopyReader {
	r := NewCopyReader(make([]string, len(types)), types, vec.DefaultBatchRows, func(vec.Batch) error { return nil })
	r.begun = true
	return r
}

func TestRowsAreReadWithoutAllocating(t *testing.T) {
	row, types := sampleRow(t)
	r := begun(types)
	if each := testing.AllocsPerRun(10_000, func() {
		if _, err := r.Write(row); err != nil {
			t.Fatal(err)
		}
	}); each > 0 {
		t.Errorf("%v allocations a row", each)
	}
}

func TestDamagedRowsDoNotPanic(t *testing.T) {
	row, types := sampleRow(t)
	for end := 1; end < len(row); end++ {
		if _, err := begun(types).Write(row[:end]); err == nil {
			t.Errorf("a row cut at %d was read", end)
		}
		for _, b := range []byte{0, 0x7f, 0xff} {
			damaged := slices.Clone(row)
			damaged[end] = b
			_, _ = begun(types).Write(damaged)
		}
	}
}

func TestNumericsKeepTheirDigits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for scale := range vec.MaxPrecision + 1 {
		values := vectest.Column(r, vec.DecimalOf(vec.MaxPrecision, scale), 100)
		for _, v := range vec.Values[vec.Int128](values.Take(validRows(values))) {
			var n numeric
			n.parse(appendNumeric(nil, v, scale))
			if back, ok := n.unscaled(scale); !ok || back != v || !bytes.Equal(n.appendText(nil), v.AppendDecimal(nil, scale)) {
				t.Fatalf("%s became %s", v.AppendDecimal(nil, scale), n.appendText(nil))
			}
		}
	}
}

func validRows(c *vec.Column) (rows []int32) {
	for row := range c.Len() {
		if !c.IsNull(row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
