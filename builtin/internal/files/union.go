package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// union is the rows of several files in turn, under one schema.
type union struct {
	schema vec.Schema
	parts  []*part
}

func (u *union) Schema() vec.Schema { return u.schema }

func (u *union) EstimateRows() int64 {
	var total int64
	for _, p := range u.parts {
		rows := p.dataset.EstimateRows()
		if rows < 0 {
			return -1
		}
		total += rows
	}
	return total
}

func (u *union) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return &unionScan{ctx: ctx, request: request, schema: u.schema, left: u.parts, users: map[*partScan]int{}}, nil
}

// unionScan opens each file when its turn comes, and closes it after its last split.
type unionScan struct {
	ctx     context.Context
	request format.Request
	schema  vec.Schema
	left    []*part
	current *partScan

	mu    sync.Mutex
	users map[*partScan]int
}

type partScan struct {
	format.Scan
	name string
	// columns give the requested columns from those that the file's scan delivers.
	columns []*expr.Expr
}

func (s *unionScan) Next() (format.Split, error) {
	for {
		for s.current == nil {
			if len(s.left) == 0 {
				return nil, io.EOF
			}
			if err := s.open(s.left[0]); err != nil {
				return nil, err
			}
			s.left = s.left[1:]
		}
		p := s.current
		split, err := p.Next()
		if err == nil {
			return s.converted(p, split), nil
		}
		if err != io.EOF { //nolint:errorlint // only the bare value is the end; a wrapped one is a cut file
			return nil, err
		}
		s.current = nil
		if err := s.release(p); err != nil {
			return nil, err
		}
	}
}

// open makes a part the current one, unless its constants fail a filter.
func (s *unionScan) open(p *part) error {
	request, columns, mayMatch := p.request(s.ctx, s.request)
	if !mayMatch {
		return nil
	}
	scan := &partScan{name: p.name, columns: columns}
	var err error
	if scan.Scan, err = p.dataset.Scan(s.ctx, request); err != nil {
		return err
	}
	s.hold(scan)
	s.current = scan
	return nil
}

// filters returns those that the part's own scan can use, or false if its constants fail one.
func (p *part) filters(ctx context.Context, filters []*expr.Expr) (usable []*expr.Expr, mayMatch bool) {
	for _, filter := range filters {
		own := filter.Substitute(func(column *expr.Expr) *expr.Expr { return p.columns[column.Index] })
		if own.IsConstant() {
			if truth, err := expr.Fold(ctx, own); err == nil && truth.Value(0) != true {
				return nil, false
			}
		} else if !slices.ContainsFunc(filter.Columns(), func(i int) bool { return p.columns[i].Op == expr.Call }) {
			usable = append(usable, own)
		}
	}
	return usable, true
}

// request returns what to ask of the part's dataset, and how the columns that it delivers give the whole's.
func (p *part) request(ctx context.Context, whole format.Request) (own format.Request, columns []*expr.Expr, mayMatch bool) {
	own = whole
	own.Columns = nil
	if own.Filters, mayMatch = p.filters(ctx, whole.Filters); !mayMatch {
		return own, nil, false
	}
	for _, position := range whole.Columns {
		columns = append(columns, p.columns[position].Remap(func(index int) int {
			own.Columns = append(own.Columns, index)
			return len(own.Columns) - 1
		}))
	}
	return own, columns, true
}

func (s *unionScan) converted(p *partScan, split format.Split) format.Split {
	s.hold(p)
	return func(ctx context.Context, emit func(vec.Batch) error) error {
		err := split(ctx, func(batch vec.Batch) (err error) {
			out := vec.Batch{Columns: make([]*vec.Column, len(p.columns)), Rows: batch.Rows}
			for i, column := range p.columns {
				if out.Columns[i], err = expr.Eval(ctx, column, batch); err != nil {
					return fmt.Errorf("%s: column %q: %w", p.name, s.schema[s.request.Columns[i]].Name, err)
				}
			}
			return emit(out)
		})
		if closeErr := s.release(p); err == nil {
			return closeErr
		}
		return err
	}
}

func (s *unionScan) hold(p *partScan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users[p]++
}

func (s *unionScan) release(p *partScan) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users[p]--; s.users[p] > 0 {
		return nil
	}
	delete(s.users, p)
	return p.Close()
}

func (s *unionScan) Close() (err error) {
	for p := range s.users {
		err = errors.Join(err, p.Close())
	}
	clear(s.users)
	return err
}
