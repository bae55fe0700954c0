package spill

import (
	"testing"

	"github.com/weft/weft/host/vec"
)

func TestViewsKeepsSharedDictionariesAndCountsThemOnce(t *testing.T) {
	var views Views
	keep := func(base *vec.Column, rows int) (isView bool, size int64) {
		kept, size := views.Keep(vec.Batch{Columns: []*vec.Column{base.View(make([]int32, rows))}, Rows: rows})
		_, _, isView = kept.Columns[0].Encoded()
		return isView, size
	}
	numbers := func(rows int) *vec.Column { return vec.New(vec.Int64.Type(), make([]int64, rows), nil) }
	dictionary, large := numbers(1000), numbers(1<<19)
	_, first := keep(dictionary, 900)
	if isView, second := keep(dictionary, 900); !isView || first-second != dictionary.Bytes() {
		t.Errorf("a second view of a base: kept %v, with %d bytes after %d", isView, second, first)
	}
	if isView, _ := keep(dictionary, 10); !isView {
		t.Error("a few rows of a shared dictionary were copied")
	}
	for _, base := range []*vec.Column{numbers(1000), large, large} {
		if isView, _ := keep(base, 10); isView {
			t.Errorf("10 rows keep a base of %d alive", base.Len())
		}
	}
}
