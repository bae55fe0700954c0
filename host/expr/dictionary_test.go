package expr

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/weft/weft/host/vec"
)

// copying returns a call that gives its argument and counts its rows. It fails on a negative value.
func copying(computed *int) *Expr {
	kernel := func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		*computed += rows
		if values := vec.Values[int64](args[0]); slices.Min(values) >= 0 {
			return vec.New(bigint, slices.Clone(values), args[0].Valid()), nil
		}
		return nil, errors.New("a negative value")
	}
	return &Expr{Op: Call, Name: "copy", Type: bigint, Args: []*Expr{Ref(schema, 0)}, Kernel: kernel}
}

func TestWhenTheResultsForADictionaryAreKept(t *testing.T) {
	for _, c := range []struct {
		name          string
		entries, rows int
		lastEntry     int64
		volatile      bool
		want          []int // the rows computed for each batch
	}{
		{name: "small results", entries: 10, rows: 100, want: []int{10, 0, 0}},
		{name: "results that outweigh the first rows", entries: 2000, rows: 500, want: []int{500, 2000, 500, 2000, 0}},
		{name: "a long dictionary", entries: 8000, rows: 2000, want: []int{2000, 8000, 0}},
		{name: "an unused entry that fails", entries: 10, rows: 100, lastEntry: -1, want: []int{110, 100, 100}},
		{name: "a volatile call", entries: 10, rows: 100, volatile: true, want: []int{100, 100, 100}},
	} {
		var computed int
		e, values := copying(&computed), make([]int64, c.entries)
		e.Volatile, values[0], values[c.entries-1] = c.volatile, 7, c.lastEntry
		entries := vec.New(bigint, values, nil)
		for batch, want := range c.want {
			computed = 0
			got, err := Eval(t.Context(), e, vec.Batch{Rows: c.rows, Columns: []*vec.Column{entries.View(make([]int32, c.rows))}})
			if err != nil {
				t.Fatalf("%s: %v", c.name, err)
			}
			if computed != want || !slices.Equal(vec.Values[int64](got), slices.Repeat([]int64{7}, c.rows)) {
				t.Errorf("%s: batch %d computed %d rows, want %d, and starts with %v", c.name, batch, computed, want, vec.Values[int64](got)[0])
			}
		}
	}
}
