package host_test

import (
	"fmt"
	"slices"
	"strings"
)

// step writes a node of a type, and any others that are needed to give the usual columns again.
func (g *generator) step(kind string, in relation) relation {
	switch kind {
	case "filter":
		return g.after(in, kind, text("where", g.condition("")))
	case "derive":
		return g.derive(in)
	case "aggregate":
		return g.aggregate(in)
	case "join":
		return g.join(g.small(in, inputRows))
	case "distinct":
		return g.after(in, kind)
	case "union":
		other := g.input()
		return g.node(kind, in.rows+other.rows+inputRows, []relation{in, other, g.steps[0]},
			list("inputs", g.pass(in).name, g.pass(other, list("select", g.shuffled(columns)...)).name, g.steps[0].name), g.flag("distinct"))
	case "split":
		keys := oneOf(g, []string{text("expr", "a"), list("as", "v")},
			[]string{text("expr", "a"), text("mode", "array_position"), list("as", "i", "v")},
			[]string{text("expr", "map('one', k, 'two', r.x)"), text("mode", "map"), list("as", "i", "v")})
		return g.node(kind, in.rows*3, []relation{in}, slices.Concat(keys, into("k"), []string{g.flag("keep_empty")})...)
	case "cleanse", "lookup":
		return g.lookup(kind, in)
	case "fuzzy_match":
		return g.fuzzyMatch(g.small(in, inputRows))
	case "in", "not_in":
		inner, column := g.after(g.input(), "filter", text("where", g.condition(""))), oneOf(g, "k", "s", "d", "f")
		return g.node(kind, in.rows, []relation{in, inner}, text("inner", inner.name), text("column", column), text("inner_column", column))
	case "exists", "not_exists":
		inner := g.pass(g.small(g.input(), inputRows))
		return g.node(kind, in.rows, []relation{in, inner}, text("inner", inner.name), text("on", g.on(in.name, inner.name)))
	case "pivot":
		return g.after(in, kind, text("column", "s"), list("values", "a", "ab"), list("group_by", "d", "f", "a", "r"),
			list("aggregates", "count(k) AS n", "max(s) AS m"), list("select", "n__a", "m__ab", "d", "f", "a", "r"),
			`rename = { n__a = "k", m__ab = "s" }`)
	case "unpivot":
		wide := g.after(in, "derive", list("columns", "k % 3 AS j"), list("exclude", "s"))
		return g.node(kind, in.rows*2, []relation{wide}, list("columns", "k", "j"), text("key", "s"), text("value", "v"),
			g.flag("drop_nulls"), list("select", "v", "s", "d", "f", "a", "r"), `rename = { v = "k" }`)
	case "expect":
		return g.after(in, kind, fmt.Sprintf("rules = { one = %q, two = %q }", g.condition(""), g.condition("")),
			text("on_fail", oneOf(g, "warn", "drop")))
	}
	g.t.Fatalf("the node type %s needs a case here", kind)
	return in
}

// into gives the keys that put the column v in the place of another.
func into(column string) []string {
	selected := slices.Clone(columns)
	selected[slices.Index(columns, column)] = "v"
	return []string{list("select", selected...), fmt.Sprintf("rename = { v = %q }", column)}
}

func (g *generator) derive(in relation) relation {
	if g.IntN(2) == 0 {
		return g.window(in)
	}
	return g.after(in, "derive", list("columns", g.shuffled([]string{
		"k % 5 AS k", "coalesce(k, r.x, 3) AS k", "CAST(2 AS bigint) AS k", "try_cast(s AS bigint) AS k", "upper(s) AS s",
		"concat(substr(s, 1, 3), k) AS s", "try_cast(d * 1.5 AS decimal(20,2)) AS d", "f + k AS f", "nanvl(f, 2) AS f",
		"if(" + g.condition("") + ", a, NULL) AS a", "if(" + g.condition("") + ", NULL, r) AS r",
	})[:1+g.IntN(4)]...))
}

func (g *generator) window(in relation) relation {
	partition := oneOf(g, "", "PARTITION BY "+strings.Join(g.someColumns(), ", "))
	total := partition + " ORDER BY " + strings.Join(g.order(columns), ", ")
	tied := partition + " ORDER BY " + strings.Join(g.order(g.someColumns()), ", ")
	value := oneOf(g,
		"row_number() OVER ("+total+")", "row_number() OVER ("+total+")", "rank() OVER ("+tied+")", "dense_rank() OVER ("+tied+")",
		"ntile(3) OVER ("+total+")", "lag(k, 2) OVER ("+total+")", "lead(k) OVER ("+total+")", "sum(k) OVER ("+tied+")",
		"count(s) OVER ("+partition+")", "max(k) OVER ("+total+" ROWS BETWEEN 4 PRECEDING AND 1 FOLLOWING)",
		"nth_value(k, 3) IGNORE NULLS OVER ("+total+")", "lag(k, 2, -1) IGNORE NULLS OVER ("+total+")", "min(k) OVER ("+tied+")",
		"length(max(s) OVER ("+tied+"))", "sum(k) OVER ("+total+" ROWS BETWEEN 30 PRECEDING AND 2 FOLLOWING)",
		"count(*) OVER ("+partition+" ORDER BY k RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING)")
	numbered := g.after(in, "derive", list("columns", value+" AS v"))
	kept := g.after(numbered, "filter", append(into("k"), text("where", oneOf(g, "v = 1", "v <= 3", "true", g.condition(""))))...)
	return g.after(kept, "derive", list("columns", "CAST(k AS bigint) AS k"))
}

func (g *generator) aggregate(in relation) relation {
	folds := map[string][]string{
		"k": {"count(*)", "count(DISTINCT s)", "sum(k)", "sum(DISTINCT k)", "min(k)", "count(f)"},
		"s": {"min(s)", "max(s)"},
		"d": {"try_cast(sum(d) AS decimal(20,2))", "try_cast(avg(d) AS decimal(20,2))", "max(d)"},
		"f": {"sum(f)", "min(f)", "max(f)"},
		"a": {"min(a)", "max(a)"},
		"r": {"min(r)", "max(r)"},
	}
	groups, keys := oneOf(g, nil, g.someColumns(), g.someColumns(), g.someColumns()), []string{list("select", columns...)}
	var aggregates []string
	for _, column := range columns {
		if !slices.Contains(groups, column) {
			aggregates = append(aggregates, oneOf(g, folds[column]...)+" AS "+column)
		}
	}
	if groups != nil {
		keys = append(keys, list("group_by", groups...))
	}
	return g.after(in, "aggregate", append(keys, list("aggregates", aggregates...))...)
}

func (g *generator) join(in relation) relation {
	inputs, qualifiers, rows := []relation{in}, []string{in.name}, in.rows+1
	var joins []string
	for _, as := range []string{"p", "q"}[:oneOf(g, 1, 1, 2)] {
		kind, limit := oneOf(g, "inner", "inner", "left", "right", "full", "cross"), inputRows
		on := ", " + text("on", g.on(oneOf(g, qualifiers...), as))
		if kind == "cross" {
			on = ""
		}
		if kind == "cross" || as == "q" {
			limit = 4
		}
		other := g.small(g.input(), limit)
		joins = append(joins, fmt.Sprintf("{ with = %q, as = %q, kind = %q, %s%s }", other.name, as, kind, g.flag("broadcast"), on))
		inputs, qualifiers, rows = append(inputs, other), append(qualifiers, as), rows*(other.rows+1)
	}
	return g.node("join", rows, inputs, append(g.mix(qualifiers[1:]...), "joins = ["+strings.Join(joins, ", ")+"]")...)
}

// mix gives the keys that take each column from any side of a join.
func (g *generator) mix(qualifiers ...string) []string {
	selected := slices.Clone(columns)
	var renamed []string
	for i, column := range columns {
		if g.IntN(2) == 0 {
			selected[i] += "_" + oneOf(g, qualifiers...)
			renamed = append(renamed, text(selected[i], column))
		}
	}
	return []string{list("select", selected...), "rename = { " + strings.Join(renamed, ", ") + " }"}
}

// lookup reads a table with one value for each key, since a tie is an error.
func (g *generator) lookup(kind string, in relation) relation {
	table := g.after(g.input(), "aggregate", list("group_by", "k"), list("aggregates", "max(s) AS s", "count(*) + 2 AS high", "max(a) AS a"))
	keys := []string{text("column", "k"), text("key", "k"), text("value", "high")}
	switch {
	case kind == "lookup":
		rule := oneOf(g, `equals = "k"`, `start = "k", end = "high"`)
		keys = append(into("s"), `rules = [{ column = "k", `+rule+" }]", text("value", "s"), text("as", "v"))
		keys = append(keys, oneOf(g, nil, []string{text("priority", "high")}, []string{text("default", "lower(s)")})...)
	case g.IntN(2) == 0:
		table = g.input()
		keys = append(into("a"), text("column", "r_x"), text("key", "f"), text("value", "k"), text("as", "v"), "all_matches = true")
		in, table = g.after(in, "derive", list("columns", "f AS r_x")), g.small(table, 3)
	}
	return g.node(kind, in.rows, []relation{in, table}, append(keys, text("lookup", table.name))...)
}

func (g *generator) fuzzyMatch(in relation) relation {
	other := g.pass(g.small(g.input(), 40))
	matches := oneOf(g, "", `{ function = "exact", column = "k", lookup_column = "k" }, `) + `{ column = "s", lookup_column = "s", ` +
		oneOf(g, `function = "soundex"`, fmt.Sprintf(`function = "levenshtein", threshold = %d, score = "score"`, g.IntN(3))) + " }"
	return g.node("fuzzy_match", in.rows*other.rows, []relation{in, other},
		append(g.mix(other.name), text("lookup", other.name), "matches = ["+matches+"]")...)
}
