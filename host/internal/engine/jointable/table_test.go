package jointable

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// source returns a maker of columns whose values come from one pool, so that those of two columns often agree.
func source(r *rand.Rand, size int) func(rows int) *vec.Column {
	kind := []vec.Kind{vec.Int64, vec.Int64, vec.Int32, vec.Int8, vec.String}[r.IntN(5)]
	// Some steps leave the low bits alike, and some overflow.
	base, step := []int64{0, -50, math.MinInt64, math.MaxInt64}[r.IntN(4)], []int64{1, 3, 7919, 1 << 48, -0x1234567890abcdef}[r.IntN(5)]
	nulls, unique := r.IntN(2) == 0, r.IntN(2) == 0
	return func(rows int) *vec.Column {
		b := vec.NewBuilder(kind.Type())
		for _, n := range r.Perm(max(rows, size))[:rows] {
			if !unique {
				n = r.IntN(size)
			}
			switch value := base + step*int64(n); {
			case nulls && r.IntN(9) == 0:
				b.AppendNull()
			case kind == vec.String:
				b.AppendString(fmt.Sprint(value))
			case kind == vec.Int32:
				vec.Append(b, int32(value))
			case kind == vec.Int8:
				vec.Append(b, int8(value))
			default:
				vec.Append(b, value)
			}
		}
		return b.Finish()
	}
}

func keyOf(rows vec.Batch, row int, nullSafe []bool) (key [2]any, matchable bool) {
	for i, c := range rows.Columns {
		if key[i] = c.Value(row); key[i] == nil && !nullSafe[i] {
			return key, false
		}
	}
	return key, true
}

func TestTableFindsWhatAMapDoes(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 2))
		build, probe := vec.Batch{Rows: 1 + r.IntN(300)}, vec.Batch{Rows: 500}
		if seed%20 == 0 {
			build.Rows = 70_000
		}
		var nullSafe []bool
		for range 1 + r.IntN(2) {
			column := source(r, 1+r.IntN(2*build.Rows))
			build.Columns, nullSafe = append(build.Columns, column(build.Rows)), append(nullSafe, r.IntN(4) == 0)
			picks := make([]int32, probe.Rows)
			for i := range picks {
				picks[i] = r.Int32N(int32(build.Rows+501)) - 1
			}
			probe.Columns = append(probe.Columns, vec.Concat(build.Columns[len(probe.Columns)].Type, build.Columns[len(probe.Columns)], column(500)).View(picks))
		}
		want := map[[2]any][]int32{}
		for row := range build.Rows {
			if key, ok := keyOf(build, row, nullSafe); ok {
				want[key] = append(want[key], int32(row))
			}
		}
		crew := Alone(t.Context())
		crew.Workers = 1 + r.IntN(5)
		table, err := New(crew, build, nullSafe, r.IntN(4) == 0)
		if err != nil {
			t.Fatal(err)
		}
		cursor := table.NewCursor()
		// The second time, a dictionary is known.
		for _, rows := range []vec.Batch{probe, probe, build.Slice(max(build.Rows-300, 0), build.Rows)} {
			numbers := make([]int32, rows.Rows)
			cursor.Find(rows, numbers)
			for row, number := range numbers {
				var got []int32
				if number >= 0 && table.Starts == nil {
					got = []int32{number}
				} else if number >= 0 {
					got = table.Members[table.Starts[number]:table.Starts[number+1]]
				}
				if key, _ := keyOf(rows, row, nullSafe); !slices.Equal(got, want[key]) {
					t.Fatalf("seed %d: %v has the rows %v, want %v", seed, key, got, want[key])
				}
			}
		}
	}
}

func TestEqualHashesAreNotEqualKeys(t *testing.T) {
	text := vec.String.Type()
	rows := vec.Batch{Rows: 2, Columns: []*vec.Column{vec.Of(text, "a", "b"), vec.Of(vec.Int32.Type(), 1, 2)}}
	for i, other := range []*vec.Column{vec.Of(text, "a", "c"), vec.Of(vec.Int32.Type(), 1, 3)} {
		table, err := New(Alone(t.Context()), rows, []bool{false, false}, false)
		if err != nil {
			t.Fatal(err)
		}
		// The second row keeps its hash, and becomes another key.
		table.rows.Columns = slices.Clone(rows.Columns)
		table.rows.Columns[i] = other
		numbers := make([]int32, 2)
		if table.NewCursor().Find(rows, numbers); !slices.Equal(numbers, []int32{0, -1}) {
			t.Errorf("column %d: found %v", i, numbers)
		}
	}
}

func TestSetHoldsItsValuesAndFewOthers(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 3))
		column := source(r, 5000)
		own, others := column(1+r.IntN(500)), column(2000)
		var reserved int64
		reserve := func(bytes int64) bool { reserved = bytes; return bytes < 10_000 }
		set, has := NewSet(own.Type, []*vec.Column{own.Slice(0, own.Len()/2), own.Slice(own.Len()/2, own.Len())}, reserve), map[any]bool{}
		held, _ := set.Test(own)
		for row := range held {
			if has[own.Value(row)] = true; own.IsNull(row) {
				continue
			}
			if b := set.Bounds(); !held[row] || (b != nil && (vec.Comparator(b, own)(0, row) > 0 || vec.Comparator(b, own)(1, row) < 0)) {
				t.Fatalf("seed %d: %s is missing", seed, own.Text(row))
			}
		}
		held, _ = set.Test(others)
		strangers := 0
		for row := range held {
			strangers += bit(held[row] && !others.IsNull(row) && !has[others.Value(row)])
		}
		if strangers > 100 || set.Bytes() > reserved {
			t.Fatalf("seed %d: %d strangers pass a set of %d bytes", seed, strangers, set.Bytes())
		}
	}
}

func TestGatherMakesDictionariesOfFewStrings(t *testing.T) {
	text := vec.String.Type()
	schema := vec.Schema{{Type: text}, {Type: text}}
	batches := []vec.Batch{
		{Rows: 3, Columns: []*vec.Column{vec.Of(text, "a", nil, "a"), vec.Of(text, "1", "2", "3")}},
		{Rows: 3, Columns: []*vec.Column{vec.Of(text, "é", "a").View([]int32{1, -1, 0}), vec.Of(text, "4", "5", nil)}},
	}
	want := vectest.Rows(vec.ConcatBatches(schema, batches))
	got, err := Gather(Alone(t.Context()), batches, func(int) bool { return true })
	if err != nil || !slices.Equal(vectest.Rows(got), want) {
		t.Fatalf("got %v and %v, want %v", vectest.Rows(got), err, want)
	}
	if base, _, ok := got.Columns[0].Encoded(); !ok || base.Len() != 3 {
		t.Error("the first column is not a dictionary of 3 entries")
	}
}
