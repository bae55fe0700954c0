package expr

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/weft/weft/host/vec"
)

var (
	bigint = vec.Int64.Type()
	schema = vec.Schema{{Name: "a", Type: bigint}, {Name: "b c", Type: bigint}}
)

// above returns arg > least, which fails on 13 and takes NULL as true. It counts the rows that it is computed for.
func above(arg *Expr, least int64, computed *int) *Expr {
	kernel := func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		*computed += rows
		out := make([]any, rows)
		for i := range out {
			value, valid := args[0].Value(i).(int64)
			if out[i] = !valid || value > least; value == 13 {
				return nil, errors.New("unlucky")
			}
		}
		return vec.Of(vec.Bool.Type(), out...), nil
	}
	return &Expr{Op: Call, Type: vec.Bool.Type(), Name: ">", Args: []*Expr{arg, Lit(bigint, least)}, Kernel: kernel}
}

func TestSelectShowsAConditionOnlyTheRowsThatPassed(t *testing.T) {
	var computed int
	a, b := above(Ref(schema, 0), 0, &computed), above(Ref(schema, 1), 1, &computed)
	columns := []*vec.Column{vec.New(bigint, []int64{0, 1, 1, 1}, nil), vec.New(bigint, []int64{13, 2, 1, 3}, nil)}
	batch := vec.Batch{Rows: 4, Columns: columns}
	if rows, err := Select(t.Context(), []*Expr{a, b, a}, batch); err != nil || fmt.Sprint(rows) != "[1 3]" || computed != 4+3+2 {
		t.Errorf("got %v, %v, from %d rows", rows, err, computed)
	}
	if _, err := Select(t.Context(), []*Expr{b, a}, batch); err == nil || !strings.Contains(err.Error(), "unlucky") {
		t.Errorf("without the guard, got %v", err)
	}
}

func TestRepeatedValuesAreComputedOnce(t *testing.T) {
	codes := []int32{0, 1, -1, 0, 0, 1}
	for name, c := range map[string]struct {
		column   *vec.Column
		volatile bool
		want     string
	}{
		"constant":                {vec.Of(bigint, int64(2)).Repeat(0, 6), false, "[0 1 2 3 4 5] from 1"},
		"volatile":                {vec.Of(bigint, int64(2)).Repeat(0, 6), true, "[0 1 2 3 4 5] from 6"},
		"dictionary":              {vec.New(bigint, []int64{0, 2}, nil).View(codes), false, "[1 2 5] from 3"},
		"unused entry that fails": {vec.New(bigint, []int64{0, 2, 13}, nil).View(codes), false, "[1 2 5] from 9"},
	} {
		var computed int
		e := above(Ref(schema, 0), 1, &computed)
		e.Volatile = c.volatile
		rows, err := Select(t.Context(), []*Expr{e}, vec.Batch{Rows: 6, Columns: []*vec.Column{c.column}})
		if got := fmt.Sprint(rows, " from ", computed); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestADictionaryIsComputedOnceForItsBatchesAndConstants(t *testing.T) {
	var computed int
	entries, e := vec.New(bigint, []int64{0, 2}, nil), above(Ref(schema, 0), 1, &computed)
	other := *e
	other.Args = []*Expr{e.Args[0], Ref(schema, 1)}
	for _, step := range []struct {
		call  *Expr
		codes []int32
		want  string
	}{
		{e, []int32{0, 1, 1, 0}, "[1 2] from 2"}, {e, []int32{1, 0}, "[0] from 2"}, {e, []int32{0, -1}, "[1] from 3"},
		{&other, []int32{1, 1, 0, 0}, "[0 1] from 5"}, {&other, []int32{1, 0, 0, 0}, "[0] from 7"},
	} {
		columns := []*vec.Column{entries.View(step.codes), vec.Of(bigint, computed).Repeat(0, len(step.codes))}
		rows, err := Select(t.Context(), []*Expr{step.call}, vec.Batch{Rows: len(step.codes), Columns: columns})
		if got := fmt.Sprint(rows, " from ", computed); err != nil || got != step.want {
			t.Errorf("got %s, %v, want %s", got, err, step.want)
		}
	}
}

func TestRewritesCopy(t *testing.T) {
	e := above(Ref(schema, 1), 1, nil)
	moved := e.Remap(func(i int) int { return i + 5 })
	if got := fmt.Sprint(e, e.Columns(), moved.Columns()); got != "(`b c` > 1) [1] [6]" {
		t.Errorf("got %s", got)
	}
	if e.Equal(moved) || !e.Equal(above(Ref(schema, 1), 1, nil)) || e.Equal(above(Ref(schema, 1), 2, nil)) {
		t.Error("Equal must compare columns and literals")
	}
	if double := vec.Float64.Type(); Lit(double, 0.0).Equal(Lit(double, math.Copysign(0, -1))) {
		t.Error("0 and -0 are different literals")
	}
	if _, err := Fold(t.Context(), e); err == nil {
		t.Error("an expression that reads a column was folded")
	}
}
