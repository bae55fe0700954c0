package merge

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// fileRows is the rows of some of a side's files, in the job's columns and then the file's number.
type fileRows struct {
	*side
	numbers []int
	// enough, if set, says that no more of a file is needed.
	enough func(number int) bool
}

func (s *side) rows(numbers []int) *fileRows { return &fileRows{side: s, numbers: numbers} }

func (s *side) scan(numbers []int, filters []*expr.Expr) *plan.Op {
	return s.rows(numbers).scan(filters)
}

func (f *fileRows) scan(filters []*expr.Expr) *plan.Op {
	op := plan.NewScan(f.w.job.Place.Name, f)
	op.Spec.(*plan.Scan).Filters = filters
	return op
}

func (f *fileRows) Schema() vec.Schema {
	return append(slices.Clip(f.w.job.Definition.Schema), vec.Field{Type: vec.Int32.Type()})
}

func (f *fileRows) EstimateRows() (rows int64) {
	for _, i := range f.numbers {
		if f.files[i].Rows < 0 {
			return -1
		}
		rows += f.files[i].Rows
	}
	return rows
}

func (f *fileRows) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return &filesScan{ctx: ctx, rows: f, request: request}, nil
}

// reading is one file being read.
type reading struct {
	number  int
	dataset format.Dataset
	request format.Request
	// columns make the requested ones from those that are read.
	columns []*expr.Expr
	scan    format.Scan
	// users counts the splits that have not ended, and the scan while it has more.
	users atomic.Int64
}

func (f *fileRows) open(ctx context.Context, number int, request format.Request) (*reading, error) {
	dataset, err := f.read(ctx, f.files[number])
	if err != nil {
		return nil, err
	}
	wanted, has := f.w.job.Definition.Schema, dataset.Schema()
	r := &reading{number: number, dataset: dataset, request: request}
	r.request.Columns, r.request.Filters = []int{}, nil
	for _, column := range request.Columns {
		e := expr.Lit(vec.Int32.Type(), f.first+number)
		if spec := f.w.job.Rules; spec != nil && column == spec.Deleted && has.Index(wanted[column].Name) < 0 {
			e = expr.Lit(vec.Bool.Type(), false)
		} else if column < len(wanted) {
			if e, err = r.column(f.w.job.Env, wanted[column]); err != nil {
				return nil, err
			}
		}
		r.columns = append(r.columns, e)
	}
	inFile := func(column int) int { return has.Index(wanted[column].Name) }
	differs := func(column int) bool {
		return inFile(column) < 0 || !has[inFile(column)].Type.Equal(wanted[column].Type)
	}
	for _, filter := range request.Filters {
		if !slices.ContainsFunc(filter.Columns(), differs) {
			r.request.Filters = append(r.request.Filters, filter.Remap(inFile))
		}
	}
	return r, nil
}

func (r *reading) column(env *expr.Env, field vec.Field) (*expr.Expr, error) {
	has := r.dataset.Schema()
	at := has.Index(field.Name)
	if at < 0 || field.Type.Kind == vec.Void {
		return expr.Lit(field.Type, nil), nil
	}
	r.request.Columns = append(r.request.Columns, at)
	return env.Cast(expr.Ref(has.Pick(r.request.Columns), len(r.request.Columns)-1), field.Type)
}

var errEnough = errors.New("no more of the file is needed")

// run hands on what read gives, in the requested columns.
func (f *fileRows) run(ctx context.Context, r *reading, read format.Split, emit func(vec.Batch) error) error {
	if f.hasEnough(r.number) {
		return nil
	}
	err := read(ctx, func(batch vec.Batch) (err error) {
		if f.hasEnough(r.number) {
			return errEnough
		}
		out := vec.Batch{Columns: make([]*vec.Column, len(r.columns)), Rows: batch.Rows}
		for i, e := range r.columns {
			if out.Columns[i], err = expr.Eval(ctx, e, batch); err != nil {
				return err
			}
		}
		return emit(out)
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (f *fileRows) hasEnough(number int) bool { return f.enough != nil && f.enough(number) }

// filesScan opens files as their turn comes, and closes each once its splits have run.
type filesScan struct {
	ctx     context.Context
	rows    *fileRows
	request format.Request
	next    int
	current *reading
	opened  []*reading
}

func (s *filesScan) Next() (format.Split, error) {
	for {
		if r := s.current; r != nil {
			split, err := r.scan.Next()
			if err == nil {
				r.users.Add(1)
				return func(ctx context.Context, emit func(vec.Batch) error) error {
					return r.leave(s.rows.run(ctx, r, split, emit))
				}, nil
			}
			if s.current = nil; err == io.EOF { //nolint:errorlint // only the bare value is the end; a wrapped one is a cut file
				err = nil
			}
			if err = r.leave(err); err != nil {
				return nil, err
			}
		}
		if s.next == len(s.rows.numbers) {
			return nil, io.EOF
		}
		number := s.rows.numbers[s.next]
		if s.next++; s.rows.isSmall(number) {
			return s.whole(number), nil
		}
		if err := s.start(number); err != nil {
			return nil, err
		}
	}
}

// whole reads a file as one split, so that small files are opened side by side.
func (s *filesScan) whole(number int) format.Split {
	return func(ctx context.Context, emit func(vec.Batch) error) error {
		r, err := s.rows.open(ctx, number, s.request)
		if err != nil {
			return err
		}
		return s.rows.run(ctx, r, func(ctx context.Context, emit func(vec.Batch) error) error {
			return format.Each(ctx, r.dataset, r.request, emit)
		}, emit)
	}
}

func (s *filesScan) start(number int) error {
	r, err := s.rows.open(s.ctx, number, s.request)
	if err != nil {
		return err
	}
	if r.scan, err = r.dataset.Scan(s.ctx, r.request); err != nil {
		return err
	}
	r.users.Store(1)
	s.opened = slices.DeleteFunc(s.opened, func(r *reading) bool { return r.users.Load() == 0 })
	s.current, s.opened = r, append(s.opened, r)
	return nil
}

func (r *reading) leave(err error) error {
	if r.users.Add(-1) == 0 {
		if closeErr := r.scan.Close(); err == nil {
			return closeErr
		}
	}
	return err
}

func (s *filesScan) Close() (err error) {
	for _, r := range s.opened {
		if r.users.Load() > 0 {
			err = errors.Join(err, r.scan.Close())
		}
	}
	return err
}
