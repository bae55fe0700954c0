package parquet

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/weft/weft/builtin/internal/funcs"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func call(t *testing.T, name string, args ...*expr.Expr) *expr.Expr {
	return must(expr.NewEnv(t.Context(), expr.Settings{ANSI: true}, funcs.All()).Call(args[0].Span, name, args...))
}

// checkSifting compares the rows that pass random filters in and after the scan.
func checkSifting(t *testing.T, r *rand.Rand, file *File) (skipped int64) {
	d := file.Project(Projection{Schema: file.Dataset().Schema(), RowNumber: "n"})
	schema := d.Schema()
	all := vec.ConcatBatches(schema, must(read(d, format.Request{})))
	var filters []*expr.Expr
	for range 1 + r.IntN(3) {
		i := r.IntN(len(schema))
		if column := expr.Ref(schema, i); schema[i].Type.IsNested() {
			filters = append(filters, call(t, "isnull", column))
		} else {
			row := r.IntN(all.Rows)
			filters = append(filters, call(t, []string{"<", ">", "<=>"}[r.IntN(3)], column, expr.LitOf(all.Columns[i].Slice(row, row+1))))
		}
	}
	request := format.Request{Filters: filters, BatchRows: 50 + r.IntN(500), Skipped: func(rows int64) { skipped += rows }}
	batches := must(read(d, request))
	if slices.ContainsFunc(batches, func(b vec.Batch) bool { return b.Rows > request.BatchRows }) {
		t.Error("a batch is too long")
	}
	got := vec.ConcatBatches(schema, batches)
	if int64(got.Rows)+skipped != file.Rows() {
		t.Errorf("%d rows and %d skipped ones are not %d", got.Rows, skipped, file.Rows())
	}
	passing := func(b vec.Batch) []vec.Batch { return []vec.Batch{b.Take(must(expr.Select(t.Context(), filters, b)))} }
	sameRows(t, passing(got), passing(all))
	return skipped
}

func TestSiftingKeepsEveryMatch(t *testing.T) {
	r, skipped := rand.New(rand.NewPCG(8, 9)), int64(0)
	for range 40 {
		schema := vectest.Schema(r, 2+r.IntN(3), r.IntN(3))
		rows := vectest.Batch(r, schema, 3000)
		for i, c := range rows.Columns {
			if r.IntN(2) == 0 { // repeated values get a dictionary
				rows.Columns[i] = c.Take(mapped(make([]int32, rows.Rows), func(int32) int32 { return r.Int32N(20) }))
			}
		}
		skipped += checkSifting(t, r, open(must(write(schema, WriteOptions{}, []vec.Batch{rows}, []vec.Batch{rows.Slice(0, 2100)}))))
	}
	if skipped == 0 {
		t.Error("no row was skipped")
	}
}

func TestSiftingDamagedPages(t *testing.T) {
	r, data := rand.New(rand.NewPCG(4, 5)), withoutChecksums(smallPages(2100, 600, 1))
	schema := open(data).Dataset().Schema()
	filters := []*expr.Expr{
		call(t, ">", expr.Ref(schema, 0), expr.Lit(vec.Int64.Type(), 700)), call(t, "<", expr.Ref(schema, 1), expr.Lit(vec.Int32.Type(), 9)),
	}
	failures := 0
	for range 1500 {
		damaged := slices.Clone(data)
		damaged[r.IntN(len(data)/2)] = byte(r.Int()) // before the footer
		if _, err := read(open(damaged).Dataset(), format.Request{Filters: filters, BatchRows: 200}); err != nil {
			failures++
			wantError(t, err, "t.parquet: column ")
		}
	}
	if failures == 0 {
		t.Error("no damage was noticed")
	}
}

// smallPages has one row group, whose dictionary column goes on as plain.
func smallPages(rows, pageBytes, version int) []byte {
	type row struct {
		Serial int64   `parquet:",delta"`
		Coded  *int32  `parquet:",optional,dict"`
		Full   string  `parquet:",dict"`
		Text   *string `parquet:",optional,plain"`
		Flag   bool
	}
	r, all := rand.New(rand.NewPCG(1, 1)), make([]row, rows)
	for i := range all {
		text := string(bytes.Repeat([]byte{'a' + byte(r.IntN(26))}, r.IntN(40)))
		if all[i] = (row{Serial: int64(i), Full: text, Flag: r.IntN(9) == 0}); r.IntN(4) > 0 {
			all[i].Coded, all[i].Text = new(r.Int32N(50)), &text
		}
	}
	var out bytes.Buffer
	must(0, pq.Write(&out, all, pq.PageBufferSize(pageBytes), pq.DataPageVersion(version), pq.DictionaryMaxBytes(10000)))
	return out.Bytes()
}

func TestSiftingAcrossPages(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 3))
	for version := 1; version <= 2; version++ {
		file := open(smallPages(5000, 600, version))
		for range 20 {
			checkSifting(t, r, file)
		}
	}
}

func TestAFilterThatCanFailSeesAllRows(t *testing.T) {
	d := open(smallPages(5000, 600, 1)).Dataset()
	serial, one := expr.Ref(d.Schema(), 0), expr.Lit(vec.Int64.Type(), 1)
	filters := []*expr.Expr{call(t, ">", call(t, "div", one, serial), one), call(t, "=", serial, one)}
	must(read(d, format.Request{Filters: filters, Skipped: func(int64) { t.Error("rows were skipped") }}))
}

func TestPortionsOfALongRowGroup(t *testing.T) {
	d := open(smallPages(4*portionRows+77, 50000, 1)).Dataset()
	want := vec.ConcatBatches(d.Schema(), must(read(d, format.Request{})))
	scan := must(d.Scan(t.Context(), format.Request{Columns: format.AllColumns(d.Schema()), Workers: 2}))
	var splits []format.Split
	for split, err := scan.Next(); err != io.EOF; split, err = scan.Next() { //nolint:errorlint // the bare value is the end
		splits = append(splits, must(split, err))
	}
	if len(splits) != 4 {
		t.Fatalf("got %d portions", len(splits))
	}
	portions := make([][]vec.Batch, len(splits))
	for _, i := range []int{1, 3, 0, 2} {
		must(0, splits[i](t.Context(), func(batch vec.Batch) error {
			portions[i] = append(portions[i], batch)
			return nil
		}))
	}
	got := vec.ConcatBatches(d.Schema(), slices.Concat(portions...))
	for i, c := range want.Columns {
		for row := range want.Rows {
			if got.Columns[i].Value(row) != c.Value(row) {
				t.Fatalf("column %d differs in row %d", i, row)
			}
		}
	}
}

func TestPagesWithoutAMatchAreNotRead(t *testing.T) {
	data := smallPages(5000, 600, 1)
	text := open(data).footer.RowGroups[0].Columns[3].Meta
	data[text.DataOffset+100] ^= 1
	d := open(data).Dataset()
	_, err := read(d, format.Request{})
	wantError(t, err, "checksum")
	last := call(t, "=", expr.Ref(d.Schema(), 0), expr.Lit(vec.Int64.Type(), 4999))
	if batches := must(read(d, format.Request{Filters: []*expr.Expr{last}})); len(batches) != 1 || batches[0].Rows != 1 {
		t.Errorf("got %d batches", len(batches))
	}
}
