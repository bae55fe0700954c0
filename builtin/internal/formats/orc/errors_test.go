package orc

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func withFooter(footer message) []byte {
	script := message{}.withCount(1, len(footer)).withText(8000, magic)
	return slices.Concat([]byte(magic), footer, script, []byte{byte(len(script))})
}

// scanBytes reads a file's first batches, with and without a filter.
func scanBytes(data []byte) error {
	d, err := openBytes(data)
	if err != nil {
		return err
	}
	request, enough := format.Request{Columns: format.AllColumns(d.Schema())}, errors.New("enough")
	for column := range min(len(d.Schema()), 2) {
		err = format.Each(context.Background(), d, request, func(batch vec.Batch) error {
			request.Filters = append(request.Filters, compared(d, column, "=", batch.Columns[column].Slice(0, 1)))
			return enough
		})
		if err != nil && !errors.Is(err, enough) {
			return err
		}
	}
	return nil
}

func TestRefusals(t *testing.T) {
	oneColumn := func(kind uint64) message {
		return message{}.with(4, message{}.withUint(1, kindStruct).withPacked(2, 1).withText(3, "v")).with(4, message{}.withUint(1, kind))
	}
	var deep message
	for id := range 100 {
		deep = deep.with(4, message{}.withUint(1, kindList).withPacked(2, id+1))
	}
	acid := must(vec.ParseSchema("operation int, originalTransaction bigint, bucket int, rowId bigint, currentTransaction bigint, row struct<a:int>"))
	good := fileWith(vec.Of(vec.String.Type(), "hello"))
	for want, data := range map[string][]byte{
		"column v: its type is uniontype": withFooter(oneColumn(kindUnion)),
		"column v: it is encrypted":       withFooter(oneColumn(kindInt).with(10, message{}.with(3, message{}.withUint(1, 1)))),
		"unknown type 99":                 withFooter(oneColumn(99)),
		"nested more than 64":             withFooter(deep),
		"limit of 2147483648 rows":        withFooter(oneColumn(kindInt).with(3, message{}.withUint(5, 1<<40))),
		"ACID":                            must(write(acid, format.WriteOptions{})),
		"cut short":                       good[:len(good)-5],
		"column v: a string is not UTF-8": []byte(strings.ReplaceAll(string(good), "hello", "he\xfflo")),
	} {
		if err := scanBytes(data); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "a.orc: ") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWriterRefusals(t *testing.T) {
	var option *format.OptionError
	if _, err := write(nil, format.WriteOptions{Compression: "lzo"}); !errors.As(err, &option) {
		t.Errorf("got %v for a codec", err)
	}
	if _, err := write(must(vec.ParseSchema("a interval")), format.WriteOptions{}); err == nil || !strings.Contains(err.Error(), "column a") {
		t.Errorf("got %v for an interval", err)
	}
}

func FuzzRead(f *testing.F) {
	for seed := range 10 {
		r := rand.New(rand.NewPCG(uint64(seed), 7))
		schema := vectest.Schema(r, 4, 2)
		data := must(write(schema, optionsFor(max(1, seed-4)), []vec.Batch{vectest.Batch(r, schema, 20)}))
		for range 100 {
			changed := slices.Clone(data)
			changed[r.IntN(len(data))] = byte(r.Uint32())
			f.Add(changed)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := scanBytes(data); err != nil && !strings.HasPrefix(err.Error(), "a.orc: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
