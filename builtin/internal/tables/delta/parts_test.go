package delta

import (
	"testing"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/builtin/internal/parts/partstest"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
)

func TestDeletedRowsAreLeftToWeftsReader(t *testing.T) {
	tb, request := tableWithVector(t.TempDir(), "u"), format.Request{Columns: []int{0}}
	for version, want := range map[int64]bool{1: true, 2: false} {
		s := must(tb.Snapshot(ctx, version))
		rows := s.Read(filesOf(s))
		partstest.Compare(t, rows, rows, rows, request, 1, false)
		if plain := must(rows.(parts.PlainParquet).EachPlainParquet(ctx, request, func(string, int64, []*expr.Expr, bool) {})); plain != want {
			t.Errorf("version %d: plain is %t", version, plain)
		}
	}
}
