package datafile

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/builtin/internal/prune"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Reader reads a snapshot's files. Each hook may be nil, and is called side by side for several files.
type Reader struct {
	Layout
	// Deletes says which of a file's rows are gone. It needs a format that has Project.
	Deletes func(ctx context.Context, file table.File) (Deletes, error)
	// Constants gives, by position, more columns that have one value in a file, besides those of its Partition.
	Constants func(file table.File) map[int]any
	// Open replaces the opening of a file. The dataset has the projection's schema.
	Open func(ctx context.Context, file table.File, projection format.Projection) (format.Dataset, error)
}

// Deletes are the rows to leave out of a file.
type Deletes struct {
	// Positions count from 0, in ascending order.
	Positions []int64
	// Keep, if set, returns the rows to keep of a batch, in order. The batch has the schema's columns at Columns.
	Keep    func(batch vec.Batch) ([]int32, error)
	Columns []int
}

// Read serves table.Snapshot's Read. It opens nothing.
func (r *Reader) Read(files []table.File) format.Dataset { return &dataset{r, files} }

type dataset struct {
	*Reader
	files []table.File
}

func (d *dataset) Schema() vec.Schema { return d.Definition.Schema }

func (d *dataset) EstimateRows() (rows int64) {
	const usualRowBytes = 64
	for _, file := range d.files {
		if rows += max(file.Rows, 0); file.Rows < 0 {
			rows += file.Size / usualRowBytes
		}
	}
	return rows
}

func (d *dataset) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	if request.BatchRows <= 0 {
		request.BatchRows = vec.DefaultBatchRows
	}
	s := &scan{reader: d.Reader, request: request, left: d.files, users: map[*fileScan]int{}}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s, nil
}

// constants returns, by position, the columns that have one value in a file.
func (r *Reader) constants(file table.File) map[int]*vec.Column {
	constants, schema := map[int]*vec.Column{}, r.Definition.Schema
	for i, value := range file.Partition {
		position := r.position(r.Definition.PartitionBy[i])
		constants[position] = vec.Of(schema[position].Type, value)
	}
	if r.Constants != nil {
		for position, value := range r.Constants(file) {
			constants[position] = vec.Of(schema[position].Type, value)
		}
	}
	return constants
}

// mayMatch returns false only if no row of a file passes the filters.
func (r *Reader) mayMatch(ctx context.Context, file table.File, constants map[int]*vec.Column, filters []*expr.Expr) bool {
	for _, filter := range filters {
		if slices.ContainsFunc(filter.Columns(), func(i int) bool { return constants[i] == nil }) {
			continue
		}
		own := filter.Substitute(func(column *expr.Expr) *expr.Expr { return expr.LitOf(constants[column.Index]) })
		if own.IsConstant() {
			if truth, err := expr.Fold(ctx, own); err == nil && truth.Value(0) != true {
				return false
			}
		}
	}
	return prune.MayMatch(ctx, filters, file.Rows, func(position int) prune.Stats {
		if value := constants[position]; value != nil && (file.Rows >= 0 || !value.IsNull(0)) {
			return prune.Exactly(value, file.Rows)
		} else if value != nil || file.Stats == nil {
			return prune.Stats{}
		}
		s := file.Stats(r.Definition.Schema[position].Name)
		return prune.Stats{Min: s.Min, Max: s.Max, Nulls: s.Nulls, NullsKnown: s.NullsKnown, NoNaN: s.NoNaN}
	})
}

// fileScan delivers a request's columns from one file.
type fileScan struct {
	format.Scan
	// columns give the requested columns from those that the file's scan delivers.
	columns []*expr.Expr
	deletes Deletes
	// keys and rowNumber are the places, among those delivered, of what deletes need.
	keys      []*expr.Expr
	rowNumber int
}

func (r *Reader) open(ctx context.Context, file table.File, constants map[int]*vec.Column, request format.Request) (_ *fileScan, err error) {
	s, schema := &fileScan{}, r.Definition.Schema
	if r.Deletes != nil {
		if s.deletes, err = r.Deletes(ctx, file); err != nil {
			return nil, err
		}
	}
	stored := slices.DeleteFunc(format.AllColumns(schema), func(i int) bool { return constants[i] != nil })
	projection := format.Projection{Schema: schema.Pick(stored), Mappings: r.mappings(stored)}
	inFile := func(position int) *expr.Expr {
		if i, found := slices.BinarySearch(stored, position); found {
			return expr.Ref(projection.Schema, i)
		}
		return expr.LitOf(constants[position])
	}
	own := request
	own.Columns, own.Filters = nil, nil
	for _, filter := range request.Filters {
		if filter = filter.Substitute(func(column *expr.Expr) *expr.Expr { return inFile(column.Index) }); !filter.IsConstant() {
			own.Filters = append(own.Filters, filter)
		}
	}
	deliver := func(index int) int {
		if !slices.Contains(own.Columns, index) {
			own.Columns = append(own.Columns, index)
		}
		return slices.Index(own.Columns, index)
	}
	for _, position := range request.Columns {
		s.columns = append(s.columns, inFile(position).Remap(deliver))
	}
	for _, position := range s.deletes.Columns {
		s.keys = append(s.keys, inFile(position).Remap(deliver))
	}
	if len(s.deletes.Positions) > 0 {
		projection.RowNumber, s.rowNumber = "row number", deliver(len(stored))
	}
	rows, err := r.project(ctx, file, projection)
	if err == nil {
		s.Scan, err = rows.Scan(ctx, own)
	}
	return s, err
}

func (r *Reader) project(ctx context.Context, file table.File, projection format.Projection) (format.Dataset, error) {
	if r.Open != nil {
		return r.Open(ctx, file, projection)
	}
	located, err := Locate(ctx, r.Place, file.Path)
	if err != nil {
		return nil, err
	}
	return Project(ctx, r.Format, located, projection, format.ReadOptions{Settings: r.Place.Settings, CSV: r.Definition.CSV})
}

// finish turns a batch of the file's into one of the request's.
func (s *fileScan) finish(ctx context.Context, batch vec.Batch) (vec.Batch, error) {
	if len(s.deletes.Positions) > 0 && batch.Rows > 0 {
		if rows, some := survivors(vec.Values[int64](batch.Columns[s.rowNumber]), s.deletes.Positions); some {
			batch = batch.View(rows)
		}
	}
	if s.deletes.Keep != nil && batch.Rows > 0 {
		keys, err := evaluate(ctx, s.keys, batch)
		if err != nil {
			return batch, err
		}
		rows, err := s.deletes.Keep(keys)
		if err != nil {
			return batch, fmt.Errorf("applying deletes: %w", err)
		}
		batch = batch.View(rows)
	}
	if batch.Rows == 0 {
		return vec.Batch{}, nil
	}
	return evaluate(ctx, s.columns, batch)
}

func evaluate(ctx context.Context, columns []*expr.Expr, batch vec.Batch) (out vec.Batch, err error) {
	out = vec.Batch{Columns: make([]*vec.Column, len(columns)), Rows: batch.Rows}
	for i := 0; i < len(columns) && err == nil; i++ {
		out.Columns[i], err = expr.Eval(ctx, columns[i], batch)
	}
	return out, err
}

// survivors returns the rows whose ascending numbers are not deleted, unless none is.
func survivors(numbers, deleted []int64) (rows []int32, some bool) {
	at, _ := slices.BinarySearch(deleted, numbers[0])
	if at == len(deleted) || deleted[at] > numbers[len(numbers)-1] {
		return nil, false
	}
	rows = make([]int32, 0, len(numbers))
	for row, number := range numbers {
		for at < len(deleted) && deleted[at] < number {
			at++
		}
		if at == len(deleted) || deleted[at] != number {
			rows = append(rows, int32(row))
		}
	}
	return rows, true
}
