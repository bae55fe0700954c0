// Package step is the contract between the parts that run a plan on Spark: a step turns one operator into queries and
// work for a Job, a Handler does that work on an executor, and a Driver is the Spark session under the job.
package step

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Relation is rows that SQL can name. One that stands for an operator has its columns first, and may have more.
type Relation struct {
	// View needs no quotes. Its columns are called sparksql.Names(Schema).
	View   string
	Schema vec.Schema
	// Order sorts the rows as the native engine gives them, as far as that is stated. It may be empty if it does not matter.
	Order []Term
	// Arranged says that Spark's partitions, and the rows in each, already stand in that order.
	Arranged bool
}

// Term is one column of an order.
type Term struct {
	Column                 int
	Descending, NullsFirst bool
}

// Rows is what a step gives. Rejected has the operator's RejectedSchema, and is set only if the operator SetsAside.
type Rows struct {
	Relation
	Rejected Relation
	// Recheck, if set, is called when the job is over, and fails if what was read has changed meanwhile.
	Recheck func(ctx context.Context) error
}

// Target is a Write operator that has been opened.
type Target interface {
	// Ordered reports whether the order of the rows shows in what is written.
	Ordered() bool
	// Fill has all the rows written, and leaves the stage closed.
	Fill(ctx context.Context, rows Relation) error
	// Rows counts those that Fill was given.
	Rows() int64
	// Stage is for the host to commit or abort. It is nil in a dry job.
	Stage() plan.Stage
}

// Job is one run of a plan on a cluster. One goroutine uses it. Each call names the operator that it is made for, at
// which errors point. Only Run, Keep and Fetch compute anything.
type Job interface {
	// Dry reports that the job only lists its steps, for explain and check. Run then gives no notes, and a step must
	// change nothing, but refuses all that it would refuse in a real job.
	Dry() bool
	// Slots is about how many tasks run at once.
	Slots() int
	// Env is the plan's, and Engine says how the client runs plans of its own.
	Env() *expr.Env
	Engine() engine.Options
	// Number returns the position of one of the plan's operators in Task.Ops.
	Number(op *plan.Op) int

	// Query names the result of a SELECT that gives the schema's types. The job names the columns.
	Query(ctx context.Context, op *plan.Op, query sparksql.Text, schema vec.Schema) (Relation, error)
	// Parquet has Spark itself read the schema's columns, by name, from files.
	Parquet(ctx context.Context, op *plan.Op, locations []string, schema vec.Schema) (Relation, error)
	// Work names the one output of some work. Spark may do it any number of times, so it must give the same rows each time.
	Work(ctx context.Context, work Work) (Relation, error)
	// Run does some work now, and keeps its outputs in the staging folder. Only one attempt of each task counts.
	Run(ctx context.Context, work Work) (Result, error)
	// Keep computes rows now, once, so that every later reader sees the same. Their order is kept.
	Keep(ctx context.Context, op *plan.Op, rows Relation) (Relation, error)
	// Fetch computes rows now, and lets the client stream their first columns from the staging folder, in order.
	Fetch(ctx context.Context, op *plan.Op, rows Relation, columns int) (format.Dataset, error)

	// Count has Spark count rows as they pass, as the operator's RowsOut.
	Count(ctx context.Context, op *plan.Op, rows Relation) (Relation, error)
	// CountGroups is Count for rows that a query has since grouped, with the size of each group in a column.
	CountGroups(ctx context.Context, op *plan.Op, groups Relation, column int) (Relation, error)
	// Tally adds to an operator's figures what the client knows.
	Tally(op *plan.Op, figures Figures)
}

// Figures are an operator's counts, as in engine.OpStats. One that nothing counts has as many rows out as in.
type Figures struct {
	RowsOut, RowsSkipped, RowsSetAside int64
	Broken                             []int64
}

// Work is what weft's worker does, in one task for each partition of its inputs or else for each of its parts.
type Work struct {
	// Action names the Handler, which is given Op and Params.
	Action string
	Op     *plan.Op
	Params []byte
	// Purpose says in a few words what is done, for explain.
	Purpose string

	// Parts stand in place of Inputs. Outputs are Arranged in their order.
	Parts [][]byte
	// Inputs are dealt among the tasks. If there are several, each has Keys, or the work is Single.
	Inputs []Input
	// Sides are given whole, and in order, to every task.
	Sides []Relation
	// Single gives all rows to one task, which runs even if there is none.
	Single bool
	// Ordered gives each task its rows in their order. Without Keys the tasks are in order too, and outputs are Arranged.
	Ordered bool

	Outputs []vec.Schema
	// Numbered appends a bigint to each output, which grows with the task and then the row, and makes it the Order.
	Numbered bool
}

// Input is rows for the tasks, with all the relation's columns.
type Input struct {
	Relation
	// Keys, if set, bring rows that are equal in these columns to one task, from every input. Their types agree.
	Keys []int
}

// Result is what a Run gave.
type Result struct {
	Outputs []Relation
	// Rows counts each output.
	Rows []int64
	// Notes are those of all tasks, in order.
	Notes [][]byte
}
