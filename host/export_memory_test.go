package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// heapGauge passes rows on, and now and then weighs the live heap.
type heapGauge struct {
	mutex sync.Mutex
	rows  int
	peak  uint64
}

func (g *heapGauge) pass(_ context.Context, batch vec.Batch) ([]int32, error) {
	const every = 50_000
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.rows += batch.Rows; g.rows%every < batch.Rows {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		g.peak = max(g.peak, stats.HeapAlloc)
	}
	all := make([]int32, batch.Rows)
	for i := range all {
		all[i] = int32(i)
	}
	return all, nil
}

func exportPeak(t *testing.T, rows int) uint64 {
	gauge, r, folder := &heapGauge{}, builtin.Registry(), t.TempDir()
	r.Nodes = append(r.Nodes, plan.Node{
		Type: "gauge", Options: []plan.Option{{Name: "input", Kind: plan.Input}},
		Build: func(b plan.Builder) (*plan.Op, error) {
			input, err := b.Input(b.Options().Get("input"))
			return &plan.Op{Spec: &plan.Sieve{Pass: gauge.pass}, Inputs: []*plan.Op{input}, Schema: input.Schema}, err
		},
	})
	file := filepath.Join(folder, "p.toml")
	if err := errors.Join(
		os.WriteFile(filepath.Join(folder, "in.csv"), []byte("n,s\n"+strings.Repeat("7,"+strings.Repeat("x", 60)+"\n", rows)), 0o600),
		os.WriteFile(file, []byte(`[nodes]
			src = { type = "source", path = "in.csv" }
			weighed = { type = "gauge", input = "src" }
			out = { type = "target", input = "weighed", path = "out.csv" }`), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	pipelines, err := host.LoadAll([]string{file}, r, host.Options{Workers: 2})
	if err == nil {
		_, err = host.RunAll(t.Context(), pipelines)
	}
	if err != nil || gauge.rows != rows {
		t.Fatalf("%d rows of %d: %v", gauge.rows, rows, err)
	}
	return gauge.peak
}

func TestAnExportsMemoryDoesNotGrowWithItsRows(t *testing.T) {
	const slack = 32 << 20 // about half of the larger input
	if small, large := exportPeak(t, 100_000), exportPeak(t, 1_000_000); large > small+slack {
		t.Errorf("ten times the rows took %d bytes, not %d", large, small)
	}
}
