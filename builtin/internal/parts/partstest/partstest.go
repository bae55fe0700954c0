// Package partstest checks that a dataset's parts are the whole.
package partstest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Lines returns a line for each row, for each bad row if they are set aside, and for an error that ends the scan.
func Lines(ctx context.Context, dataset format.Dataset, request format.Request, setAside bool) (rows, bad []string) {
	if setAside {
		request.BadRow = func(row format.BadRow) error {
			bad = append(bad, fmt.Sprint(row))
			return nil
		}
	}
	err := format.Each(ctx, dataset, request, func(batch vec.Batch) error {
		cells := make([]string, len(batch.Columns))
		for row := range batch.Rows {
			for i, column := range batch.Columns {
				cells[i] = column.Text(row)
			}
			rows = append(rows, strings.Join(cells, ", "))
		}
		return nil
	})
	if err != nil {
		rows = append(rows, errorPrefix+err.Error())
	}
	return rows, bad
}

const errorPrefix = "error: "

// Compare divides one dataset into parts of a size, reads them from another, and returns how many there were. End to
// end they must give what a third does whole, up to its first error.
func Compare(t *testing.T, whole, divided, reading format.Dataset, request format.Request, size int64, setAside bool) int {
	t.Helper()
	request.Workers = 2
	keys, err := parts.Divide(t.Context(), divided, request, func(int64) int64 { return size })
	if err != nil {
		t.Fatal(err)
	}
	var rows, bad []string
	for _, key := range keys {
		part, err := parts.Of(t.Context(), reading, key)
		if err != nil {
			t.Fatal(err)
		}
		more, moreBad := Lines(t.Context(), part, request, setAside)
		if rows, bad = append(rows, more...), append(bad, moreBad...); len(more) > 0 && strings.HasPrefix(more[len(more)-1], errorPrefix) {
			break
		}
	}
	wantRows, wantBad := Lines(t.Context(), whole, request, setAside)
	got, want := slices.Concat(rows, bad, []string{"the end"}), slices.Concat(wantRows, wantBad, []string{"the end"})
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("in %d parts of %d bytes, line %d is %q, want %q", len(keys), size, i, got[i], want[i])
		}
	}
	return len(keys)
}
