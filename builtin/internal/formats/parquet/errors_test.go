package parquet

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// annotated returns a file of one column, whose values are relabelled with a logical type.
func annotated(c *vec.Column, logical meta.LogicalTypeValue, warn func(string)) *File {
	file := must(Open(context.Background(), fileOf(fileWith(c, WriteOptions{})), warn))
	file.footer.Schema[1].LogicalType.Value = logical
	file.fields = must((&schemaParser{elements: file.footer.Schema}).parse())
	return file
}

func TestValuesThatCannotBeHeld(t *testing.T) {
	millis := meta.TimeUnit{Value: &meta.MilliSeconds{}}
	for want, file := range map[string]*File{
		"column v, row group 0: a string is not valid UTF-8": annotated(vec.Of(vec.Binary.Type(), "\xc3", "\xa9"), &meta.StringType{}, nil),
		"the value 10.00 has more digits":                    annotated(vec.Of(vec.Int32.Type(), 1000), &meta.DecimalType{Precision: 3, Scale: 2}, nil),
		"t.parquet: column v: decimal(40,0) has more":        annotated(vec.Of(vec.Binary.Type(), "\x01"), &meta.DecimalType{Precision: 40}, nil),
		"300 does not fit its type tinyint":                  annotated(vec.Of(vec.Int32.Type(), 300), &meta.IntType{BitWidth: 8, IsSigned: true}, nil),
		"too far from 1970":                                  annotated(vec.Of(vec.Int64.Type(), math.MaxInt64), &meta.TimestampType{Unit: millis}, nil),
		"its type DATE, stored as INT64, is not valid":       annotated(vec.Of(vec.Int64.Type(), 1), &meta.DateType{}, nil),
		"legacy calendar": open(fileWith(vec.Of(vec.Date.Type(), -500000), WriteOptions{
			Metadata: map[string]string{"org.apache.spark.version": "2.4.8"},
		})),
	} {
		_, err := read(file.Dataset(), format.Request{})
		wantError(t, err, want)
		if batches := must(read(file.Dataset(), format.Request{Columns: []int{}})); int64(batches[0].Rows) != file.Rows() {
			t.Errorf("%s: the rows cannot be counted", want)
		}
	}
}

func TestNanosecondsAreCutWithOneWarning(t *testing.T) {
	var warnings []string
	nanos := &meta.TimestampType{Unit: meta.TimeUnit{Value: &meta.NanoSeconds{}}}
	d := annotated(vec.Of(vec.Int64.Type(), -1, 1999), nanos, func(w string) { warnings = append(warnings, w) }).Dataset()
	sameRows(t, must(read(d, format.Request{BatchRows: 1})), rowsOf(d.Schema(), []any{-1, 1}))
	if !slices.Equal(warnings, []string{"t.parquet: column v: nanoseconds are cut to microseconds"}) {
		t.Errorf("got the warnings %q", warnings)
	}
}

func TestWriterRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		column  *vec.Column
		options WriteOptions
	}{
		"column v: Parquet has no type that holds an interval": {column: vec.Nulls(vec.DayTime.Type(), 1)},
		"struct without fields":                                {column: vec.Nulls(vec.StructOf(), 1)},
		"column v: a string is not valid UTF-8":                {column: vec.Of(vec.String.Type(), "\xff")},
		`no compression "lzo"`:                                 {vec.Of(vec.Int32.Type(), 1), WriteOptions{Compression: "lzo"}},
		"column v: it holds a NULL":                            {vec.Of(vec.Int32.Type(), nil), WriteOptions{Mappings: []Mapping{{Required: true}}}},
	} {
		_, err := write(vec.Schema{{Name: "v", Type: c.column.Type}}, c.options, []vec.Batch{batchOf(c.column)})
		wantError(t, err, want)
	}
}

// foreignFile has v2 pages without checksums, in the encodings that weft does not write.
func foreignFile() []byte {
	type row struct {
		Delta  int64    `parquet:",delta"`
		Prefix string   `parquet:",delta"`
		Length *string  `parquet:",optional"`
		Coded  string   `parquet:",dict"`
		Split  float64  `parquet:",split"`
		Plain  []string `parquet:",plain"`
		Flag   bool
	}
	var out bytes.Buffer
	w := pq.NewGenericWriter[row](&out)
	for i := range 40 {
		text := strings.Repeat("a", i%5)
		must(w.Write([]row{{int64(i * i), text, &text, text, float64(i), []string{text, "b"}[:i%3], i%2 == 0}}))
	}
	if err := w.Close(); err != nil {
		panic(err)
	}
	return withoutChecksums(out.Bytes())
}

// withoutChecksums lets damage reach the decoders. It gives each checksum a Thrift type that makes readers skip it.
func withoutChecksums(data []byte) []byte {
	for _, chunk := range open(data).footer.RowGroups[0].Columns {
		var s pageStream
		s.in, s.node = openFile{bytes.NewReader(data)}, &node{leaf: &leaf{physical: chunk.Meta.Type}}
		for must(0, s.start(&chunk)); s.offset < s.end; {
			var header pageHeader
			size := must(decodeThrift(data[s.offset:], &header))
			c := cursor{data: data[s.offset:]}
			for range 3 {
				c.byte()
				c.uvarint()
			}
			if header.Checksum.Valid {
				c.data[0]++
			}
			s.offset += int64(size) + int64(header.CompressedSize)
		}
	}
	return data
}

func samples() (files [][]byte) {
	for seed, codec := range codecs {
		r := rand.New(rand.NewPCG(uint64(seed), 5))
		schema := vectest.Schema(r, 5, 2)
		data := must(write(schema, WriteOptions{Compression: codec}, []vec.Batch{vectest.Batch(r, schema, 30)}))
		files = append(files, withoutChecksums(data))
	}
	return append(files, foreignFile())
}

// readDamaged fails unless the bytes give an error that names the file, or columns that are sound.
func readDamaged(t *testing.T, data []byte) (err error) {
	file, err := Open(t.Context(), fileOf(data), nil)
	if err == nil && file.Rows() < 1<<16 {
		var batches []vec.Batch
		batches, err = read(file.Dataset(), format.Request{BatchRows: 16})
		for _, batch := range batches {
			for _, c := range batch.Columns {
				if vec.Concat(c.Type, c).Len() != batch.Rows {
					t.Fatal("a column does not have its batch's rows")
				}
			}
		}
	}
	if err != nil && !strings.HasPrefix(err.Error(), "t.parquet: ") {
		t.Fatalf("the error does not name the file: %v", err)
	}
	return err
}

func TestDamagedFiles(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 7))
	for _, data := range samples() {
		if err := readDamaged(t, data); err != nil {
			t.Fatal(err)
		}
		wantError(t, readDamaged(t, data[:len(data)-1]), "cut short")
		for range 500 {
			damaged := slices.Clone(data)
			damaged[r.IntN(len(data))] = byte(r.Int())
			_ = readDamaged(t, damaged)
		}
	}
}

func TestChecksumsCatchChangedValues(t *testing.T) {
	data := fileWith(vec.Of(vec.String.Type(), "value"), WriteOptions{Compression: "none"})
	wantError(t, readDamaged(t, bytes.Replace(data, []byte("value"), []byte("other"), 1)), "checksum")
}

func FuzzRead(f *testing.F) {
	for _, data := range samples() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { _ = readDamaged(t, data) })
}

func TestIndexesOutsideTheDictionary(t *testing.T) {
	for body, want := range map[string]error{
		"\x02\x08\x02": nil, "\x02\x08\x03": errBadIndex, "\x02\x03\xea\x00": errBadIndex,
		"\x20\x08\xff\xff\xff\xff": errBadIndex, "\x02\x06\x02": errBadValues,
	} {
		p := page{levels: 4}
		must(0, p.setValues(&leaf{}, meta.RLEDictionary, []byte(body), 4, nil))
		if err := p.readIndexes(make([]int32, 4), 3); !errors.Is(err, want) {
			t.Errorf("%q: got the error %v, want %v", body, err, want)
		}
	}
}
