package spill

import (
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func TestEveryTypeComesBackFromDisk(t *testing.T) {
	space := &Space{Budget: vec.NewBudget(1), Dir: t.TempDir(), Workers: 1}
	defer space.Close()
	store := space.NewStore(1)
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		schema := append(vectest.Schema(r, 3, 3), vec.Field{Type: vec.ArrayOf(vec.Void.Type())}, vec.Field{Type: vec.Calendar.Type()})
		batch, buffer := vectest.Batch(r, schema, r.IntN(130)), store.NewBuffer()
		if err := buffer.Add(batch); err != nil {
			t.Fatal(err)
		}
		got, err := buffer.Get(0)
		if err != nil || !buffer.Spilled || !slices.Equal(vectest.Rows(got), vectest.Rows(batch)) {
			t.Fatalf("seed %d, %v: spilled %v, error %v, or the rows differ", seed, schema, buffer.Spilled, err)
		}
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	err := (&Space{Dir: "scratch"}).explain(&fs.PathError{Op: "write", Path: "scratch/x", Err: syscall.ENOSPC})
	if !strings.HasPrefix(err.Error(), "the disk is full: rows that do not fit in memory go to scratch;") {
		t.Error(err)
	}
}
