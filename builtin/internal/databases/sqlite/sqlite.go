// Package sqlite reads and writes SQLite files. docs/databases.md gives the mapping of types.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/weft/weft/builtin/internal/databases/sqldb"
	"github.com/weft/weft/host/database"
)

// Driver opens sqlite:PATH.
func Driver() database.Driver { return database.Driver{Schemes: []string{"sqlite"}, Open: open} }

type file struct {
	dialect
	// written is the path as the user gave it.
	path, written string
	// readers can neither make the file nor change it.
	readers, writers *sql.DB
	snapshots        atomic.Int32
}

func open(config database.Config) (database.Database, error) {
	written := strings.TrimPrefix(strings.TrimPrefix(config.URL, "sqlite:"), "//")
	if written == "" || written == ":memory:" || strings.ContainsAny(written, "?\x00") {
		return nil, errors.New("write sqlite:PATH, with the path of a file and no options")
	}
	f := &file{path: written, written: written}
	if !filepath.IsAbs(written) {
		f.path = filepath.Join(config.Root, written)
	}
	// Without _dqs=0, a quoted name that is no column's would be taken for a string.
	address := "file:" + (&url.URL{Path: filepath.ToSlash(f.path)}).EscapedPath() + "?_pragma=busy_timeout(10000)&_dqs=0"
	var err error
	if f.readers, err = sql.Open("sqlite", address+"&mode=rw&_pragma=query_only(1)"); err == nil {
		f.writers, err = sql.Open("sqlite", address+"&_txlock=immediate")
	}
	return f, err
}

func (f *file) Close() error { return errors.Join(f.readers.Close(), f.writers.Close()) }

func (*file) Passing(err error) bool {
	fault, ok := errors.AsType[*sqlite.Error](err)
	return ok && (fault.Code()&0xff == codes.SQLITE_BUSY || fault.Code()&0xff == codes.SQLITE_PROTOCOL)
}

func (*file) Horizon(context.Context, database.Column) (database.Horizon, error) {
	return database.Horizon{OneWriter: true}, nil
}

type missingFileError string

func (e missingFileError) Error() string {
	return fmt.Sprintf("the SQLite file %s does not exist", string(e))
}

func (missingFileError) Is(target error) bool { return target == database.ErrNoTable }

func (f *file) checkExists() error {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return missingFileError(f.written)
	} else if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a SQLite file", f.written)
	}
	return err
}

// Snapshot has several readers only if nothing was committed while their transactions began.
func (f *file) Snapshot(ctx context.Context, readers int) (database.Snapshot, error) {
	if err := f.checkExists(); err != nil {
		return nil, err
	}
	watcher, err := f.readers.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer watcher.Close()
	var before, after int64
	if err := watcher.QueryRowContext(ctx, "PRAGMA data_version").Scan(&before); err != nil {
		return nil, err
	}
	first, err := f.beginReading(ctx)
	if err != nil {
		return nil, err
	}
	all := []*sql.Tx{first}
	for len(all) < readers && err == nil {
		var next *sql.Tx
		if next, err = f.beginReading(ctx); err == nil {
			all = append(all, next)
		}
	}
	if len(all) > 1 && (err != nil || watcher.QueryRowContext(ctx, "PRAGMA data_version").Scan(&after) != nil || after != before) {
		_ = sqldb.Rollback(all[1:]...) // they only read
		all = all[:1]
	}
	f.snapshots.Add(1)
	return &snapshot{sqldb.NewSnapshot(all, decode), f}, nil
}

// beginReading starts a transaction, and reads so that it takes its snapshot now.
func (f *file) beginReading(ctx context.Context) (*sql.Tx, error) {
	tx, err := f.readers.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema").Scan(new(int64)); err != nil {
		return nil, errors.Join(err, sqldb.Rollback(tx))
	}
	return tx, nil
}

type snapshot struct {
	*sqldb.Snapshot
	file *file
}

func (s *snapshot) Close() error {
	defer s.file.snapshots.Add(-1)
	return s.Snapshot.Close()
}
