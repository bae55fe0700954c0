// Package format says how rows are read from and written to files, and what any source of rows offers the engine.
package format

import (
	"context"
	"io"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Dataset is rows that can be read, more than once and in parallel: a file, a folder, a table or a query.
// It holds nothing open between scans.
type Dataset interface {
	Schema() vec.Schema
	// EstimateRows guides the choice of a join's build side, and progress. It is -1 when unknown.
	EstimateRows() int64
	Scan(ctx context.Context, request Request) (Scan, error)
}

// Request says what a scan must deliver.
type Request struct {
	// Columns are the positions in the schema to deliver, in this order. With none, batches still count their rows.
	Columns []int
	// Filters are conditions over the whole schema's positions. A scan may skip any row for which one is not true,
	// and may ignore them: the engine applies them again.
	Filters []*expr.Expr
	// BatchRows is the most rows in a batch.
	BatchRows int
	// Workers is how many splits may run at once.
	Workers int
	Budget  *vec.Budget
	// Skipped, if set, is told of rows that Filters made the scan leave out. It is safe for concurrent use.
	Skipped func(rows int64)
	// BadRow, if set, takes each row that cannot be read, and the scan goes on. It is safe for concurrent use.
	BadRow func(BadRow) error
}

// BadRow is a row that could not be read.
type BadRow struct {
	File   string
	Line   int64
	Raw    string
	Reason string
}

// Scan hands out the pieces of a dataset in order.
type Scan interface {
	// Next returns the next split, or io.EOF. Calls come one at a time, so heavy work belongs in the split.
	Next() (Split, error)
	// Close is called once no split is running. Some that were handed out may never have run.
	Close() error
}

// Split reads one piece of a dataset, side by side with others. It returns emit's error as it is. The batches are
// the receiver's to keep.
type Split func(ctx context.Context, emit func(vec.Batch) error) error

// Each reads a dataset in order on the calling goroutine. Unset BatchRows and Workers get their defaults.
func Each(ctx context.Context, dataset Dataset, request Request, emit func(vec.Batch) error) (err error) {
	request.Workers = 1
	if request.BatchRows == 0 {
		request.BatchRows = vec.DefaultBatchRows
	}
	scan, err := dataset.Scan(ctx, request)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := scan.Close(); err == nil {
			err = closeErr
		}
	}()
	for {
		split, err := scan.Next()
		if err == io.EOF { //nolint:errorlint // only the bare value is the end; a wrapped one is a cut file
			return nil
		}
		if err == nil {
			err = split(ctx, emit)
		}
		if err != nil {
			return err
		}
	}
}

// AllColumns returns every position of a schema, for Request.Columns.
func AllColumns(schema vec.Schema) []int {
	positions := make([]int, len(schema))
	for i := range positions {
		positions[i] = i
	}
	return positions
}
