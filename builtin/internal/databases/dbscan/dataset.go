// Package dbscan reads a database's table or query as a dataset, whatever the dialect.
package dbscan

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Dataset is the rows of a table or a query.
type Dataset struct {
	Database database.Database
	// Label starts each error.
	Label string
	// From is what follows FROM.
	From    string
	Columns []database.Column
	// Rows is an estimate, or -1.
	Rows int64
	// Split, if set, cuts the read into parts.
	Split *Split
	// Warn is as in database.Query, and safe for concurrent use.
	Warn func(message string)
	// share, if set, is the only part of the split to read.
	share *share
}

// Subquery spells a SELECT for Dataset.From. The line break ends any comment.
func Subquery(query string) string { return "(" + query + "\n) AS weft_rows" }

// Schema returns the columns.
func (d *Dataset) Schema() vec.Schema { return database.SchemaOf(d.Columns) }

// EstimateRows returns the database's estimate.
func (d *Dataset) EstimateRows() int64 { return d.Rows }

// Scan starts reading. Each batch is a split of its own, so that all workers share the rows of one connection.
func (d *Dataset) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	ctx, cancel := context.WithCancel(ctx)
	s := &scan{Dataset: d, request: request, cancel: cancel, batches: make(chan vec.Batch, 2)}
	s.conditions = pushDown(d.Database, d.Columns, request.Filters)
	go func() {
		defer close(s.batches)
		if err := database.Retry(ctx, d.Database.Passing, func() error { return s.attempt(ctx) }); err != nil {
			s.err = fmt.Errorf("reading %s: %w", d.Label, err)
		}
	}()
	return s, nil
}

type scan struct {
	*Dataset
	request    format.Request
	conditions []string
	// parts outlive an attempt, since the next must cut the rows in the same way.
	parts   []*part
	cancel  context.CancelFunc
	batches chan vec.Batch
	// err is set before batches is closed.
	err error
}

func (s *scan) Next() (format.Split, error) {
	batch, ok := <-s.batches
	switch {
	case ok:
		return func(_ context.Context, emit func(vec.Batch) error) error { return emit(batch) }, nil
	case s.err != nil:
		return nil, s.err
	}
	return nil, io.EOF
}

func (s *scan) Close() error {
	s.cancel()
	for range s.batches { //nolint:revive // waits until the snapshot is given up
	}
	return nil
}

// attempt reads every part from one snapshot.
func (s *scan) attempt(ctx context.Context) error {
	snapshot, err := s.snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if s.parts == nil {
		if err := s.cut(ctx, snapshot); err != nil {
			return err
		}
	}
	waiting := make(chan *part, len(s.parts))
	for _, p := range s.parts {
		waiting <- p
	}
	close(waiting)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	for range snapshot.Readers() {
		running.Go(func() {
			for p := range waiting {
				if err := s.read(ctx, snapshot, p); err != nil {
					stop(err)
					return
				}
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

func (s *scan) snapshot(ctx context.Context) (database.Snapshot, error) {
	readers := 1
	if s.share != nil {
		return s.Database.(Sharer).JoinSnapshot(ctx, s.share.Snapshot)
	} else if s.Split != nil {
		readers = min(s.Split.Parts, max(s.request.Workers, leastReaders))
	}
	return s.Database.Snapshot(ctx, readers)
}

// cut makes the parts. A single reader gets one, since parts in turn would only repeat the database's work.
func (s *scan) cut(ctx context.Context, snapshot database.Snapshot) error {
	var conditions []string
	if s.share != nil {
		conditions = []string{s.share.Condition}
	} else if snapshot.Readers() > 1 {
		var err error
		if conditions, err = s.Split.conditions(ctx, s, snapshot); err != nil {
			return err
		}
	}
	for _, condition := range conditions {
		s.parts = append(s.parts, &part{query: s.query(append(slices.Clone(s.conditions), condition))})
	}
	if s.parts == nil {
		s.parts = []*part{{query: s.query(s.conditions)}}
	}
	return nil
}

func (s *scan) query(conditions []string) database.Query {
	query := database.Query{BatchRows: s.request.BatchRows, Warn: s.Warn}
	for _, position := range s.request.Columns {
		query.Columns = append(query.Columns, s.Columns[position])
	}
	if query.Columns == nil {
		query.Columns = []database.Column{{Field: vec.Field{Name: "one", Type: vec.Int32.Type()}, Select: "1"}}
	}
	query.SQL = "SELECT " + database.SelectList(s.Database, query.Columns) + s.fromWhere(conditions)
	return query
}

func (s *scan) fromWhere(conditions []string) string {
	if len(conditions) == 0 {
		return " FROM " + s.From
	}
	return " FROM " + s.From + " WHERE " + strings.Join(conditions, " AND ")
}
