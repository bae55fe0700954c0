package profile

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/vec"
)

func gather(day int, columns ...*vec.Column) []Column {
	g := New(vec.Schema{{Name: "c", Type: columns[0].Type}})
	for _, c := range columns {
		g.Add([]vec.Batch{{Columns: []*vec.Column{c}, Rows: c.Len()}})
	}
	return g.Columns(time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC), strings.NewReplacer("hunter2", "***").Replace)
}

func TestBoundsFollowTheValuesOrderWithinAndAcrossRuns(t *testing.T) {
	for _, c := range []struct {
		kind     string
		values   []any
		min, max string
	}{
		{"bigint", []any{nil, 9, -20, 100, -3}, "-20", "100"},
		{"tinyint", []any{9, -20, nil, 100}, "-20", "100"},
		{"double", []any{math.NaN(), 2.5, -10.5, -2.5, nil}, "-10.5", "NaN"},
		{"float", []any{float32(2.5), float32(-10.5), float32(10.5)}, "-10.5", "10.5"},
		{"decimal(30,1)", []any{vec.Widen(95), vec.Widen(-5), vec.Widen(1000)}, "-0.5", "100.0"},
		{"string", []any{"b", "", "hunter2 é", nil}, "", "*** é"},
		{"boolean", []any{true, false}, "false", "true"},
	} {
		kind, _ := vec.ParseType(c.kind)
		var singles []*vec.Column
		for _, value := range c.values {
			singles = append(singles, vec.Of(kind, value))
		}
		got := [][]Column{gather(1, vec.Of(kind, c.values...)), gather(1, singles...)}
		if c.kind != "string" { // a hidden value sorts by what is shown
			var sum []Column
			for _, single := range singles {
				sum = Sum(sum, gather(1, single))
			}
			got = append(got, sum)
		}
		for i, columns := range got {
			if g := columns[0]; g.Min.Text != c.min || g.Max.Text != c.max || g.Rows != int64(len(c.values)) {
				t.Errorf("%s, way %d: %d rows from %q to %q", c.kind, i, g.Rows, g.Min.Text, g.Max.Text)
			}
		}
	}
}

func TestValuesAreCountedAndDatedAcrossRuns(t *testing.T) {
	text := vec.String.Type()
	c := Sum(gather(1, vec.Of(text, "a", "b", "b", nil)), gather(5, vec.Of(text, "b", "c")))[0]
	got := fmt.Sprint(c.Rows, c.Nulls, c.Estimated)
	for _, v := range c.Top {
		got += fmt.Sprintf(" %s:%d:%d-%d", v.Text, v.Count, v.First.Day(), v.Last.Day())
	}
	if want := "6 1 false b:3:1-5 a:1:1-1 c:1:5-5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACommonValueIsFoundAmongManyRareOnes(t *testing.T) {
	values := make([]int64, 400_000)
	for i := range values {
		if values[i] = int64(i); i > 200_000 && i%4 == 1 {
			values[i] = -1
		}
	}
	c := gather(1, vec.New(vec.Int64.Type(), values, nil))[0]
	if top := c.Top[0]; !c.Estimated || top.Text != "-1" || top.Count < 42_000 || top.Count > 58_000 || c.Top[1].Count != 1 {
		t.Errorf("got %+v", c.Top[:2])
	}
}
