package orc

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type oneFile struct {
	store.Store
	*bytes.Reader
}

func (f oneFile) Open(context.Context, string) (store.File, error) { return f, nil }
func (oneFile) Close() error                                       { return nil }

func openBytes(data []byte) (format.Dataset, error) {
	return open(context.Background(), format.File{Store: oneFile{Reader: bytes.NewReader(data)}, Name: "a.orc"}, format.ReadOptions{})
}

func write(schema vec.Schema, options format.WriteOptions, stripes ...[]vec.Batch) ([]byte, error) {
	var out bytes.Buffer
	w, err := create(&out, schema, options)
	if err != nil {
		return nil, err
	}
	for _, batches := range stripes {
		add, err := w.Encode(batches)
		if err != nil {
			return nil, err
		}
		must(0, add())
	}
	err = w.Close()
	return out.Bytes(), err
}

func read(d format.Dataset, filters ...*expr.Expr) (batches []vec.Batch, err error) {
	request := format.Request{Columns: format.AllColumns(d.Schema()), Filters: filters, BatchRows: 777}
	err = format.Each(context.Background(), d, request, func(batch vec.Batch) error {
		batches = append(batches, batch)
		return nil
	})
	return batches, err
}

func sameRows(t *testing.T, got, want []vec.Batch) {
	t.Helper()
	gotRows, wantRows := vectest.Rows(got...), vectest.Rows(want...)
	if len(gotRows) != len(wantRows) {
		t.Fatalf("got %d rows, want %d", len(gotRows), len(wantRows))
	}
	for i := range gotRows {
		if gotRows[i] != wantRows[i] {
			t.Fatalf("row %d:\n got %s\nwant %s", i, gotRows[i], wantRows[i])
		}
	}
}

func compared(d format.Dataset, column int, name string, value *vec.Column) *expr.Expr {
	return &expr.Expr{Op: expr.Call, Type: vec.Bool.Type(), Name: name, Args: []*expr.Expr{expr.Ref(d.Schema(), column), expr.LitOf(value)}}
}

func optionsFor(seed int) format.WriteOptions {
	return format.WriteOptions{Compression: []string{"snappy", "none", "zlib", "zstd", "lz4"}[seed%5], BloomFilters: []int{0, 1}}
}

func fileWith(c *vec.Column) []byte {
	return must(write(vec.Schema{{Name: "v", Type: c.Type}}, optionsFor(1), []vec.Batch{{Columns: []*vec.Column{c}, Rows: c.Len()}}))
}

func TestRoundTrip(t *testing.T) {
	for seed := range 100 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		schema := vectest.Schema(r, 5, 3)
		stripes := make([][]vec.Batch, r.IntN(3))
		for i := range stripes {
			stripes[i] = []vec.Batch{vectest.Batch(r, schema, r.IntN(200)), vectest.Batch(r, schema, r.IntN(20))}
		}
		data := must(write(schema, optionsFor(seed), stripes...))
		d := must(openBytes(data))
		if !d.Schema().Equal(schema) || !recognise(data) {
			t.Fatalf("seed %d: got the schema %v, want %v; starts %q", seed, d.Schema(), schema, data[:20])
		}
		sameRows(t, must(read(d)), slices.Concat(stripes...))
	}
}

// numbered returns three row groups, whose first column counts the rows.
func numbered(r *rand.Rand, others vec.Schema) (vec.Schema, vec.Batch) {
	const rows = 2*groupRows + 500
	picks := make([]int32, rows)
	for i := range picks {
		picks[i] = r.Int32N(300)
	}
	batch := vectest.Batch(r, others, 300).Take(picks)
	batch.Columns = slices.Insert(batch.Columns, 0, vec.New(vec.Int64.Type(), sequence(nil, rows, 0, 1), nil))
	return slices.Insert(others, 0, vec.Field{Name: "id", Type: vec.Int64.Type()}), batch
}

func checkLastGroup(t *testing.T, d format.Dataset, batch vec.Batch) {
	t.Helper()
	got := must(read(d, compared(d, 0, ">", vec.Of(vec.Int64.Type(), 2*groupRows+7))))
	sameRows(t, got, []vec.Batch{batch.Slice(2*groupRows, batch.Rows)})
}

func TestSkippedRowGroupsAreNotRead(t *testing.T) {
	for seed := range 15 {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		schema, batch := numbered(r, vectest.Schema(r, 5, 2))
		checkLastGroup(t, must(openBytes(must(write(schema, optionsFor(seed), []vec.Batch{batch})))), batch)
	}
}

func TestStoredValuesAreNeverSkipped(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		c := vectest.Column(r, vectest.Type(r, 0), 1+r.IntN(8))
		d := must(openBytes(fileWith(c)))
		for row := range c.Len() {
			if must(read(d, compared(d, 0, "<=>", c.Slice(row, row+1)))) == nil {
				t.Fatalf("the %s %s was skipped", c.Type, c.Text(row))
			}
		}
	}
}

func TestBloomFiltersSkip(t *testing.T) {
	for _, c := range []*vec.Column{vec.Of(vec.Int32.Type(), 1, 5, 3), vec.Of(vec.String.Type(), "a", "c", "b")} {
		d := must(openBytes(fileWith(c.Slice(0, 2))))
		if must(read(d, compared(d, 0, "=", c.Slice(2, 3)))) != nil {
			t.Errorf("%s was looked for", c.Text(2))
		}
	}
}

func TestIntegerRuns(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		var values []int64
		for range 5 {
			value, step, noise := int64(r.Uint64())>>r.IntN(64), int64(r.Uint64())>>r.IntN(90), r.IntN(130)
			for range r.IntN(700) {
				values, value = append(values, value), value+step+r.Int64()>>noise
			}
		}
		encoder := integerEncoder{signed: r.IntN(2) == 0}
		data := encoder.append(nil, values)
		in := (&source{in: bytes.NewReader(data)}).stream(extent{0, int64(len(data))})
		if !slices.Equal(integerRuns(in, encodingDirectV2, encoder.signed).read(len(values)), values) {
			t.Fatalf("the values changed: %v", in.err)
		}
	}
}

func TestJulianDaysKeepTheirNames(t *testing.T) {
	// 1582-10-15, 1582-10-04, 1000-01-01 and 0001-01-01.
	for hybrid, want := range map[int64]int64{-141427: -141427, -141428: -141438, -354280: -354285, -719164: -719162} {
		if got := prolepticDay(hybrid); got != want {
			t.Errorf("day %d: got %d, want %d", hybrid, got, want)
		}
	}
}

func TestTypesThatOnlySparkNames(t *testing.T) {
	for _, kind := range []vec.Kind{vec.YearMonth, vec.DayTime, vec.TimestampNTZ} {
		c := vec.Of(kind.Type(), -5, nil)
		d := must(openBytes(fileWith(c)))
		if !d.Schema()[0].Type.Equal(c.Type) {
			t.Errorf("got %s, want %s", d.Schema()[0].Type, c.Type)
		}
		sameRows(t, must(read(d)), []vec.Batch{{Columns: []*vec.Column{c}, Rows: 2}})
	}
}

func TestRowGroupBoundsHoldInUTF16(t *testing.T) {
	for _, c := range []struct{ low, high, wantLow, wantHigh string }{
		{"a", "é", "a", "é"},
		{"a\uffee", "a😀", "a", "b"},
		{"a", "😀", "", ""},
	} {
		n := &node{kind: kindString, t: vec.String.Type()}
		s := summarise(n, vec.Of(n.t, c.low, c.high), false)
		m := s.encodeForIndex(n).child(statsString)
		if low, high := string(m.child(1)), string(m.child(2)); low != c.wantLow || high != c.wantHigh {
			t.Errorf("%q to %q: got %q to %q", c.low, c.high, low, high)
		}
	}
}
