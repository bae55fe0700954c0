package keys

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// pool returns the values that a key column is drawn from.
func pool(r *rand.Rand) *vec.Column {
	mark64, mark32, long := uint64(null64), uint32(null32), strings.Repeat("é", 8+r.IntN(70))
	switch r.IntN(9) {
	case 0:
		low := []int64{math.MinInt64, math.MaxInt64 - 9, -4, int64(mark64) - 1, math.MaxInt32 - 2}[r.IntN(5)]
		return vec.Of(vec.Int64.Type(), nil, low, low+1, low+2, low+9)
	case 1:
		return vec.Of(vec.Int32.Type(), nil, int32(mark32), int32(mark32)+1)
	case 2:
		return vec.Of(vec.DecimalOf(38, 0), nil, vec.Int128{Lo: mark64, Hi: int64(mark64)}, vec.Int128{Lo: mark64}, vec.Int128{Hi: int64(mark64)})
	case 3:
		return vec.Of(vec.String.Type(), nil, "", "a", "fifteen letters", long, long+"a", long+"b")
	case 4:
		return vec.Of(vec.String.Type(), nil, "", "open", "fifteen letters")
	}
	return vectest.Column(r, vectest.Schema(r, 1, r.IntN(2))[0].Type, 1+r.IntN(400)).Flat()
}

// draw returns rows of the pools, as flat columns, views or constants, and perhaps in runs.
func draw(r *rand.Rand, pools []*vec.Column) vec.Batch {
	batch, run := vec.Batch{Rows: 1 + r.IntN(600)}, 1+4*r.IntN(2)
	for _, values := range pools {
		picks := make([]int32, batch.Rows)
		for row := range picks {
			if picks[row] = r.Int32N(int32(values.Len())+1) - 1; row%run != 0 {
				picks[row] = picks[row-1]
			}
		}
		forms := []*vec.Column{values.View(picks), values.View(picks), values.Take(picks), values.Take(picks), values.Repeat(0, batch.Rows)}
		batch.Columns = append(batch.Columns, forms[r.IntN(len(forms))])
	}
	return batch
}

func texts(batch vec.Batch) []string {
	canonical := vec.Batch{Rows: batch.Rows}
	for _, c := range batch.Columns {
		canonical.Columns = append(canonical.Columns, Canonical(c))
	}
	return vectest.Rows(canonical)
}

// insertColliding inserts rows under only four different hashes.
func insertColliding(c *Cursor, batch vec.Batch) (numbers, fresh []int32) {
	c.table.Reserve(batch.Rows)
	hashes, numbers := c.encoder.Hash(batch), make([]int32, batch.Rows)
	for row := range hashes {
		hashes[row] %= 4
	}
	c.table.probe(c, numbers, true)
	return numbers, c.fresh
}

func TestKeysAreNumberedAsByAMap(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 7))
		var pools []*vec.Column
		var types []vec.Type
		for i := range 1 + r.IntN(3) {
			pools = append(pools, pool(r))
			types = append(types, pools[i].Type)
		}
		table := NewTable(types)
		cursor, finder, model := table.NewCursor(), table.NewCursor(), map[string]int32{}
		collide := table.width > 1 && seed%8 == 0
		for range 6 {
			batch := draw(r, pools)
			rows := texts(batch)
			var want, wantFresh []int32
			for row, key := range rows {
				if _, known := model[key]; !known {
					model[key], wantFresh = int32(len(model)), append(wantFresh, int32(row))
				}
				want = append(want, model[key])
			}
			insert := (*Cursor).Insert
			if collide {
				insert = insertColliding
			}
			if got, fresh := insert(cursor, batch); !slices.Equal(got, want) || !slices.Equal(fresh, wantFresh) {
				t.Fatalf("seed %d, %v: got %v and %v, not %v and %v", seed, types, got, fresh, want, wantFresh)
			}
			if Decodable(types) && !slices.Equal(vectest.Rows(vec.Batch{Columns: table.Columns(want), Rows: batch.Rows}), rows) {
				t.Fatalf("seed %d, %v: other keys came back", seed, types)
			}
			if !collide && !slices.Equal(finder.Find(batch), want) {
				t.Fatalf("seed %d, %v: other keys were found", seed, types)
			}
			if r.IntN(5) == 0 {
				cursor.Empty()
				finder, model = table.NewCursor(), map[string]int32{}
			}
		}
	}
}
