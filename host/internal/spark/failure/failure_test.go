package failure_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/failure"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func query(t *testing.T, node, text string) failure.Query {
	t.Helper()
	schema := vec.Schema{{Name: "n", Type: vec.Int64.Type()}, {Name: "s", Type: vec.String.Type()}}
	env := expr.NewEnv(t.Context(), expr.Settings{ANSI: true, Zone: time.UTC}, builtin.Registry().Functions)
	bound, err := sql.Bind(diag.NewText(node, text), sql.Options{Env: env, Scope: expr.ScopeOf("", schema)})
	if err != nil {
		t.Fatal(err)
	}
	printed, err := sparksql.Printer{}.Expr(bound, sparksql.Columns(schema))
	if err != nil {
		t.Fatal(err)
	}
	return failure.Query{Op: &plan.Op{Node: node}, Text: sparksql.Concat("SELECT ", printed)}
}

func TestExplain(t *testing.T) {
	queries := []failure.Query{
		query(t, "a", "concat('éé', int(s), int(s), int(n))"),
		query(t, "b", "if(n > 0, raise_error('up'), raise_error('down'))"),
		query(t, "c", "map(s, 1)"), query(t, "d", "map(s, 2)"),
	}
	const fragment, aborted = "CAST(`s` AS int)", "Job aborted due to stage failure: Task 0 in stage 1.0 failed 4 times, " +
		"most recent failure: Lost task 0.3 in stage 1.0 (TID 4) (127.0.0.1 executor 1): "
	first := queries[0].Text.SQL
	second := utf8.RuneCountInString(first[:strings.LastIndex(first, fragment)])
	for want, f := range map[string]step.Failure{
		`a:1:26: node "a": cannot cast 'it's' to int: it is malformed or out of range (try_cast gives NULL instead)`: {
			Class: "CAST_INVALID_INPUT", Fragment: fragment, Start: second,
			Params: map[string]string{"expression": `'it\'s'`, "sourceType": `"STRING"`, "targetType": `"INT"`},
		},
		`a:1:34: node "a": cannot cast 3000000000 to int: it would overflow (try_cast gives NULL instead)`: {
			Class: "CAST_OVERFLOW", Params: map[string]string{"value": "3000000000L", "sourceType": `"BIGINT"`, "targetType": `"INT"`},
		},
		`b:1:30: node "b": down`:                                    {Class: "USER_RAISED_EXCEPTION", Params: map[string]string{"errorMessage": "down"}},
		"map: a map's key cannot be NULL, in one of the nodes c, d": {Class: "NULL_MAP_KEY"},
		"Spark ran out of memory (give the cluster's executors more memory)": {
			Message: aborted + "java.lang.OutOfMemoryError: Java heap space\n\tat java.base/java.util.Arrays.copyOf(Arrays.java:3537)",
		},
		"Spark lost executors more often than it tries a task again (the cluster's logs say why they ended)": {
			Message: aborted + "ExecutorLostFailure (executor 1 exited caused by one of the running tasks)",
		},
		"Spark cannot read file:/x.parquet": {Class: "FAILED_READ_FILE.NO_HINT", Params: map[string]string{"path": "file:/x.parquet"}},
		"Spark failed: It is odd": {
			Class: "ODD", Fragment: "x", Start: 1 << 20,
			Message: aborted + `[ODD] It is odd. Set "spark.sql.odd" to "false". SQLSTATE: 22000` + "\n\tat a.B.c(B.scala:1)",
		},
		"Spark failed: it gave no reason": {},
	} {
		if got := failure.Explain(&f, queries).Error(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
