package host_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// columns are those of inputSchema. Every step gives them again, so any step can follow any other.
var columns = []string{"k", "s", "d", "f", "a", "r"}

var commonKeys = []string{"select", "exclude", "rename", "repartition", "sort", "limit"}

// generator writes a random pipeline whose rows are fixed by the rules, whatever order an operator chooses.
type generator struct {
	*rand.Rand
	t     *testing.T
	dir   string
	text  strings.Builder
	nodes int
	steps []relation
}

// relation is a node that has been written.
type relation struct {
	name string
	// rows is an upper bound.
	rows   int
	sorted bool
	// features are the types and keys of this node and of all that feed it.
	features []string
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) shuffled(items []string) []string {
	items = slices.Clone(items)
	g.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (g *generator) someColumns() []string { return g.shuffled(columns)[:1+g.IntN(3)] }

func list(key string, items ...string) string {
	return fmt.Sprintf(`%s = ["%s"]`, key, strings.Join(items, `", "`))
}

func text(key, value string) string { return fmt.Sprintf("%s = %q", key, value) }

func (g *generator) flag(key string) string { return fmt.Sprintf("%s = %t", key, g.IntN(2) == 0) }

func (g *generator) node(kind string, rows int, inputs []relation, keys ...string) relation {
	g.nodes++
	out := relation{name: fmt.Sprint("n", g.nodes), rows: rows, features: []string{kind}}
	for _, key := range keys {
		if name := strings.Fields(key)[0]; slices.Contains(commonKeys, name) {
			out.features = append(out.features, name)
		}
	}
	for _, input := range inputs {
		out.features = append(out.features, input.features...)
	}
	if len(inputs) > 0 && kind != "union" {
		keys = append(keys, text("input", inputs[0].name))
	}
	fmt.Fprintf(&g.text, "[nodes.%s]\ntype = %q\n%s\n", out.name, kind, strings.Join(keys, "\n"))
	return out
}

func (g *generator) after(in relation, kind string, keys ...string) relation {
	return g.node(kind, in.rows, []relation{in}, keys...)
}

func (g *generator) pass(in relation, keys ...string) relation {
	return g.after(in, "filter", append(keys, text("where", "true"))...)
}

// pipeline writes the file, and returns its targets. The first target reads a step of the type last.
func (g *generator) pipeline(types []string, last string) (targets []relation) {
	fmt.Fprintf(&g.text, "[config]\n%s\n", g.flag("ansi"))
	for i := range inputFiles {
		keys := []string{text("path", fmt.Sprintf("in%d.%s", i, oneOf(g, "jsonl", "parquet"))), inputSchema}
		keys = append(keys, oneOf(g, nil, nil, nil, []string{"limit = 30"}, []string{text("where", g.condition(""))})...)
		g.steps = append(g.steps, g.node("source", inputRows, nil, keys...))
	}
	for range 1 + g.IntN(5) {
		g.steps = append(g.steps, g.arrange(g.step(oneOf(g, types...), g.input())))
	}
	g.steps = append(g.steps, g.arrange(g.step(last, g.input())))
	for _, in := range []relation{g.steps[len(g.steps)-1], g.input(), g.input()}[:1+g.IntN(3)] {
		sorted := in.sorted
		if g.IntN(2) == 0 {
			in = g.after(in, "filter", text("where", g.condition("")))
		}
		if g.IntN(2) == 0 {
			in = g.pass(in, list(oneOf(g, "select", "exclude"), g.someColumns()...))
		}
		target := g.after(in, "target", text("path", fmt.Sprintf("n%d.jsonl", g.nodes+1)))
		target.sorted = sorted
		targets = append(targets, target)
	}
	return targets
}

// input is often the last step, which makes chains, and otherwise any, which makes shared nodes and diamonds.
func (g *generator) input() relation { return oneOf(g, g.steps[len(g.steps)-1], oneOf(g, g.steps...)) }

// arrange may add the keys that order and cut rows.
func (g *generator) arrange(in relation) relation {
	switch g.IntN(10) {
	case 0, 1:
		return g.top(in, oneOf(g, 0, 1, 5, 5, 20, 20, 50, 50, 1000))
	case 2:
		out := g.pass(in, list("sort", g.order(columns)...))
		out.sorted = true
		return out
	case 3:
		return g.pass(in, list("sort", g.order(g.someColumns())...))
	case 4:
		return g.pass(in, list("repartition", oneOf(g, "k", "s", "f")), list("sort", g.order([]string{"d", "a"})...))
	}
	return in
}

func (g *generator) top(in relation, limit int) relation {
	out := g.pass(in, list("sort", g.order(columns)...), fmt.Sprint("limit = ", limit))
	out.rows, out.sorted = min(in.rows, limit), true
	return out
}

// small keeps joins of joins from growing without bound.
func (g *generator) small(in relation, limit int) relation {
	if in.rows > limit {
		return g.top(in, limit)
	}
	return in
}

func (g *generator) order(by []string) []string {
	keys := g.shuffled(by)
	for i := range keys {
		keys[i] += oneOf(g, "", " desc", " nulls last", " desc nulls first")
	}
	return keys
}

// condition is about one relation, whose qualifier is given with its dot.
func (g *generator) condition(qualifier string) string {
	if g.IntN(4) == 0 {
		return fmt.Sprintf(oneOf(g, "(%s OR %s)", "(%s AND %s)", "NOT (%s AND %s)"), g.condition(qualifier), g.condition(qualifier))
	}
	return strings.ReplaceAll(oneOf(g,
		"@k > 0", "@k < 7", "@k IS NULL", "@k IS NOT NULL", "@k IN (1, 2, NULL)", "@k NOT IN (0, 2)", "NOT (@k <=> 1)",
		"coalesce(@k, 0) % 2 = 0", "@s >= 'a'", "@s <> ''", "@s LIKE '%b%'", "@d BETWEEN 0 AND 30", "@d > 1.499", "@f > 1",
		"@f <> 1", "NOT (@f < 2)", "isnan(@f)", "@a IS NOT NULL", "@r.x IS NULL", "@k < @d", "1 = 1",
		"CASE WHEN @k = 0 THEN false ELSE 10 / @k > 1 END",
	), "@", qualifier)
}

// on is a condition between two relations.
func (g *generator) on(left, right string) string {
	on := strings.NewReplacer("@", left+".", "#", right+".").Replace(oneOf(g,
		"@k = #k", "@k = #k", "@k <=> #k", "@s = #s", "@f = #f", "@k = #d", "@k = #k AND @s = #s", "@a = #a", "@r <=> #r",
		"@k + 1 = #k", "@k = #k AND @d < #d", "@k BETWEEN #k AND #d", "@f > #f", "(@k = #k OR @s = #s)",
	))
	if g.IntN(3) == 0 {
		on += " AND " + g.condition(oneOf(g, left, right)+".")
	}
	return on
}
