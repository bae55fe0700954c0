package sql_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func options(allow plan.Allow) sql.Options {
	left := must(vec.ParseSchema("id int, amount double, day date, p struct<name:string>, interval int, table boolean"))
	right := must(vec.ParseSchema("id int, Region string"))
	return sql.Options{Env: newEnv(), Allow: allow, Scope: append(expr.ScopeOf("l", left), expr.ScopeOf("r", right)...)}
}

func TestErrorsNameThePlaceAndCause(t *testing.T) {
	o := options(plan.Windows)
	for text, want := range map[string]string{
		"1 + amout":                      `e:1:5: unknown column "amout" (did you mean "amount"?)`,
		"x1 + no_such(x2)":               `e:1:14: unknown column "x2"`,
		"id":                             "did you mean l.id or r.id?",
		"r.regoin":                       `did you mean "Region"?`,
		"amount > > 1":                   "e:1:10: syntax error",
		"'open":                          "not closed",
		"l.id IN (SELECT 1)":             "subqueries are not supported",
		"exists(SELECT * FROM t)":        "subqueries are not supported",
		"region COLLATE utf8_lcase":      "COLLATE is not supported",
		"CAST(amount AS strng)":          `did you mean "string"?`,
		"sum(amount)":                    "add OVER",
		"upper(region) OVER ()":          "not an aggregate or window function",
		"sum(amount) OVER w":             "named windows",
		"count(DISTINCT amount) OVER ()": "DISTINCT is not supported",
		"sum(amount) OVER (ORDER BY day ROWS BETWEEN 1 FOLLOWING AND 1 PRECEDING)": "starts after it ends",
		"sum(amount) OVER (ORDER BY region RANGE 1 PRECEDING)":                     "cannot take an offset",

		strings.Repeat("(", 1e5):            "nested more than",
		strings.Repeat("- ", 1e5):           "nested more than",
		"1" + strings.Repeat("+1", 1e5):     "chains more than",
		strings.Repeat(" ", sql.MaxBytes+1): "longer than",

		strings.Repeat("(", 60) + "true" + strings.Repeat(" BETWEEN false AND true)", 60): "terms",
	} {
		if _, err := sql.Bind(diag.NewText("e", text), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %.200v, want %s", text, err, want)
		}
	}
}

func TestLongFlatExpressionsBind(t *testing.T) {
	o := options(plan.Scalars)
	for _, text := range []string{
		"amount" + strings.Repeat(" + amount", 1000),
		"true" + strings.Repeat(" OR l.id = 1", 5000),
		"l.id IN (0" + strings.Repeat(", 1", 20000) + ")",
		"CASE l.id" + strings.Repeat(" WHEN 1 THEN 2", 3000) + " END",
	} {
		if _, err := sql.Bind(diag.NewText("e", text), o); err != nil {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}

func TestNames(t *testing.T) {
	o := options(plan.Scalars)
	for text, want := range map[string]string{
		"REGION": "Region", "r.id": "id", "1 AS `a ``b`": "a `b", "interval - 1 less": "less", "amount + 1": "",
		"CASE WHEN table THEN trim(FROM region) END AS t": "t",
	} {
		if got, _, err := sql.BindNamed(diag.NewText("e", text), o); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestSortKeys(t *testing.T) {
	o := options(plan.Scalars)
	for text, want := range map[string][2]bool{
		"day": {false, true}, "day DESC": {true, false}, "day asc nulls last": {false, false}, "day desc nulls first": {true, true},
	} {
		if key, err := sql.BindSortKey(diag.NewText("e", text), o); err != nil || [2]bool{key.Descending, key.NullsFirst} != want {
			t.Errorf("%s: got %+v, %v", text, key, err)
		}
	}
}

func TestFrames(t *testing.T) {
	o := options(plan.Windows)
	over := func(window string) *expr.Over {
		return must(sql.Bind(diag.NewText("e", "sum(amount) OVER ("+window+")"), o)).Over
	}
	if w := over(""); w.Range || !w.Start.Unbounded || !w.End.Unbounded {
		t.Errorf("without an order: %+v", *w)
	}
	if w := over("ORDER BY day"); !w.Range || !w.Start.Unbounded || w.End != (expr.Bound{}) {
		t.Errorf("with an order: %+v", *w)
	}
	if w := over("ORDER BY day ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING"); w.Range || w.Start.Rows != -2 || w.End.Rows != 1 {
		t.Errorf("rows: %+v", *w)
	}
	if got := over("ORDER BY l.id DESC RANGE 7 PRECEDING").Start.Value.String(); got != "(id + 7)" {
		t.Errorf("a descending range starts at %s", got)
	}
}

func FuzzBind(f *testing.F) {
	for _, seed := range []string{
		"CASE l.id WHEN 1 THEN 'a\\u00e9' ELSE p.name END", "day + INTERVAL '1 2:3' DAY TO MINUTE", "amount::decimal(5,2) * -1.5e3BD",
		"sum(amount) OVER (ORDER BY day RANGE 1 PRECEDING)", "transform(array(1), (x, i) -> x BETWEEN i AND 2)",
		"trim(BOTH 'a' FROM region) RLIKE r'(?i)[a-z&&[^b]]+$'", "mask(region, digitChar => '#')", "struct(*, 1 AS a).a",
	} {
		f.Add(seed)
	}
	o := options(plan.Windows)
	f.Fuzz(func(t *testing.T, text string) {
		bound, err := sql.Bind(diag.NewText("e", text), o)
		if (bound == nil) == (err == nil) {
			t.Fatalf("got %v and %v", bound, err)
		}
		for _, d := range diag.At(diag.Span{}, err) {
			if !d.Span.Known() || d.Span.End > len(text) || d.Render(false) == "" {
				t.Fatalf("%v has no place in the text", d)
			}
		}
	})
}
