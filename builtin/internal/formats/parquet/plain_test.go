package parquet

import (
	"os"
	"path/filepath"
	"testing"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/builtin/internal/stores/local"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

func TestWhatOtherReadersMayDoubtIsNotPlain(t *testing.T) {
	schema := schemaFrom("a bigint, day date, b string, B string, list array<int>, nothing void")
	schema = append(schema, vec.Field{Name: "x.y", Type: schema[0].Type})
	batch := vec.Batch{Rows: 1}
	for _, field := range schema {
		batch.Columns = append(batch.Columns, vec.Nulls(field.Type, 1))
	}
	location := filepath.ToSlash(filepath.Join(t.TempDir(), "f.parquet"))
	must(0, os.WriteFile(location, must(write(schema, WriteOptions{}, []vec.Batch{batch})), 0o600))
	chunk := func(f *File) *chunkMeta { return &f.footer.RowGroups[0].Columns[0].Meta }
	for _, c := range []struct {
		wanted string
		change func(*File)
		stored string // "" if it is not plain
	}{
		{"A bigint", nil, "a"},
		{"day date", nil, "day"},
		{"a int", nil, ""},
		{"absent int", nil, ""},
		{"b string", nil, ""},
		{"list array<int>", nil, ""},
		{"nothing void", nil, ""},
		{"`x.y` bigint", nil, ""},
		{"day date", func(f *File) { f.footer.KeyValues = []keyValue{{"org.apache.spark.version", "2.4.8"}} }, ""},
		{"a bigint", func(f *File) { f.fields[0].leaf.form = formUnsigned }, ""},
		{"a bigint", func(f *File) { chunk(f).Codec = meta.Brotli }, ""},
		{"a bigint", func(f *File) { chunk(f).Encodings = []meta.Encoding{meta.ByteStreamSplit} }, ""},
		{"a bigint", func(f *File) { f.source.Store = fileOf(nil).Store }, ""},
	} {
		f := must(Open(t.Context(), format.File{Store: local.Store{}, Location: location}, nil))
		if c.change != nil {
			c.change(f)
		}
		rows, stored := f.Project(Projection{Schema: schemaFrom(c.wanted)}).(parts.PlainParquet), ""
		visit := func(_ string, _ int64, columns []*expr.Expr, _ bool) { stored = columns[0].Name }
		if plain := must(rows.EachPlainParquet(t.Context(), format.Request{Columns: []int{0}}, visit)); plain != (c.stored != "") || stored != c.stored {
			t.Errorf("%s: plain is %t, from the column %q, want %q", c.wanted, plain, stored, c.stored)
		}
	}
}

func TestRowNumbersGoOnInAPart(t *testing.T) {
	schema := schemaFrom("a bigint")
	group := []vec.Batch{batchOf(vec.Of(schema[0].Type, 7, 8))}
	whole := open(must(write(schema, WriteOptions{}, group, group, group))).Project(Projection{Schema: schema, RowNumber: "n"})
	keys := must(parts.Divide(t.Context(), whole, format.Request{}, func(int64) int64 { return 1 }))
	last := must(parts.Of(t.Context(), whole, keys[len(keys)-1]))
	sameRows(t, must(read(last, format.Request{Columns: []int{1}})), []vec.Batch{batchOf(vec.Of(schema[0].Type, 4, 5))})
}
