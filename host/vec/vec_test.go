package vec_test

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func TestSelectionsKeepValues(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		schema := vectest.Schema(r, 3, 2)
		batch := vectest.Batch(r, schema, 1+r.IntN(150))
		rows := vectest.Rows(batch)
		check := func(what string, got vec.Batch, want []string) {
			t.Helper()
			if !slices.Equal(vectest.Rows(got), want) || !slices.Equal(vectest.Rows(got.Flat()), want) {
				t.Fatalf("seed %d: %s changed the rows of %v", seed, what, schema)
			}
		}
		cut := r.IntN(batch.Rows + 1)
		head, tail := batch.Slice(0, cut), batch.Slice(cut, batch.Rows)
		check("Slice", tail, rows[cut:])
		check("Concat", vec.ConcatBatches(schema, []vec.Batch{head, tail}), rows)
		var picks []int32
		want := []string{}
		for range r.IntN(100) {
			row := r.IntN(batch.Rows+1) - 1
			picks = append(picks, int32(row))
			want = append(want, append([]string{"<nil> <nil> <nil>"}, rows...)[row+1])
		}
		check("View", batch.View(picks), want)
	}
}

func TestKeysAgreeWithOrder(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 2))
		c := vectest.Column(r, vectest.Type(r, 2), 20)
		compare, encode := vec.Comparator(c, c), vec.KeyEncoder(c)
		for i := range 20 {
			for j := range 20 {
				if compare(i, j) != -compare(j, i) || (compare(i, j) == 0) != bytes.Equal(encode(nil, i), encode(nil, j)) {
					t.Fatalf("seed %d: %s against %s", seed, c.Text(i), c.Text(j))
				}
			}
		}
	}
}

func TestFloatsOrderAsInSpark(t *testing.T) {
	ascending := vec.Of(vec.Float64.Type(), nil, math.Inf(-1), 0.0, math.Inf(1), math.NaN())
	compare := vec.Comparator(ascending, ascending)
	for i := range ascending.Len() - 1 {
		if compare(i, i+1) >= 0 {
			t.Errorf("%s is not before %s", ascending.Text(i), ascending.Text(i+1))
		}
	}
}

func TestNullRowsHideTheirChildren(t *testing.T) {
	numbers, valid := vec.Of(vec.Int32.Type(), 1, 2, 3), vec.AllValid(3)
	valid.Clear(1)
	list := vec.NewList(vec.ArrayOf(numbers.Type), []int{0, 1, 2, 3}, valid, numbers)
	if !slices.Equal(list.Offsets(), []int{0, 1, 1, 2}) || list.Text(2) != "[3]" {
		t.Errorf("offsets %v, last row %s", list.Offsets(), list.Text(2))
	}
	record := vec.NewStruct(vec.StructOf(vec.Field{Name: "a", Type: numbers.Type}), 3, valid, []*vec.Column{numbers})
	if !record.Child(0).IsNull(1) {
		t.Error("a NULL struct has a field with a value")
	}
}

func TestTypesReadBack(t *testing.T) {
	for text, want := range map[string]string{
		"LONG": "bigint", "varchar( 3 )": "string", "numeric": "decimal(10,0)", "interval hour to second": "",
		"map<string, array<dec(38,2)>>": "map<string,array<decimal(38,2)>>", "struct<`a ``b`:int,c:date>": "",
	} {
		if want == "" {
			want = text
		}
		if got, err := vec.ParseType(text); err != nil || got.SQL() != want {
			t.Errorf("%s: got %s, %v", text, got.SQL(), err)
		}
	}
	for _, text := range []string{"", "strng", "decimal(39,0)", "array<int", "int int", strings.Repeat("array<", 1e5)} {
		if _, err := vec.ParseType(text); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

func TestDecimalText(t *testing.T) {
	for _, want := range []string{"0", "-0.005", "12.50", "-9999999999999999999999999999999999.9999", "20000000000000000001"} {
		_, fraction, _ := strings.Cut(want, ".")
		unscaled, _ := new(big.Int).SetString(strings.Replace(want, ".", "", 1), 10)
		wide, _ := vec.Int128FromBig(unscaled)
		if got := string(wide.AppendDecimal(nil, len(fraction))); got != want || wide.Big().Cmp(unscaled) != 0 {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBudgetRefusesPastItsLimit(t *testing.T) {
	budget := vec.NewBudget(10)
	if !budget.Reserve(8) || budget.Reserve(3) {
		t.Fatal("the limit was not kept")
	}
	budget.Release(8)
	if now, peak := budget.Used(); now != 0 || peak != 8 {
		t.Errorf("used %d, peak %d", now, peak)
	}
}
