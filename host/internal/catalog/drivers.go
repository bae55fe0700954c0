package catalog

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
)

// SQLite's primary result codes.
const sqliteBusy, sqliteCorrupt, sqliteNotADatabase = 5, 11, 26

// sqliteSettings make writers queue, and commits need no fsync: a power cut may lose the last ones, but damages nothing.
const sqliteSettings = "_txlock=immediate&_pragma=busy_timeout(20000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)" +
	"&_pragma=wal_autocheckpoint(64)"

// postgresLock makes migrations queue. The number is "weft" in ASCII.
const postgresLock = "SELECT pg_advisory_xact_lock(2003134068)"

func openSQLite(ctx context.Context, file string) (*sql.DB, error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"), RawQuery: sqliteSettings}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	// Processes that turn a new file to WAL at the same moment are refused without the busy timeout's wait.
	for err = db.PingContext(ctx); sqliteCode(err) == sqliteBusy; err = db.PingContext(ctx) {
		time.Sleep(5 * time.Millisecond)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

func isDamaged(err error) bool {
	return sqliteCode(err) == sqliteCorrupt || sqliteCode(err) == sqliteNotADatabase
}

func openPostgres(address string) (*sql.DB, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The driver's message quotes the URL, and cannot always tell which part of a bad one is the password.
		return nil, errors.New("its URL has an option that is not valid, or names a file that cannot be read")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(4)
	return db, nil
}
