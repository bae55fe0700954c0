package parquet

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// comparison returns the filters that compare the first column with a value.
func comparison(d format.Dataset, name string, value *vec.Column) []*expr.Expr {
	args := []*expr.Expr{expr.Ref(d.Schema(), 0), expr.LitOf(value)}
	return []*expr.Expr{{Op: expr.Call, Type: vec.Bool.Type(), Name: name, Args: args}}
}

func skipped(d format.Dataset, name string, value *vec.Column) (rows int64) {
	must(read(d, format.Request{Filters: comparison(d, name, value), Skipped: func(count int64) { rows += count }}))
	return rows
}

func fileWith(c *vec.Column, options WriteOptions) []byte {
	return must(write(vec.Schema{{Name: "v", Type: c.Type}}, options, []vec.Batch{batchOf(c)}))
}

func TestStoredValuesAreNeverSkipped(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		c := vectest.Column(r, vectest.Type(r, 0), 1+r.IntN(8))
		d := open(fileWith(c, WriteOptions{BloomFilters: []int{0}})).Dataset()
		for row := range c.Len() {
			if skipped(d, "<=>", c.Slice(row, row+1)) != 0 {
				t.Fatalf("the %s %s was skipped", c.Type, c.Text(row))
			}
		}
	}
}

func TestSkipping(t *testing.T) {
	long, last := strings.Repeat("é", 200), strings.Repeat("\U0010ffff", 200)
	byOthers := func(f *footer) { f.CreatedBy = "parquet-mr version 1.15.2" }
	legacy := func(f *footer) {
		s := &f.RowGroups[0].Columns[0].Meta.Statistics
		*s = statistics{SignedMin: s.Min, SignedMax: s.Max}
	}
	noCount := func(f *footer) { f.RowGroups[0].Columns[0].Meta.Statistics.Nulls = thrift.Null[int64]{} }
	for _, c := range []struct {
		name, t string
		values  []any
		change  func(*footer)
		test    string
		value   any
		skips   bool
	}{
		{"above", "int", []any{1, 5}, nil, ">", 5, true},
		{"negative wide decimal", "decimal(30,2)", []any{-5, 7}, nil, "<", -5, true},
		{"bloom miss", "bigint", []any{1, 5}, nil, "=", 3, true},
		{"bloom miss of a string", "string", []any{"a", "c"}, nil, "=", "b", true},
		{"no NaN", "double", []any{1, 2}, nil, ">", 2, true},
		{"NaN", "double", []any{1, math.NaN()}, nil, ">", 2, false},
		{"others leave NaN out", "double", []any{1, 2}, byOthers, ">", 2, false},
		{"cut bounds", "string", []any{long}, nil, "=", long, false},
		{"above a cut bound", "string", []any{long}, nil, ">", "ê", true},
		{"a bound that cannot be rounded up", "string", []any{last}, nil, ">=", last, false},
		{"legacy order of numbers", "int", []any{1, 5}, legacy, ">", 5, true},
		{"legacy order of bytes", "string", []any{"a", "c"}, legacy, ">", "d", false},
		{"no NULL", "int", []any{1}, nil, "<=>", nil, true},
		{"no null count", "int", []any{1, nil}, noCount, "<=>", nil, false},
	} {
		columnType := must(vec.ParseType(c.t))
		file := open(fileWith(vec.Of(columnType, c.values...), WriteOptions{BloomFilters: []int{0}}))
		if c.change != nil {
			c.change(&file.footer)
		}
		if rows := skipped(file.Dataset(), c.test, vec.Of(columnType, c.value)); (rows == int64(len(c.values))) != c.skips {
			t.Errorf("%s: %d rows were skipped", c.name, rows)
		}
	}
}
