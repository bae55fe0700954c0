package parquet

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// Views and constants are written where they lie, and must give the rows and statistics of their flat copies.
func TestViewsAreWrittenAsTheirRows(t *testing.T) {
	for seed := range 120 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 21))
			schema := vectest.Schema(r, 4, 1)
			var base vec.Batch
			var views []vec.Batch
			for i := range 1 + r.IntN(6) {
				if i == 0 || r.IntN(3) == 0 {
					base = vectest.Batch(r, schema, 1+r.IntN(1<<r.IntN(9))).Flat()
				}
				picks, nulls := make([]int32, 1+r.IntN(300)), r.Int32N(2)
				for row := range picks {
					picks[row] = r.Int32N(int32(base.Rows)+nulls) - nulls
				}
				view := vec.Batch{Rows: len(picks)}
				for _, c := range base.Columns {
					if r.IntN(5) == 0 {
						view.Columns = append(view.Columns, c.Repeat(0, len(picks)))
					} else {
						view.Columns = append(view.Columns, c.View(picks))
					}
				}
				views = append(views, view)
			}
			file := must(write(schema, WriteOptions{}, views))
			sameRows(t, must(read(open(file).Dataset(), format.Request{})), views)
			flat := []vec.Batch{vec.ConcatBatches(schema, views)}
			if got, want := statisticsOf(schema, views), statisticsOf(schema, flat); !reflect.DeepEqual(got, want) {
				t.Errorf("got the statistics %v, want %v", got, want)
			}
		})
	}
}

func statisticsOf(schema vec.Schema, batches []vec.Batch) (all []meta.Statistics) {
	var e groupEncoder
	for _, l := range must(newLayout(schema, nil)).leaves {
		m, _, err := e.encodeColumn(&l, batches)
		all = append(all, must(m, err).Statistics)
	}
	return all
}

func TestFullRowGroupRoundTrip(t *testing.T) {
	schema, batches := orders()
	got := vec.ConcatBatches(schema, must(read(open(must(write(schema, WriteOptions{}, batches))).Dataset(), format.Request{})))
	for i, want := range vec.ConcatBatches(schema, batches).Columns {
		c := got.Columns[i]
		compare := vec.Comparator(c, want)
		for row := range want.Len() {
			if c.IsNull(row) != want.IsNull(row) || !c.IsNull(row) && compare(row, row) != 0 {
				t.Fatalf("%s, row %d: got %s, want %s", schema[i].Name, row, c.Text(row), want.Text(row))
			}
		}
	}
}
