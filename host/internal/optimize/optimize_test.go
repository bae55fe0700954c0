package optimize_test

import (
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/explain"
	"github.com/weft/weft/host/internal/optimize"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func scan(label, schema string) *plan.Op {
	return plan.NewScan(label, format.InMemory(must(vec.ParseSchema(schema))))
}

func TestRewrites(t *testing.T) {
	env := expr.NewEnv(t.Context(), expr.Settings{ANSI: true, Zone: time.UTC}, builtin.Registry().Functions)
	bind := func(in *plan.Op, text string) *expr.Expr {
		return must(sql.Bind(diag.NewText("test", text), sql.Options{Env: env, Scope: expr.ScopeOf("", in.Schema), Allow: plan.Aggregates}))
	}
	where := func(in *plan.Op, text string) *plan.Op { return plan.NewFilter(in, bind(in, text)) }
	only := func(in *plan.Op, name, text string) *plan.Op {
		return plan.NewProject(in, []string{name}, []*expr.Expr{bind(in, text)})
	}
	l, r := scan("l", "a int, s string"), scan("r", "b int")
	join := func(kind plan.JoinKind, on string) *plan.Op {
		return plan.NewJoin(kind, l, r, bind(plan.NewJoin(plan.Inner, l, r, nil), on))
	}
	grouped := plan.NewAggregate(l, []string{"a", "n"}, []*expr.Expr{bind(l, "a")}, []*expr.Expr{bind(l, "count(*)")})
	const scanL, scanR = "Scan l columns: a, s", "Scan r columns: b"
	for name, c := range map[string]struct {
		root *plan.Op
		want string // the operators, each before its inputs
	}{
		"constants fold and reach the scan":  {where(r, "b > 1 + 2"), "Filter (b > 3) | " + scanR + "; pushed filters: (b > 3)"},
		"a failing constant waits for a row": {only(r, "x", "2147483647 + 1"), "Project (2147483647 + 1) as x | Scan r columns: (none)"},
		"past a renaming": {
			where(only(l, "x", "a"), "x > 1"), "Project a as x | Filter (a > 1) | Scan l columns: a; pushed filters: (a > 1)",
		},
		"not past a computed column": {where(only(r, "b", "b + 1"), "b > 1"), "Filter (b > 1) | Project (b + 1) as b | " + scanR},
		"not past a limit":           {where(plan.NewLimit(r, 5), "b > 1"), "Filter (b > 1) | Limit 5 | " + scanR},
		"past groups, but not aggregates": {
			where(grouped, "n > 1L and a > 2"),
			"Filter (n > 1) | Aggregate count(1) as n by a | Filter (a > 2) | Scan l columns: a; pushed filters: (a > 2)",
		},
		"what can fail stays behind its guard": {
			where(grouped, "n > 1L and a + 1 > 2"), "Filter (n > 1) and ((a + 1) > 2) | Aggregate count(1) as n by a | Scan l columns: a",
		},
		"what can fail stays above a join": {
			where(join(plan.Inner, "a = b"), "a + 1 > 2"), "Filter ((a + 1) > 2) | Join inner on (a = b) | " + scanL + " | " + scanR,
		},
		"only into the kept side of an outer join": {
			where(join(plan.Left, "a = b"), "a > 1 and b > 2"),
			"Filter (b > 2) | Join left on (a = b) | Filter (a > 1) | " + scanL + "; pushed filters: (a > 1) | " + scanR,
		},
		"an outer join's own condition only into the other side": {
			join(plan.Left, "a > 1 and b > 2"), "Join left on (a > 1) | " + scanL + " | Filter (b > 2) | " + scanR + "; pushed filters: (b > 2)",
		},
		"a cross join takes a key": {
			where(plan.NewJoin(plan.Inner, l, r, nil), "a = b"), "Join inner on (a = b) | " + scanL + " | " + scanR,
		},
		"not into what others read": {
			plan.NewUnion(where(r, "b > 1"), r), "Union | Filter (b > 1) | #1 " + scanR + " | (#1, shown above)",
		},
	} {
		roots := []*plan.Op{c.root}
		before := explain.Text(roots)
		var got []string
		for line := range strings.Lines(explain.Text(optimize.Plan(env, roots))) {
			got = append(got, strings.TrimSpace(line))
		}
		if got := strings.Join(got, " | "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
		if after := explain.Text(roots); after != before {
			t.Errorf("%s: the written plan became\n%s", name, after)
		}
	}
	hidden := optimize.HideLiterals(optimize.Plan(env, []*plan.Op{where(l, "s = 'secret'")}), func(*expr.Expr) bool { return true })
	if text := explain.Text(hidden); strings.Contains(text, "secret") || strings.Count(text, "***") != 2 {
		t.Errorf("with literals hidden, got\n%s", text)
	}
}
