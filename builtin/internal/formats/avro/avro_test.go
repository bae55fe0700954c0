package avro

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

var codecs = []string{"none", "deflate", "snappy", "zstd", "bzip2", "xz"}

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

func (oneFile) Close() error { return nil }

// read returns the given columns, or all.
func read(data []byte, columns ...int) (vec.Schema, []vec.Batch, error) {
	d, err := open(context.Background(), format.File{Store: oneFile{Reader: bytes.NewReader(data)}, Name: "f.avro"}, format.ReadOptions{})
	if err != nil {
		return nil, nil, err
	}
	if columns == nil {
		columns = format.AllColumns(d.Schema())
	}
	var batches []vec.Batch
	err = format.Each(context.Background(), d, format.Request{Columns: columns}, func(batch vec.Batch) error {
		batches = append(batches, batch)
		return nil
	})
	return d.Schema(), batches, err
}

func write(schema vec.Schema, codec string, batch vec.Batch) ([]byte, error) {
	var out bytes.Buffer
	w, err := create(&out, schema, format.WriteOptions{Compression: codec})
	if err != nil {
		return nil, err
	}
	must(0, must(w.Encode([]vec.Batch{batch}))())
	err = w.Close()
	return out.Bytes(), err
}

// sample returns a random file and its rows.
func sample(seed, rows int, codec string) ([]byte, vec.Batch) {
	r := rand.New(rand.NewPCG(uint64(seed), 3))
	for {
		schema := vectest.Schema(r, 4, 2)
		batch := vectest.Batch(r, schema, rows)
		if data, err := write(schema, codec, batch); err == nil {
			return data, batch
		}
	}
}

func expect(t *testing.T, data []byte, want vec.Batch, columns ...int) {
	t.Helper()
	schema, got, err := read(data, columns...)
	if err != nil || !slices.Equal(vectest.Rows(got...), vectest.Rows(want)) {
		t.Fatalf("%v: %v: got %.300q\nwant %.300q", schema, err, vectest.Rows(got...), vectest.Rows(want))
	}
}

func TestRoundTrip(t *testing.T) {
	for seed := range 90 {
		data, batch := sample(seed, seed, codecs[seed%len(codecs)])
		expect(t, data, batch)
		expect(t, data, batch.Pick([]int{3, 1, 3}), 3, 1, 3)
	}
	texts := make([]any, 9000)
	for i := range texts {
		texts[i] = strings.Repeat("x", i%300)
	}
	texts[5000] = strings.Repeat("y", 2*splitBytes)
	long := vec.Batch{Columns: []*vec.Column{vec.Of(vec.String.Type(), texts...)}, Rows: len(texts)}
	expect(t, must(write(must(vec.ParseSchema("s string")), "none", long)), long)
}

// container returns a file of one block. An int among the values is a long, and a string is its bytes.
func container(schema string, rows int64, values ...any) []byte {
	var block []byte
	for _, value := range values {
		if number, ok := value.(int); ok {
			block = binary.AppendVarint(block, int64(number))
		} else {
			block = append(block, value.(string)...)
		}
	}
	const marker = "0123456789abcdef"
	file := appendBytes(appendBytes([]byte(magic+"\x02"), []byte("avro.schema")), []byte(schema))
	return append(appendBytes(binary.AppendVarint(append(file, "\x00"+marker...), rows), block), marker...)
}

func TestTypes(t *testing.T) {
	for _, c := range []struct {
		schema, want string
		values       []any
	}{
		{`["int","long","null"]`, "bigint 7", []any{0, 7}},
		{`["float","double"]`, "double 1", []any{0, "\x00\x00\x80\x3f"}},
		{`["null","int","string"]`, `struct<member0:int,member1:string> []interface {}{interface {}(nil), "a"}`, []any{2, 1, "a"}},
		{`{"type":"int","logicalType":"time-millis"}`, `string "01:02:03.004"`, []any{3723004}},
		{`{"type":"long","logicalType":"local-timestamp-millis"}`, "timestamp_ntz -2000", []any{-2}},
		{`{"type":"long","logicalType":"timestamp-nanos"}`, "timestamp -1", []any{-1}},
		{`{"type":"long","logicalType":"unheard-of"}`, "bigint 5", []any{5}},
		{`{"type":"fixed","name":"u","size":16,"logicalType":"uuid"}`, `string "30313233-3435-3637-3839-616263646566"`, []any{"0123456789abcdef"}},
		{`{"type":"fixed","name":"d","size":2,"logicalType":"decimal","precision":4,"scale":2}`, "decimal(4,2) -125", []any{"\xff\x83"}},
		{`{"type":"fixed","name":"d","size":12,"logicalType":"duration"}`, "interval vec.Interval{Months:1, Days:2, Micros:3000}", []any{"\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00"}},
		{`{"type":"array","items":"int"}`, "array<int> []interface {}{4, 5, 6}", []any{-2, 2, 4, 5, 1, 6, 0}},
		{`{"type":"record","name":"a.r","fields":[{"name":"x","type":{"type":"enum","name":"e","symbols":["p","q"]}},{"name":"y","type":"a.e"}]}`, `string "q" "p"`, []any{1, 0}},
	} {
		schema, batches, err := read(container(c.schema, 1, c.values...))
		if err != nil {
			t.Errorf("%s: %v", c.schema, err)
		} else if got := fmt.Sprint(schema[0].Type, " ", vectest.Rows(batches...)[0]); got != c.want {
			t.Errorf("%s: got %s, want %s", c.schema, got, c.want)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	doubling := `{"type":"record","name":"r0","fields":[]}`
	for i := range 30 {
		doubling = fmt.Sprintf(`{"type":"record","name":"r%d","fields":[{"name":"a","type":%s},{"name":"b","type":"r%d"}]}`, i+1, doubling, i)
	}
	whole := container(`"int"`, 1, 1)
	for want, data := range map[string][]byte{
		"contains itself":     container(`{"type":"record","name":"r","fields":[{"name":"next","type":["null","r"]}]}`, 0),
		"limit of 131072":     container(doubling, 0),
		"nested more than":    container(strings.Repeat(`{"type":"array","items":`, 70)+`"int"`+strings.Repeat("}", 70), 0),
		"rows or items":       container(`"null"`, 1<<60),
		"the block can hold":  container(`{"type":"array","items":"null"}`, 1, 1<<40, 0),
		"row 2, column value": container(`"string"`, 2, 0, 1<<40),
		"not valid UTF-8":     container(`"string"`, 1, 1, "\xff"),
		"out of range":        container(`"int"`, 1, 1<<31),
		"no choice 2":         container(`["null","int"]`, 1, 2),
		"more digits":         container(`{"type":"bytes","logicalType":"decimal","precision":2}`, 1, 1, "\x64"),
		"bytes follow":        container(`"int"`, 1, 1, 1),
		"cut short":           whole[:len(whole)-1],
		"marker":              append(slices.Clone(whole[:len(whole)-1]), 0),
	} {
		if _, _, err := read(data); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "f.avro: ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for columns, want := range map[string]string{"`a b` int": "rename", "m map<int,int>": "keys", "i interval day": "no type"} {
		if _, err := write(must(vec.ParseSchema(columns)), "", vec.Batch{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", columns, err)
		}
	}
}

// checkDamaged accepts an error, or columns that are whole.
func checkDamaged(t *testing.T, data []byte) {
	_, batches, _ := read(data)
	for _, batch := range batches {
		for _, c := range batch.Columns {
			if c.Text(0); c.Len() != batch.Rows {
				t.Fatalf("a column has %d rows of %d", c.Len(), batch.Rows)
			}
		}
	}
}

func TestDamageNeverPanics(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for seed := range 24 {
		data, _ := sample(seed, 20, codecs[max(0, seed-18)])
		for range 100 {
			damaged := slices.Clone(data)
			damaged[r.IntN(len(data))] = byte(r.Int())
			checkDamaged(t, damaged)
			checkDamaged(t, data[:r.IntN(len(data))])
		}
	}
}

func FuzzRead(f *testing.F) {
	for seed, codec := range codecs {
		data, _ := sample(seed, 5, codec)
		f.Add(data)
	}
	f.Fuzz(checkDamaged)
}
