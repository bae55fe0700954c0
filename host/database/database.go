// Package database says what weft needs of a database, to read it, write it and list its tables.
//
// SQL passes as text, with names spelled by Quote and values by Literal, since bulk protocols bind no parameters.
package database

import (
	"context"
	"errors"

	"github.com/weft/weft/host/vec"
)

// Driver is a kind of database.
type Driver struct {
	// Schemes are those of its URLs, in lower case and without the colon.
	Schemes []string
	// Open checks a URL, and connects to nothing. Its error does not quote the URL.
	Open func(config Config) (Database, error)
}

// Config says which database to open.
type Config struct {
	URL string
	// Root is the folder at which relative paths start.
	Root string
}

// ErrNoTable is in the error of Describe for a table, or a whole database file, that is not there.
var ErrNoTable = errors.New("no such table")

// Database is one database. It connects when first used, and is safe for concurrent use.
type Database interface {
	Dialect
	// Tables lists the user's tables and views, in order of name, without their Columns.
	Tables(ctx context.Context) ([]Table, error)
	// Describe returns a table or a view. The name is matched as the database matches a quoted one.
	Describe(ctx context.Context, name Name) (Table, error)
	// DescribeQuery returns the columns that a SELECT gives, and changes nothing.
	DescribeQuery(ctx context.Context, query string) ([]Column, error)
	// Snapshot starts a read-only view of one moment, for up to so many readers at once.
	Snapshot(ctx context.Context, readers int) (Snapshot, error)
	// Horizon says how far a mark on a column may go. It is asked before the snapshot is taken.
	Horizon(ctx context.Context, column Column) (Horizon, error)
	// Begin starts a transaction that may write.
	Begin(ctx context.Context) (Tx, error)
	// Passing reports whether trying again may help: after a lost connection, a deadlock or a restart.
	Passing(err error) bool
	Close() error
}

// Dialect spells SQL, and needs no connection.
type Dialect interface {
	// Name is "postgres", "mysql" or "sqlite", or another driver's first scheme.
	Name() string
	// Quote spells a name so that it is taken as it is.
	Quote(name string) string
	// Fold returns the name that the database stores for one that is written without quotes.
	Fold(name string) string
	// Literal spells the first value of a column, which may be NULL, exactly and as Load would store it.
	Literal(value *vec.Column) (string, error)
	// ColumnType names the type that holds a weft type exactly. A key is a column that will be indexed.
	ColumnType(t vec.Type, key bool) (string, error)
	// DatePart spells the "year", "month" or "day" of a date or timestamp expression, as an integer or NULL.
	DatePart(part, expression string) string
}

// Reader runs queries.
type Reader interface {
	// Read gives a query's rows, in batches that are the receiver's to keep. It returns emit's error as it is.
	Read(ctx context.Context, query Query, emit func(vec.Batch) error) error
}

// Query is a SELECT with the columns that it gives.
type Query struct {
	SQL string
	// Columns come from Describe or DescribeQuery. One with only a Field, of a type that is not nested, also serves.
	Columns []Column
	// BatchRows is the most rows in a batch, or 0 for vec.DefaultBatchRows.
	BatchRows int
	// Warn, if set, is told of values that the connection's options replaced.
	Warn func(message string)
}

// Snapshot reads a database as it was at one moment.
type Snapshot interface {
	Reader
	// Readers is how many calls of Read may run at once: at least 1, and no more than was asked for.
	Readers() int
	Close() error
}

// Horizon is the point from which rows may yet appear, because their transactions are still open.
type Horizon struct {
	// Value is one value of the column's type, or nil if none is known.
	Value *vec.Column
	// Warning, if set, says why a late commit may be missed all the same.
	Warning string
	// OneWriter says that transactions commit in the order in which they wrote, so that none is late.
	OneWriter bool
}

// Tx is a transaction, which one goroutine uses at a time. Some databases commit it at each statement of DDL.
type Tx interface {
	Reader
	// Exec runs one statement, and returns how many rows it changed.
	Exec(ctx context.Context, statement string) (rows int64, err error)
	// Load adds rows to some columns of a table, in bulk, until next returns io.EOF. Each column has the Type of the
	// batches' values, and the Native type that Describe or ColumnType gave. A value that would be changed is an error.
	Load(ctx context.Context, table Name, columns []Column, next func() (vec.Batch, error)) error
	Commit(ctx context.Context) error
	// Rollback does nothing after Commit.
	Rollback()
}
