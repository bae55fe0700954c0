package keys

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/vec"
)

func TestValuesThatLookAlikeAreToldApart(t *testing.T) {
	long, mark64, mark32 := strings.Repeat("x", shortString), uint64(null64), uint32(null32)
	for _, test := range []struct {
		column *vec.Column
		want   []int32
	}{
		{vec.Of(vec.Int64.Type(), nil, int64(mark64), 0, nil, int64(mark64)), []int32{0, 1, 2, 0, 1}},
		{vec.Of(vec.Int32.Type(), int32(mark32), nil, int32(mark32)), []int32{0, 1, 0}},
		{vec.Of(vec.DecimalOf(38, 0), nil, vec.Int128{Lo: mark64, Hi: int64(mark64)}), []int32{0, 1}},
		{vec.Of(vec.Float64.Type(), 0.0, math.Copysign(0, -1), math.NaN(), -math.NaN()), []int32{0, 0, 1, 1}},
		{vec.Of(vec.String.Type(), "", nil, "\x00", long, long+"a", long+"b", long+"a", long[1:]+"y"), []int32{0, 1, 2, 3, 4, 5, 4, 6}},
	} {
		cursor := NewTable([]vec.Type{test.column.Type}).NewCursor()
		if got, _ := cursor.Insert(batchOf(test.column)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, not %v", test.column.Type, got, test.want)
		}
	}
}

func batchOf(c *vec.Column) vec.Batch { return vec.Batch{Columns: []*vec.Column{c}, Rows: c.Len()} }

func TestCloseIntegersAreFoundWithoutHashing(t *testing.T) {
	bigint, mark := vec.Int64.Type(), uint64(null64)
	table := NewTable([]vec.Type{bigint})
	table.NewCursor().Insert(batchOf(vec.Of(bigint, 12, nil, 10)))
	table.Freeze()
	got := table.NewCursor().Find(batchOf(vec.Of(bigint, 9, 10, 11, 12, 13, nil, int64(mark))))
	if table.direct == nil || !slices.Equal(got, []int32{-1, 2, -1, 0, -1, 1, -1}) {
		t.Errorf("got %v from %v", got, table.direct)
	}
}
