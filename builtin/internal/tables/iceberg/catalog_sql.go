package iceberg

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the driver "sqlite"

	"github.com/weft/weft/host/table"
)

// The tables that Iceberg's JDBC catalog and pyiceberg's SqlCatalog share.
const (
	createTables = `CREATE TABLE IF NOT EXISTS iceberg_tables (
		catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
		metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
		PRIMARY KEY (catalog_name, table_namespace, table_name))`
	createNamespaces = `CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
		catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
		property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000) NOT NULL,
		PRIMARY KEY (catalog_name, namespace, property_key))`
	whereTable = ` WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3`
)

// sqlCatalog keeps the location of the current metadata in a row of a database.
type sqlCatalog struct {
	*folder
	// Either file or server is set.
	file   string
	server *pgx.ConnConfig
	// key is the catalog's name, the namespace and the table's name.
	key []any
}

func newSQLCatalog(files *folder, address string, id identifier) (catalog, error) {
	c := &sqlCatalog{folder: files, key: []any{cmp.Or(files.place.Setting("iceberg_catalog_name"), "default"), id.namespace, id.name}}
	if file, ok := strings.CutPrefix(address, "sqlite:"); ok {
		if !strings.HasPrefix(file, "/") {
			return nil, errors.New("iceberg_catalog needs an absolute path after sqlite:, as in sqlite:/data/iceberg.db")
		}
		c.file = "/" + strings.TrimLeft(file, "/")
		return c, nil
	}
	var err error
	if c.server, err = pgx.ParseConfig(address); err != nil {
		return nil, errors.New("iceberg_catalog is not a valid PostgreSQL URL") // the cause may quote a password
	}
	c.server.ConnectTimeout = cmp.Or(c.server.ConnectTimeout, 30*time.Second)
	return c, nil
}

// use runs statements over a connection of their own, as a table is never closed.
func (c *sqlCatalog) use(run func(*sql.DB) error) (err error) {
	var db *sql.DB
	if c.server != nil {
		db = stdlib.OpenDB(*c.server)
	} else if db, err = sql.Open("sqlite", "file:"+(&url.URL{Path: c.file}).EscapedPath()+"?_pragma=busy_timeout(30000)"); err != nil {
		return err
	}
	defer db.Close()
	if err = run(db); err != nil && !errors.Is(err, table.ErrNoTable) && !errors.Is(err, table.ErrConflict) {
		return fmt.Errorf("the Iceberg catalog %s: %w", cmp.Or(c.file, "in PostgreSQL"), err)
	}
	return err
}

// pointer returns the URI of the current metadata. It creates nothing.
func (c *sqlCatalog) pointer(ctx context.Context) (uri string, err error) {
	probe := `SELECT count(to_regclass('iceberg_tables'))`
	if c.server == nil {
		if _, err := os.Stat(c.file); errors.Is(err, fs.ErrNotExist) {
			return "", table.ErrNoTable
		}
		probe = `SELECT count(*) FROM sqlite_master WHERE name = 'iceberg_tables'`
	}
	err = c.use(func(db *sql.DB) error {
		var tables int
		err := db.QueryRowContext(ctx, probe).Scan(&tables)
		if err == nil && tables > 0 {
			err = db.QueryRowContext(ctx, `SELECT metadata_location FROM iceberg_tables`+whereTable, c.key...).Scan(&uri)
		}
		if err == nil && tables == 0 || errors.Is(err, sql.ErrNoRows) {
			return table.ErrNoTable
		}
		return err
	})
	return uri, err
}

func (c *sqlCatalog) load(ctx context.Context) (*metadata, error) {
	uri, err := c.pointer(ctx)
	if err != nil {
		return nil, err
	}
	m, err := c.readMetadata(ctx, locationOf(uri))
	if err == nil {
		m.pointer = uri
	}
	return m, err
}

func (c *sqlCatalog) swap(ctx context.Context, base, next *metadata) error {
	number := -1
	if base != nil {
		number, _, _ = numberOf(base.file)
	}
	stale, err := c.writeMetadata(ctx, base, next, fmt.Sprintf("%05d-%s%s", number+1, uuid.NewString(), metadataSuffix))
	if err != nil {
		return err
	}
	err = c.use(func(db *sql.DB) error {
		if base == nil {
			return c.insert(ctx, db, uriOf(next.file))
		}
		return changedRow(db.ExecContext(ctx, `UPDATE iceberg_tables SET metadata_location = $4, previous_metadata_location = $5`+
			whereTable+` AND metadata_location = $5`, append(c.key[:3:3], uriOf(next.file), base.pointer)...))
	})
	if err == nil {
		c.discard(ctx, stale...)
	} else if errors.Is(err, table.ErrConflict) {
		c.discard(ctx, next.file)
	}
	return err
}

func (c *sqlCatalog) insert(ctx context.Context, db *sql.DB, uri string) error {
	// These fail for a user who may not create tables, or who races another. What follows fails if that matters.
	_, _ = db.ExecContext(ctx, createTables)
	_, _ = db.ExecContext(ctx, createNamespaces)
	_, err := db.ExecContext(ctx, `INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)
		VALUES ($1, $2, 'exists', 'true') ON CONFLICT DO NOTHING`, c.key[:2]...)
	if err != nil {
		return err
	}
	return changedRow(db.ExecContext(ctx, `INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location)
		VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, append(c.key[:3:3], uri)...))
}

func changedRow(result sql.Result, err error) error {
	if err != nil {
		return err
	}
	rows, err := result.RowsAffected()
	if err == nil && rows == 0 {
		return table.ErrConflict
	}
	return err
}

func (c *sqlCatalog) drop(ctx context.Context) error {
	return c.use(func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, `DELETE FROM iceberg_tables`+whereTable, c.key...)
		return err
	})
}
