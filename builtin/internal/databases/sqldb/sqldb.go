// Package sqldb holds what the dialects that use database/sql have in common.
package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// maxBatchBytes ends a batch of long values early.
const maxBatchBytes = 8 << 20

// Querier is a pool, a connection or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Decode appends a driver's value, which is not nil, to the builder of a column. It must not keep a []byte.
type Decode func(b *vec.Builder, column *database.Column, value any) error

// cell takes a driver's values as they are, without the copies and conversions of database/sql.
type cell struct {
	column  *database.Column
	builder *vec.Builder
	decode  Decode
	bytes   *int
	err     error
}

func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		c.builder.AppendNull()
		return nil
	case string:
		*c.bytes += len(v)
	case []byte:
		*c.bytes += len(v)
	}
	c.err = c.decode(c.builder, c.column, value)
	return c.err
}

// Read is database.Reader's.
func Read(ctx context.Context, from Querier, query database.Query, decode Decode, emit func(vec.Batch) error) error {
	cells, targets := make([]cell, len(query.Columns)), make([]any, len(query.Columns))
	count, bytes, most := 0, 0, cmp.Or(query.BatchRows, vec.DefaultBatchRows)
	for i := range cells {
		cells[i] = cell{column: &query.Columns[i], builder: vec.NewBuilder(query.Columns[i].Type), decode: decode, bytes: &bytes}
		targets[i] = &cells[i]
	}
	flush := func() error {
		batch := vec.Batch{Rows: count}
		for _, c := range cells {
			batch.Columns = append(batch.Columns, c.builder.Finish())
		}
		count, bytes = 0, 0
		return emit(batch)
	}
	err := Each(ctx, from, query.SQL, nil, targets, func() error {
		if count++; count < most && bytes < maxBatchBytes {
			return nil
		}
		return flush()
	})
	for _, c := range cells {
		if c.err != nil {
			return fmt.Errorf("the column %q: %w", c.column.Name, c.err)
		}
	}
	if err != nil || count == 0 {
		return err
	}
	return flush()
}

// Each scans every row of a query into the targets, and then calls visit.
func Each(ctx context.Context, from Querier, query string, args, targets []any, visit func() error) error {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Snapshot is a database.Snapshot of transactions that all see the same moment.
type Snapshot struct {
	idle   chan *sql.Tx
	all    []*sql.Tx
	decode Decode
}

// NewSnapshot takes over one or more transactions.
func NewSnapshot(transactions []*sql.Tx, decode Decode) *Snapshot {
	s := &Snapshot{make(chan *sql.Tx, len(transactions)), transactions, decode}
	for _, tx := range transactions {
		s.idle <- tx
	}
	return s
}

// Readers returns the number of transactions.
func (s *Snapshot) Readers() int { return len(s.all) }

// Read runs a query in a transaction that is idle.
func (s *Snapshot) Read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	select {
	case tx := <-s.idle:
		defer func() { s.idle <- tx }()
		return Read(ctx, tx, query, s.decode, emit)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close ends the transactions.
func (s *Snapshot) Close() error { return Rollback(s.all...) }

// Rollback ends those of the transactions that are still open.
func Rollback(transactions ...*sql.Tx) (err error) {
	for _, tx := range transactions {
		if failure := tx.Rollback(); !errors.Is(failure, sql.ErrTxDone) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// Tx is all of database.Tx but Load.
type Tx struct {
	SQL    *sql.Tx
	Decode Decode
}

// Read runs a query.
func (t Tx) Read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	return Read(ctx, t.SQL, query, t.Decode, emit)
}

// Exec runs a statement.
func (t Tx) Exec(ctx context.Context, statement string) (int64, error) {
	result, err := t.SQL.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Commit ends the transaction.
func (t Tx) Commit(context.Context) error { return t.SQL.Commit() }

// Rollback undoes the transaction.
func (t Tx) Rollback() { _ = t.SQL.Rollback() } // if it fails, the connection is dropped, with the same effect
