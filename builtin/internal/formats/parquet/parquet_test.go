package parquet

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// oneFile is a store in which every location holds the same bytes.
type oneFile struct {
	store.Store
	data []byte
}

type openFile struct{ *bytes.Reader }

func (openFile) Close() error { return nil }

func (s oneFile) Open(context.Context, string) (store.File, error) {
	return openFile{bytes.NewReader(s.data)}, nil
}

func fileOf(data []byte) format.File {
	return format.File{Store: oneFile{data: data}, Name: "t.parquet"}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(data []byte) *File { return must(Open(context.Background(), fileOf(data), nil)) }

func schemaFrom(text string) vec.Schema { return must(vec.ParseSchema(text)) }

func batchOf(columns ...*vec.Column) vec.Batch {
	return vec.Batch{Columns: columns, Rows: columns[0].Len()}
}

func write(schema vec.Schema, options WriteOptions, groups ...[]vec.Batch) ([]byte, error) {
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, options)
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		add, err := w.Encode(group)
		if err == nil {
			err = add()
		}
		if err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return out.Bytes(), err
}

func read(d format.Dataset, request format.Request) (batches []vec.Batch, err error) {
	if request.Columns == nil {
		request.Columns = format.AllColumns(d.Schema())
	}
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

var codecs = []string{"snappy", "none", "gzip", "zstd", "lz4_raw", "brotli"}

func randomGroups(r *rand.Rand, schema vec.Schema, rows int) [][]vec.Batch {
	groups := make([][]vec.Batch, r.IntN(4))
	for i := range groups {
		for range 1 + r.IntN(3) {
			groups[i] = append(groups[i], vectest.Batch(r, schema, r.IntN(rows)))
		}
	}
	return groups
}

func TestRoundTrip(t *testing.T) {
	for seed := range 150 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			schema, rows := vectest.Schema(r, 1+r.IntN(5), 3), 100
			if seed%25 == 0 {
				schema, rows = schema[:1], 30000 // several pages
			}
			groups := randomGroups(r, schema, rows)
			options := WriteOptions{Compression: codecs[seed%len(codecs)], BloomFilters: []int{0}}
			d := open(must(write(schema, options, groups...))).Dataset()
			if !d.Schema().Equal(schema) {
				t.Fatalf("got the schema %v, want %v", d.Schema(), schema)
			}
			limit := 1 + r.IntN(rows)
			got := must(read(d, format.Request{BatchRows: limit}))
			if slices.ContainsFunc(got, func(b vec.Batch) bool { return b.Rows > limit }) {
				t.Errorf("a batch has more than %d rows", limit)
			}
			sameRows(t, got, slices.Concat(groups...))
		})
	}
}

func TestDictionaryStringsShareOneBase(t *testing.T) {
	c := vec.Of(vec.String.Type(), slices.Repeat([]any{"a", nil, "b"}, 100)...)
	batches := must(read(open(fileWith(c, WriteOptions{})).Dataset(), format.Request{BatchRows: 100}))
	first, _, isView := batches[0].Columns[0].Encoded()
	if last, _, _ := batches[2].Columns[0].Encoded(); !isView || first != last || first.Len() != 2 {
		t.Error("the batches are not views of one dictionary")
	}
}

func TestVoidAndRequiredColumns(t *testing.T) {
	schema := schemaFrom("a void, b array<void>, c int, d struct<e:string>")
	rows := rowsOf(schema, []any{nil, nil}, []any{[]any{nil}, nil}, []any{1, 2}, []any{[]any{"x"}, nil})
	options := WriteOptions{Mappings: []Mapping{2: {Required: true}, 3: {Fields: []Mapping{{Required: true}}}}}
	sameRows(t, must(read(open(must(write(schema, options, rows))).Dataset(), format.Request{})), rows)
}
