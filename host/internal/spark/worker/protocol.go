package worker

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"slices"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/explain"
	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Executor is the Python that starts a worker for each task, and passes parts of package wire to and from it.
// The worker is sent a Hello, batches and PartDone. It answers with batches, and then PartDone or PartError.
//
//go:embed executor.py
var Executor string

// Version is that of everything in this file.
const Version = 1

// Names in the staging folder.
const (
	// Marker is there for as long as the job runs.
	Marker = "running"
	// ReportsFolder takes the Report of each attempt whose rows go on to Spark.
	ReportsFolder = "reports"
	rowsFolder    = "rows"
)

// Common is what the Executor is told of a job. Its names are those of shipped files.
type Common struct {
	Version int      `json:"version"`
	Binary  string   `json:"binary"`
	Files   []string `json:"files"`
	// Setup is a file with the other half of the Key, and then the sealed Setup.
	Setup   string `json:"setup"`
	HalfKey []byte `json:"half_key"`
	// Memory is the bytes that a task may use, or 0.
	Memory int64 `json:"memory"`
}

// Hello starts a task.
type Hello struct {
	Common Common
	// Chain is sealed.
	Chain     []byte
	Partition int
	Limits    Limits
	// Paths are those of the shipped files.
	Paths map[string]string
}

// Setup is what all tasks of a job share.
type Setup struct {
	Bundle, Fingerprint []byte
	Location            string
	// Shipped gives the name that each of the job's files was shipped under.
	Shipped map[string]string
}

// Chain is what one worker does: each stage takes the only output of the one before.
type Chain struct {
	ID int
	// Inputs come from Spark side by side, after the number of the input that each row belongs to if they are Tagged.
	// A row with another number is dropped.
	Inputs []vec.Schema
	Tagged bool
	// Parts stand in place of Inputs. The first stage is run for each.
	Parts  *Parts
	Stages []Stage
	// Kept puts the last outputs into files, and gives Spark the Report in place of rows.
	Kept bool
}

// Stage is a step.Work as a worker needs it.
type Stage struct {
	ID, Op int
	Action string
	Params []byte
	// Inputs are leading columns of what the stage is given.
	Inputs  []vec.Schema
	Sides   []Staged
	Outputs []vec.Schema
	// Numbered appends Number to each output.
	Numbered bool
	// Counters tally the stage's rows as the RowsOut of operators.
	Counters []Counter
}

// The actions that every worker has.
const (
	// Copy emits the leading columns of its input.
	Copy = "copy"
	// Read emits the rows of a part that is a staging.File.
	Read = "read"
)

// Number is the column that Numbered adds.
func Number() vec.Field { return vec.Field{Name: "weft_number", Type: vec.Int64.Type()} }

// Filled returns the schema that Spark holds rows in, which needs a column.
func Filled(schema vec.Schema) vec.Schema {
	if len(schema) == 0 {
		return vec.Schema{{Name: "weft_filler", Type: vec.Bool.Type()}}
	}
	return schema
}

// Output returns the columns of an output, with any Number.
func (s *Stage) Output(index int) vec.Schema {
	if s.Numbered {
		return slices.Concat(s.Outputs[index], vec.Schema{Number()})
	}
	return s.Outputs[index]
}

// Staged is rows in files. Readers see only the first Columns.
type Staged struct {
	Files   []staging.File
	Schema  vec.Schema
	Columns int
}

// Counter names one count of one operator's rows. Its ID is that of a stage, or like one.
type Counter struct{ ID, Op int }

// Report is all that a task gives besides rows.
type Report struct {
	Chain, Partition int
	Outputs          [][]staging.File
	Notes            [][]byte
	Tallies          []Tally
	Warnings         []Problem
	Logs             []Log
}

// Tally is what a task has counted.
type Tally struct {
	Counter
	step.Figures
}

// Log is an entry in an extension's log.
type Log struct {
	Extension, Node string
	Entry           abi.Log
}

// Sum adds figures up.
func Sum(a, b step.Figures) step.Figures {
	broken := make([]int64, max(len(a.Broken), len(b.Broken)))
	copy(broken, a.Broken)
	for rule, rows := range b.Broken {
		broken[rule] += rows
	}
	return step.Figures{
		RowsOut: a.RowsOut + b.RowsOut, RowsSkipped: a.RowsSkipped + b.RowsSkipped, RowsSetAside: a.RowsSetAside + b.RowsSetAside,
		Broken: broken,
	}
}

// Fingerprint is equal for plans that do the same.
func Fingerprint(ops []*plan.Op) []byte {
	hash, numbers := sha256.New(), make(map[*plan.Op]int, len(ops))
	for number, op := range ops {
		numbers[op] = number
		fmt.Fprintf(hash, "%T %q %q", op.Spec, op.Node, explain.Describe(op))
		for _, input := range op.Inputs {
			fmt.Fprintf(hash, " %d", numbers[input])
		}
		for _, field := range op.Schema {
			fmt.Fprintf(hash, " %q %s", field.Name, field.Type.SQL())
		}
		fmt.Fprintln(hash)
	}
	return hash.Sum(nil)
}
