// Package catalog keeps a workspace's index of tables, its runs and its column statistics, in SQLite or PostgreSQL.
// The same SQL serves both. What is searched has a column of its own, and the rest of an entry is one JSON document.
package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Folder, within a workspace, holds the embedded catalog.
const Folder = ".weft"

// patience is how long one use of the catalog may take, waiting for other processes included.
const patience = 30 * time.Second

// Catalog is safe for concurrent use, also by several processes.
type Catalog struct {
	root, url string
	mutex     sync.Mutex
	db        *sql.DB
	warming   sync.WaitGroup
}

// Open returns the catalog at a PostgreSQL URL or, for "", the one embedded in the workspace at root. Nothing is touched
// until it is used, and reading creates no file.
func Open(root, url string) *Catalog { return &Catalog{root: root, url: url} }

// Warm connects in the background to an embedded catalog that exists, so that its first use need not wait.
func (c *Catalog) Warm(ctx context.Context) {
	if c.url == "" {
		// That first use meets any failure again, and reports it.
		c.warming.Go(func() { _ = c.use(ctx, false, func(context.Context, *sql.DB) error { return nil }) })
	}
}

// Close gives up the connections. The catalog connects again if it is used again.
func (c *Catalog) Close() {
	c.warming.Wait()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.disconnect()
}

func (c *Catalog) disconnect() {
	if c.db != nil {
		_ = c.db.Close() // every transaction has ended
		c.db = nil
	}
}

func (c *Catalog) file() string { return filepath.Join(c.root, Folder, "catalog.db") }

// connect returns the database with its schema up to date, or nil if there is no file and none is to be created.
func (c *Catalog) connect(ctx context.Context, create bool) (db *sql.DB, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.url == "" {
		if _, err := os.Stat(c.file()); errors.Is(err, fs.ErrNotExist) {
			if c.disconnect(); !create {
				return nil, nil
			}
		}
	}
	if c.db != nil {
		return c.db, nil
	}
	lock := ""
	if c.url == "" {
		db, err = openSQLite(ctx, c.file())
	} else {
		db, err = openPostgres(c.url)
		lock = postgresLock
	}
	if err != nil {
		return nil, err
	}
	db.SetConnMaxIdleTime(5 * time.Second)
	if err := migrate(ctx, db, lock, migrations()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	c.db = db
	return db, nil
}

// use runs work on the database, unless there is none and none is to be created.
func (c *Catalog) use(ctx context.Context, create bool, work func(context.Context, *sql.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	db, err := c.connect(ctx, create)
	if db != nil {
		err = work(ctx, db)
	}
	switch {
	case err == nil:
		return nil
	case c.url != "":
		return fmt.Errorf("the PostgreSQL catalog: %w", err)
	case isDamaged(err):
		return fmt.Errorf("the catalog %s is damaged (delete it, and run weft table rebuild): %w", c.file(), err)
	}
	return fmt.Errorf("the catalog %s: %w", c.file(), err)
}

// statement is SQL with the values of its $1, $2 and so on.
type statement struct {
	text   string
	values []any
}

func query(text string, values ...any) statement { return statement{text, values} }

// write runs statements in one transaction.
func (c *Catalog) write(ctx context.Context, statements ...statement) error {
	return c.use(ctx, true, func(ctx context.Context, db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			for _, s := range statements {
				if _, err := tx.ExecContext(ctx, s.text, s.values...); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// changes runs a statement, and reports whether it touched a row.
func (c *Catalog) changes(ctx context.Context, s statement) (changed bool, err error) {
	err = c.use(ctx, true, func(ctx context.Context, db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			result, err := tx.ExecContext(ctx, s.text, s.values...)
			if err != nil {
				return err
			}
			rows, err := result.RowsAffected()
			changed = rows > 0
			return err
		})
	})
	return changed && err == nil, err
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error says more
		return err
	}
	return tx.Commit()
}

// documents returns the JSON documents in a query's one column.
func documents[T any](ctx context.Context, c *Catalog, s statement) (found []T, err error) {
	err = c.use(ctx, false, func(ctx context.Context, db *sql.DB) error {
		rows, err := db.QueryContext(ctx, s.text, s.values...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var text []byte
			var item T
			if err := rows.Scan(&text); err != nil {
				return err
			}
			if err := json.Unmarshal(text, &item); err != nil {
				return fmt.Errorf("an entry is damaged: %w", err)
			}
			found = append(found, item)
		}
		return rows.Err()
	})
	return found, err
}
