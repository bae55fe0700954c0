package host_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/registry"
)

const defaultSeeds = 100

var seeds = flag.Int("seeds", defaultSeeds, "how many random pipelines to try")

// variants are the ways to run a pipeline. The first is the one that the others are compared with.
var variants = []host.Options{
	{Workers: 1},
	{Workers: 4, BatchRows: 3},
	{Workers: 1, BatchRows: 7, Memory: 1},
	{Workers: 4, BatchRows: 16, Memory: 24 << 10},
	{Workers: 1, NoOptimize: true},
	{Workers: 4, BatchRows: 5, Memory: 8 << 10, NoOptimize: true},
}

func TestRandomPipelinesGiveTheSameRows(t *testing.T) {
	r, exercised, ran := builtin.Registry(), map[string]bool{}, 0
	var types []string
	for _, node := range r.Nodes {
		// A custom node needs a compiled plugin; the engine's property test covers its operator.
		if !slices.Contains([]string{"source", "target", "custom"}, node.Type) {
			types = append(types, node.Type)
		}
	}
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ran++
			g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, dir: t.TempDir()}
			g.writeInputs(r)
			targets := g.pipeline(types, types[seed%len(types)])
			for i, lines := range compareVariants(t, r, g.dir, g.text.String(), targets) {
				for _, feature := range targets[i].features {
					exercised[feature] = exercised[feature] || len(lines) > 0
				}
			}
		})
	}
	if ran < defaultSeeds || t.Failed() {
		return // too few to reach everything
	}
	for _, feature := range slices.Concat(types, commonKeys) {
		if !exercised[feature] {
			t.Errorf("no target had rows that came through %s", feature)
		}
	}
}

// compareVariants returns the lines of each target. Only the optimiser may change their order, and not after a sort.
func compareVariants(t *testing.T, r *registry.Registry, dir, text string, targets []relation) (want [][]string) {
	for v, options := range variants {
		runText(t, r, dir, text, options)
		for i, target := range targets {
			data, err := os.ReadFile(filepath.Join(dir, target.name+".jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			got := slices.Collect(strings.Lines(string(data)))
			if v == 0 {
				want = append(want, got)
				continue
			}
			expected := want[i]
			if options.NoOptimize && !target.sorted {
				got, expected = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(expected))
			}
			if !slices.Equal(got, expected) {
				t.Fatalf("%s differs with %+v: %s\n%s", target.name, options, firstDifference(got, expected), text)
			}
		}
	}
	return want
}

func firstDifference(got, want []string) string {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	return fmt.Sprintf("%d rows for %d, and from row %d\n%s\nfor\n%s", len(got), len(want), at,
		got[at:min(at+2, len(got))], want[at:min(at+2, len(want))])
}

func runText(t *testing.T, r *registry.Registry, dir, text string, options host.Options) {
	file := filepath.Join(dir, "p.toml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	options.SpillDir, options.Timeout = dir, time.Minute
	loaded, err := host.LoadAll([]string{file}, r, options)
	if err == nil {
		_, err = loaded[0].Run(t.Context())
	}
	if err != nil {
		t.Fatalf("with %+v: %v\n%s", options, err, text)
	}
}

const (
	inputFiles  = 3
	inputRows   = 90
	inputSchema = `schema = ["k bigint", "s string", "d decimal(20,2)", "f double", "a array<bigint>", "r struct<x:int,y:string>"]`
)

// writeInputs writes each input as JSON and as Parquet. Doubles are quarters, so that their sums are exact in any order.
func (g *generator) writeInputs(r *registry.Registry) {
	var convert strings.Builder
	for i := range inputFiles {
		var rows strings.Builder
		keys, skew := oneOf(g, 3, 10, 60), oneOf(g, 0, 0, 8)
		for range oneOf(g, 0, 1, 9, 40, 40, 40, 60, inputRows, inputRows, inputRows, inputRows) {
			key := g.IntN(keys)
			if g.IntN(10) < skew {
				key = 1
			}
			fmt.Fprintf(&rows, `{"k":%s,"s":%s,"d":%s,"f":%s,"a":%s,"r":%s}`+"\n", g.orNull(fmt.Sprint(key)),
				g.orNull(`"`+oneOf(g, "", "a", "A", "ab", "Robert", "Rupert", "blåbær", "7", strings.Repeat("long ", 30))+`"`),
				g.orNull(oneOf(g, "0", "1.50", "-2.25", "7", "123456789012345678.91", fmt.Sprint(g.IntN(50)))),
				g.orNull(oneOf(g, `"NaN"`, `"Infinity"`, `"-Infinity"`, "0", "1", "-0.25", fmt.Sprint(float64(g.IntN(40))/4))),
				g.orNull(oneOf(g, "[]", "[null]", "[1]", "[1,2]", "[3,null,1]")),
				g.orNull(oneOf(g, `{}`, `{"x":1,"y":"a"}`, `{"x":2}`, `{"y":""}`)))
		}
		if err := os.WriteFile(filepath.Join(g.dir, fmt.Sprintf("in%d.jsonl", i)), []byte(rows.String()), 0o600); err != nil {
			g.t.Fatal(err)
		}
		fmt.Fprintf(&convert, "[nodes.in%d]\ntype = 'source'\npath = 'in%[1]d.jsonl'\n%s\n", i, inputSchema)
		fmt.Fprintf(&convert, "[nodes.out%d]\ntype = 'target'\ninput = 'in%[1]d'\npath = 'in%[1]d.parquet'\n", i)
	}
	runText(g.t, r, g.dir, convert.String(), host.Options{})
}

func (g *generator) orNull(value string) string {
	if g.IntN(8) == 0 {
		return "null"
	}
	return value
}
