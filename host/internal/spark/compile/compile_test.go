package compile

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/spark/job"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

var env = expr.NewEnv(context.Background(), expr.Settings{ANSI: true, Zone: time.UTC}, builtin.Registry().Functions)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func source(schema string) *plan.Op {
	return plan.NewScan("rows", format.InMemory(must(vec.ParseSchema(schema))))
}

func bind(in *plan.Op, allow plan.Allow, texts ...string) (bound []*expr.Expr) {
	for _, text := range texts {
		bound = append(bound, must(sql.Bind(diag.NewText("test", text), sql.Options{Env: env, Scope: expr.ScopeOf("", in.Schema), Allow: allow})))
	}
	return bound
}

func where(in *plan.Op, text string) *plan.Op {
	return plan.NewFilter(in, bind(in, plan.Scalars, text)[0])
}

func only(in *plan.Op, texts ...string) *plan.Op {
	return plan.NewProject(in, []string{"x", "y"}, bind(in, plan.Scalars, texts...))
}

func total(in *plan.Op, text string) *plan.Op {
	return plan.NewAggregate(in, []string{"total"}, nil, bind(in, plan.Aggregates, text))
}

func sorted(in *plan.Op, text string) *plan.Op {
	return plan.NewSort(in, ascendingBy(bind(in, plan.Scalars, text)))
}

func joined(kind plan.JoinKind, left, right *plan.Op, on string) *plan.Op {
	return plan.NewJoin(kind, left, right, bind(plan.NewJoin(plan.Inner, left, right, nil), plan.Scalars, on)[0])
}

func named(node string, op *plan.Op) *plan.Op {
	op.Node = node
	return op
}

// recorder is a dry job that lists what it is asked, on one line.
type recorder struct {
	step.Job
	calls []string
	works []step.Work
}

func (r *recorder) Query(ctx context.Context, op *plan.Op, query sparksql.Text, schema vec.Schema) (step.Relation, error) {
	r.calls = append(r.calls, strings.Join(strings.Fields(strings.ReplaceAll(query.SQL, "`", "")), " "))
	return r.Job.Query(ctx, op, query, schema)
}

func (r *recorder) Work(ctx context.Context, work step.Work) (step.Relation, error) {
	if work.Action == computeAction {
		r.calls, r.works = append(r.calls, work.Purpose), append(r.works, work)
	}
	return r.Job.Work(ctx, work)
}

func (r *recorder) Keep(ctx context.Context, op *plan.Op, rows step.Relation) (step.Relation, error) {
	r.calls = append(r.calls, "keep")
	return r.Job.Keep(ctx, op, rows)
}

func (r *recorder) Count(ctx context.Context, op *plan.Op, rows step.Relation) (step.Relation, error) {
	if !is[*plan.Scan](op) {
		r.calls = append(r.calls, "count "+op.Node)
	}
	return r.Job.Count(ctx, op, rows)
}

func (r *recorder) CountGroups(ctx context.Context, op *plan.Op, groups step.Relation, column int) (step.Relation, error) {
	r.calls = append(r.calls, "add up "+groups.Schema[column].Name+" for "+op.Node)
	return r.Job.CountGroups(ctx, op, groups, column)
}

func newRecorder(roots ...*plan.Op) *recorder {
	options := job.Options{Env: env}
	plan.Walk(roots, func(op *plan.Op) { options.Ops = append(options.Ops, op) })
	return &recorder{Job: job.New(options)}
}

func record(t *testing.T, root *plan.Op) *recorder {
	t.Helper()
	r := newRecorder(root)
	options := Options{
		Printer: sparksql.Printer{Settings: env.Settings, Secret: func(e *expr.Expr) bool { return e.Value.Value(0) == "hunter2" }},
		Hide:    strings.NewReplacer("hunter2", "***").Replace,
	}
	if _, err := Run(t.Context(), r, []*plan.Op{root}, options); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestWhatSparkIsAsked(t *testing.T) {
	l, r := source("a int, s string"), source("b int, u string")
	random, cheap := only(l, "uuid()"), where(l, "a > 1")
	broadcast := joined(plan.Left, l, r, "a = b")
	broadcast.Spec.(*plan.Join).Broadcast[1] = true
	for name, c := range map[string]struct {
		root        *plan.Op
		want, never string
	}{
		"rows that lie in order are not sorted": {cheap, `weft_number FROM \w+ WHERE \(a > 1\)`, "ORDER BY"},
		"no order is carried to a sum":          {total(cheap, "sum(a)"), `sum\(a\)`, "weft_number"},
		"first goes by the order, unsorted":     {total(sorted(l, "s"), "first(a)"), `min_by\(a, .*'k0', s, .*weft_number`, "ORDER BY"},
		"a sort is stable":                      {sorted(l, "s"), "ORDER BY s, weft_number", "REPARTITION"},
		"a sort does not count rows twice":      {sorted(named("f", where(l, "a > 1")), "s"), `count f \| .*REPARTITION.*ORDER BY`, ""},
		"a limit joins the sort under it": {
			plan.NewLimit(only(sorted(l, "s"), "a + 1"), 3), `ORDER BY s, [^|]* LIMIT 3 \| .*\(a \+ 1\)`, "LIMIT.*LIMIT",
		},
		"a huge limit takes no memory":     {plan.NewLimit(l, 5e9), "<= 5000000000L", "LIMIT"},
		"a limit of none spares its input": {plan.NewLimit(random, 0), `range\(0\)`, "uuid"},
		"a union goes by input, then row":  {plan.NewLimit(plan.NewUnion(l, r), 1), "ORDER BY branch, weft_number[^,]*LIMIT", ""},
		"repartition is Spark's": {
			total(plan.NewRepartition(l, bind(l, plan.Scalars, "s"), nil), "sum(a)"), `REPARTITION\(s\)`, "RANGE",
		},
		"broadcast is a hint": {broadcast, `BROADCAST\(r\).* LEFT JOIN \w+ r ON \(l.a = r.b\)`, "weft_number"},
		"what can fail stays behind a filter": {
			total(only(cheap, "cast(s as int)"), "sum(x)"), `CAST\(s AS int\).* WHERE spark_partition_id\(\) >= 0`, "",
		},
		"what cannot fail needs no fence": {total(only(cheap, "a > 2"), "max(x)"), `\(a > 2\)`, "spark_partition_id"},
		"a key is spared by its side's conditions": {
			joined(plan.Left, l, r, "a > 1 and cast(s as int) = b"), `WHEN \(a > 1\) IS NOT TRUE THEN NULL ELSE CAST\(s AS int\).*l.computed = r.b`, "",
		},
		"a condition that can fail meets only matches": {
			joined(plan.Inner, l, r, "a = b and cast(u as int) > 1"), `AND CASE WHEN least\(l.part, r.part\) < 0 .*CAST\(r.u AS int\)`, "",
		},
		"an inexact key leaves the join to Spark": {
			joined(plan.Full, l, r, "s = split(u, '')[0]"), `computes split \| .* FULL JOIN \w+ r ON \(l.s = r.computed\)`, "keep",
		},
		"an inexact condition is tested on pairs": {
			joined(plan.Anti, l, r, "a = b and size(split(s, u)) > 1"), `keep .* keep .* l JOIN .*computes split .* LEFT ANTI JOIN`, "",
		},
		"random values are fixed for two readers":  {plan.NewUnion(random, random), `computes uuid .* keep .*UNION`, "uuid.*uuid"},
		"random values are fixed before a shuffle": {total(random, "max(x)"), `computes uuid .* keep .*max\(`, ""},
		"cheap rows are computed again":            {plan.NewUnion(cheap, cheap), "UNION ALL", "keep"},
		"only what the report shows is counted": {
			named("f", where(named("f", where(l, "a > 1")), "a > 2")), `\(a > 2\) \| count f$`, "count.*count",
		},
		"an aggregate counts the rows that it takes": {
			total(named("f", where(l, "a > 1")), "sum(a)"), `count\(1\) AS rows .* add up rows for f$`, "count f",
		},
		"a failing constant waits for a row":     {only(l, "2147483647 + 1"), `computes \+`, "2147483647"},
		"a target counts the rows that it takes": {plan.NewWrite(named("f", where(l, "a > 1")), "out", nil), `\(a > 1\)`, "count f"},
		"rows need no columns":                   {total(plan.NewProject(l, nil, nil), "count(*)"), `SELECT true AS present .*count\(1\)`, ""},
		"secrets stay out of SQL": {
			plan.NewProject(l, []string{"is hunter2"}, bind(l, plan.Scalars, "s = 'hunter2'")), "computes a secret", "hunter2",
		},
	} {
		got := strings.Join(record(t, c.root).calls, " | ")
		if !regexp.MustCompile(c.want).MatchString(got) || (c.never != "" && regexp.MustCompile(c.never).MatchString(got)) {
			t.Errorf("%s:\n  got %s\n want %s\nnever %s", name, got, c.want, c.never)
		}
	}
}

// share is a task of some work, over one batch.
type share struct {
	step.Task
	work step.Work
	in   vec.Batch
	out  []string
}

func (s *share) Op() *plan.Op   { return s.work.Op }
func (s *share) Params() []byte { return s.work.Params }

func (s *share) Input(int) format.Dataset { return format.InMemory(s.work.Inputs[0].Schema, s.in) }

func (s *share) Emit(_ int, batch vec.Batch) error {
	for row := range batch.Rows {
		s.out = append(s.out, batch.Columns[len(batch.Columns)-1].Text(row))
	}
	return nil
}

func TestTheWorkerSparesWhatNativeRunsWould(t *testing.T) {
	const number = "cast(split(s, '')[0] as int)"
	rows, other := source("a int, s string"), source("b int")
	in := vec.Batch{Rows: 3, Columns: []*vec.Column{
		vec.Of(vec.Int32.Type(), int32(1), int32(0), nil), vec.Of(vec.String.Type(), "7", "bad", "worse"),
	}}
	for name, c := range map[string]struct {
		op   *plan.Op
		want string
	}{
		"CASE":                {total(only(rows, "case when a = 1 then "+number+" end"), "sum(x)"), "[7 NULL NULL]"},
		"FILTER":              {total(rows, "sum("+number+") filter (where a = 1)"), "[7 NULL NULL]"},
		"earlier conditions":  {total(where(rows, "size(split(s, '')) < 3 and "+number+" > 0"), "sum(a)"), "['7']"},
		"a join's right side": {joined(plan.Right, other, rows, "a = 1 and b = "+number), "[7 NULL NULL]"},
	} {
		task := &share{work: record(t, c.op).works[0], in: in}
		if err := compute(t.Context(), task); err != nil || fmt.Sprint(task.out) != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, task.out, err, c.want)
		}
	}
}

type wet struct{ step.Job }

func (wet) Dry() bool { return false }

type stage struct {
	plan.Stage
	aborted bool
}

func (s *stage) Abort() { s.aborted = true }

func TestATargetThatCannotOpenAbortsTheOthersBeforeAnyWork(t *testing.T) {
	rows, opened := where(source("a int"), "a > 1"), &stage{}
	roots := []*plan.Op{
		plan.NewWrite(rows, "good", func(context.Context) (plan.Stage, error) { return opened, nil }),
		named("bad", plan.NewWrite(rows, "bad", func(context.Context) (plan.Stage, error) { return nil, errors.New("no room") })),
	}
	r := newRecorder(roots...)
	_, err := Run(t.Context(), wet{r}, roots, Options{})
	if d, ok := errors.AsType[*diag.Diagnostic](err); !ok || d.Node != "bad" || !opened.aborted || len(r.calls) > 0 {
		t.Errorf("got %v, aborted %v, after %q", err, opened.aborted, r.calls)
	}
}
