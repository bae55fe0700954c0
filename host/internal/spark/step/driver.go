package step

import (
	"context"

	"github.com/weft/weft/host/vec"
)

// Driver is a Spark session. Views are named by the caller, and their columns are called sparksql.Names of the schema.
// An error that Spark raised is a *Failure. A cancelled context cancels Spark's jobs, and gives its cause.
type Driver interface {
	// Slots is about how many tasks run at once.
	Slots(ctx context.Context) (int, error)
	// Ship sends a file to the executors, which find it through SparkFiles. Equal names have equal content.
	Ship(ctx context.Context, name, path string) error
	// Prepare takes Python source with a function mapper(common: bytes, task: bytes), whose result Map gives to mapInArrow.
	Prepare(ctx context.Context, source string, common []byte) error

	Query(ctx context.Context, view, sql string, schema vec.Schema) error
	// Parquet reads the schema's columns, by their own names, from exactly these local files, whose paths are plain to Hadoop.
	Parquet(ctx context.Context, view string, locations []string, schema vec.Schema) error
	Map(ctx context.Context, view, from string, task []byte, schema vec.Schema) error
	// Observe names the rows of another view, and has Collect count them as they pass.
	Observe(ctx context.Context, view, from string) error
	// ObserveSum is Observe for rows that each count as many times as a bigint column says. Its name is quoted.
	ObserveSum(ctx context.Context, view, from, column string) error
	// Collect computes a view of one binary column.
	Collect(ctx context.Context, view string) (Collected, error)
}

// Collected is what one Collect gave.
type Collected struct {
	// Values are in order, and come from one attempt of each task.
	Values [][]byte
	// Observed counts the rows of the observed views that were computed for it.
	Observed map[string]int64
}

// Failure is an error that Spark raised, without its stack.
type Failure struct {
	// Class is Spark's name for the condition, such as DIVIDE_BY_ZERO, or "".
	Class   string
	Message string
	Params  map[string]string
	// Fragment is the part of a query at fault, if Spark tells it, and Start the number of characters before it.
	Fragment string
	Start    int
	// Raised is the message of the exception that a mapper raised, if one did.
	Raised string
}

func (f *Failure) Error() string { return f.Message }
