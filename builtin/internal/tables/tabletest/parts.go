package tabletest

import (
	"fmt"

	"github.com/weft/weft/builtin/internal/parts/partstest"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
)

// division reads a version's parts as a task does, after later commits.
func division(x *Table) {
	x.OK(x.Put(nil, nil, row(1, "a", "x"), row(2, nil, "y"), row(3, "b", nil)))
	planned := x.At(table.Latest)
	whole := planned.Read(x.Files(planned))
	x.OK(x.Put(planned, x.Files(planned)[:1], row(4, "a", "z")))
	again := x.At(planned.Version())
	var counts []int
	for _, size := range []int64{1, 1 << 30} {
		counts = append(counts, partstest.Compare(x.T, whole, whole, again.Read(x.Files(again)), format.Request{Columns: []int{2, 1, 0}}, size, false))
	}
	if fmt.Sprint(counts) != "[3 1]" {
		x.T.Errorf("three files gave %v parts, want one each and then one in all", counts)
	}
}
