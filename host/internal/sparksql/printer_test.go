package sparksql_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/vec"
)

var schema = must(vec.ParseSchema("i int, s string, `unit price` decimal(5,2), xs array<double>"))

// unlisted gives the reasons for which a function's name is never printed.
var unlisted = map[string]string{
	"binds to other calls, or to a literal": `assert_true bigint binary boolean current_date current_timestamp current_timezone date
		decimal double e float ilike int localtimestamp nullifzero nvl2 pi positive schema_of_json smallint string timestamp tinyint
		typeof zeroifnull`,
	"is weft's own":                "hive_hash iw_rowid",
	"is random":                    "rand randn shuffle uuid",
	"differs, as the manual says":  "format_number format_string",
	"may differ in the last digit": "acos asin atan atan2 cbrt cos cosh cot csc hypot sec sin sinh tan tanh",
}

func TestEveryFunctionIsJudged(t *testing.T) {
	judged := map[string]int{}
	for _, names := range unlisted {
		for name := range strings.FieldsSeq(names) {
			judged[name]++
		}
	}
	functions, skipped := builtin.Registry().Functions, len(judged)
	for _, f := range functions {
		listed := sparksql.IsListed(f.Name)
		if listed == (judged[f.Name] > 0) {
			t.Errorf("%s must be either listed as exact or given a reason here", f.Name)
		}
		if !listed && (f.Family == "Aggregates" || f.Family == "Windows") {
			t.Errorf("%s cannot run in the worker, so it must be printed", f.Name)
		}
		delete(judged, f.Name)
	}
	if t.Logf("%d of %d functions are listed", len(functions)-skipped, len(functions)); len(judged) > 0 {
		t.Errorf("there are no such functions: %v", judged)
	}
}

func TestPrints(t *testing.T) {
	for text, want := range map[string]string{
		"`unit price` * 2":                       "(`unit_price` * CAST(2 AS decimal(1,0)))",
		`s = 'it\'s\n${x} \\'`:                   "(`s` = 'it\\'s\\u000A\\u0024{x} \\\\')",
		"7":                                      "CAST(7 AS int)",
		"current_timestamp()":                    "TIMESTAMP '2026-01-02 03:04:05Z'",
		"round(xs[0], nvl(1, 2))":                "round(`xs`[0], 1)",
		"count(DISTINCT s) FILTER (WHERE i > 0)": "count(DISTINCT `s`) FILTER (WHERE (`i` > 0))",
		"rank() OVER (ORDER BY i DESC)":          "rank() OVER (ORDER BY `i` DESC)",
		"ntile(2) OVER (ORDER BY i DESC)":        "ntile(2) OVER (ORDER BY `i` DESC, n)",
		"last(s)":                                "max_by(`s`, named_struct('k0', n))",
	} {
		order := []sparksql.OrderTerm{{SQL: "n", Type: vec.Int64.Type(), NullsFirst: true}}
		got, err := sparksql.Printer{}.Aggregate(must(bind(newEnv(), schema, text)), sparksql.Columns(schema), order)
		if err != nil || got.SQL != want {
			t.Errorf("%s: got %s, %v; want %s", text, got.SQL, err, want)
		}
	}
}

func TestOriginsCoverTheirCalls(t *testing.T) {
	text := must(sparksql.Printer{}.Expr(must(bind(newEnv(), schema, "upper(s) || i")), sparksql.Columns(schema)))
	var got []string
	for _, origin := range text.Origins {
		got = append(got, origin.Expr.Name+": "+text.SQL[origin.From:origin.To])
	}
	want := []string{"upper: upper(`s`)", "cast: CAST(`i` AS string)", "concat: " + text.SQL}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInexact(t *testing.T) {
	own := expr.Function{Name: "lower", MinArgs: 1, MaxArgs: 1, Bind: func(b *expr.Binding) (*expr.Expr, error) {
		return b.Call(b.Args[0].Type, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) { return args[0], nil }), nil
	}}
	printer := sparksql.Printer{Secret: func(literal *expr.Expr) bool { return literal.Value.Value(0) == "hunter2" }}
	for text, want := range map[string]string{
		"upper(s)":                                   "",
		"upper(lower(s))":                            "lower",
		"length(iw_rowid(iwuuid()))":                 "iw_rowid",
		"transform(xs, x -> sin(x))":                 "sin",
		"concat(s, 'hunter2', '!')":                  "a secret",
		"sum(i) FILTER (WHERE s = 'hunter2')":        "a secret",
		"sum(i) OVER (PARTITION BY rand())":          "rand",
		"split(s, '[,;]+')":                          "",
		"split(s, ',*')":                             "split",
		"split(s, s)":                                "split",
		"slice(xs, 2, i)":                            "slice",
		"sort_array(xs)":                             "sort_array",
		"i" + strings.Repeat(" + 1", 60):             "",
		"i" + strings.Repeat(" + 1", 1900):           "a very large expression",
		"max(i" + strings.Repeat(" + 1", 1900) + ")": "a very large expression",
	} {
		bound, got := must(bind(newEnv(own), schema, text)), ""
		if part := printer.Inexact(bound); part != nil {
			got = sparksql.Describe(part)
		}
		_, err := printer.Expr(bound, sparksql.Columns(schema))
		if got != want || (err == nil) != (want == "") || (err != nil && strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%.60s: got %q and %v, want %q", text, got, err, want)
		}
	}
}
