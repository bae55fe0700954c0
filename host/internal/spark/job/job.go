package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/failure"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// drySlots stands for the size of a cluster that has not been asked.
const drySlots = 8

// Job is one run of a plan on a cluster.
type Job struct {
	options Options
	numbers map[*plan.Op]int
	ledger  ledger

	lastID  int
	steps   []Step
	queries []failure.Query
	// flows are the views whose rows come from workers, and observed those that Spark counts.
	flows    map[string]*flow
	observed map[string]worker.Counter

	slots    int
	slotsErr error
	// key is set once the workers' files are shipped, and reporting once some task may leave a report in staging.
	key       *worker.Key
	reporting bool
	// staged says that Close has something to remove.
	staged bool
}

var _ step.Job = (*Job)(nil)

// New returns a job. It touches neither Spark nor the staging folder until it must.
func New(options Options) *Job {
	j := &Job{options: options, numbers: map[*plan.Op]int{}, flows: map[string]*flow{}, observed: map[string]worker.Counter{}}
	for number, op := range options.Ops {
		j.numbers[op] = number
	}
	return j
}

// Dry reports whether the job has no driver.
func (j *Job) Dry() bool { return j.options.Driver == nil }

// Env is the plan's.
func (j *Job) Env() *expr.Env { return j.options.Env }

// Engine says how the client runs plans of its own.
func (j *Job) Engine() engine.Options { return j.options.Engine }

// Steps returns what the job has had Spark do so far.
func (j *Job) Steps() []Step { return slices.Clone(j.steps) }

// Number returns the position of one of the plan's operators, or -1 for any other.
func (j *Job) Number(op *plan.Op) int {
	if number, ok := j.numbers[op]; ok {
		return number
	}
	return -1
}

// Slots is about how many tasks run at once. If Spark cannot tell, the next call that needs it fails.
func (j *Job) Slots() int { return j.askSlots(cmp.Or(j.options.Context, context.Background())) }

func (j *Job) askSlots(ctx context.Context) int {
	if j.Dry() {
		return drySlots
	}
	if j.slots == 0 {
		j.slots, j.slotsErr = j.options.Driver.Slots(ctx)
		j.slots = max(j.slots, 1)
	}
	return j.slots
}

func (j *Job) newID() int {
	j.lastID++
	return j.lastID
}

// newView returns a name that shows the node, and that nothing else has.
func (j *Job) newView(op *plan.Op) string {
	const longest = 40
	node := strings.ToLower(sparksql.Names(vec.Schema{{Name: cmp.Or(op.Node, "rows")}})[0])
	return "v" + strconv.Itoa(j.newID()) + "_" + node[:min(len(node), longest)]
}

// Query names the result of a SELECT.
func (j *Job) Query(ctx context.Context, op *plan.Op, query sparksql.Text, schema vec.Schema) (step.Relation, error) {
	rows := step.Relation{View: j.newView(op), Schema: schema}
	j.steps = append(j.steps, Step{View: rows.View, Node: op.Node, SQL: query.SQL})
	return rows, j.send(ctx, op, rows.View, query, schema)
}

// send defines a view, after the workers' views that it names.
func (j *Job) send(ctx context.Context, op *plan.Op, view string, query sparksql.Text, schema vec.Schema) error {
	outsideName := func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	for word := range strings.FieldsFuncSeq(query.SQL, outsideName) {
		if err := j.define(ctx, word); err != nil {
			return err
		}
	}
	j.queries = append(j.queries, failure.Query{Op: op, Text: query})
	return j.call(ctx, op, func(driver step.Driver) error { return driver.Query(ctx, view, query.SQL, schema) })
}

// Parquet has Spark itself read files.
func (j *Job) Parquet(ctx context.Context, op *plan.Op, locations []string, schema vec.Schema) (step.Relation, error) {
	rows := step.Relation{View: j.newView(op), Schema: schema}
	j.steps = append(j.steps, Step{View: rows.View, Node: op.Node, Purpose: "read Parquet files with Spark's own reader"})
	return rows, j.call(ctx, op, func(driver step.Driver) error { return driver.Parquet(ctx, rows.View, locations, schema) })
}

// call uses the driver, if there is one, and gives its error in weft's form.
func (j *Job) call(ctx context.Context, op *plan.Op, use func(step.Driver) error) error {
	if j.Dry() {
		return nil
	}
	err := j.slotsErr
	if err == nil {
		err = use(j.options.Driver)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	raised, ok := errors.AsType[*step.Failure](err)
	if !ok {
		return err
	}
	if j.key != nil {
		if list := worker.Raised(raised.Raised+" "+raised.Message, *j.key, j.options.Ops); list != nil {
			return placed(op, list)
		}
	}
	return placed(op, failure.Explain(raised, j.queries))
}

// placed points an error, which may be nil, at an operator unless it has a place of its own.
func placed(op *plan.Op, err error) error {
	list := diag.At(op.Span, err)
	for _, d := range list {
		d.Node = cmp.Or(d.Node, op.Node)
	}
	switch len(list) {
	case 0:
		return nil
	case 1:
		return list[0]
	}
	return list
}
