package mysql

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// statementBytes is the size at which an INSERT is sent.
const statementBytes = 512 << 10

type transaction struct {
	*session
	// spoilt is a fault after which only a part of the work would be committed.
	spoilt error
}

// Begin turns autocommit off, so that what follows a statement of DDL is in a transaction too.
func (d *server) Begin(ctx context.Context) (database.Tx, error) {
	s, err := d.connect(ctx, "SET autocommit = 0, default_storage_engine = InnoDB")
	if err != nil {
		return nil, err
	}
	if err := s.prepareToWrite(ctx); err != nil {
		s.close()
		return nil, err
	}
	return &transaction{session: s}, nil
}

func (s *session) prepareToWrite(ctx context.Context) error {
	var major, minor, patch int
	_, _ = fmt.Sscanf(s.version, "%d.%d.%d", &major, &minor, &patch) // a part that is missing counts as 0
	if slices.Compare([]int{major, minor, patch}, []int{8, 0, 17}) < 0 {
		return fmt.Errorf("writing needs MySQL 8.0.17 or MariaDB, for a collation that compares text exactly; the server is %s", s.version)
	}
	found, err := s.texts(ctx, "SELECT @@explicit_defaults_for_timestamp, @@log_bin AND @@binlog_format = 'STATEMENT'", 2)
	if err != nil || len(found) == 0 {
		return err
	}
	if found[0][0] == "0" { // a NULL would become the current time
		_, err = s.exec(ctx, "SET explicit_defaults_for_timestamp = 1")
	}
	if err == nil && found[0][1] == "0" { // a read sees what was committed while it waited for a lock
		_, err = s.exec(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
	}
	return err
}

func (t *transaction) Read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	return t.note(t.session.Read(ctx, query, emit))
}

func (t *transaction) Exec(ctx context.Context, statement string) (int64, error) {
	rows, err := t.exec(ctx, statement)
	return rows, t.note(err)
}

// note remembers a fault for which the server may have rolled the transaction back, and begun another.
func (t *transaction) note(err error) error {
	if hasNumber(err, deadlock, lockWaitTimeout) {
		t.spoilt = err
	}
	return err
}

func (t *transaction) Commit(ctx context.Context) error {
	defer t.Rollback()
	if t.spoilt != nil {
		return fmt.Errorf("the transaction was rolled back: %w", t.spoilt)
	}
	_, err := t.exec(ctx, "COMMIT")
	return err
}

// Rollback waits for the server, so that the locks are free when it returns.
func (t *transaction) Rollback() {
	ctx, cancel := context.WithTimeout(context.Background(), interruptTimeout)
	defer cancel()
	_, _ = t.conn.ExecContext(ctx, "ROLLBACK") // closing has the same effect
	t.close()
}

// Load sends long INSERTs. LOAD DATA LOCAL would turn errors into warnings, and MySQL has it off by default.
func (t *transaction) Load(ctx context.Context, table database.Name, columns []database.Column, next func() (vec.Batch, error)) error {
	l, err := newLoader(t.session, table, columns)
	for err == nil {
		var batch vec.Batch
		if batch, err = next(); err == nil {
			err = l.add(ctx, batch.Flat())
		} else if errors.Is(err, io.EOF) {
			if err = l.flush(ctx); err == nil {
				return nil
			}
		}
	}
	t.spoilt = err
	return err
}

type loader struct {
	*session
	columns []database.Column
	fits    []fit
	// statement has a head of so many bytes, and then rows that each end in a comma.
	statement []byte
	head      int
}

func newLoader(s *session, table database.Name, columns []database.Column) (*loader, error) {
	l, names := &loader{session: s, columns: columns}, make([]string, len(columns))
	for i, column := range columns {
		names[i], l.fits = s.server.Quote(column.Name), append(l.fits, parseNative(column.Native).fitOf(column.Type))
		if l.fits[i] == nil {
			return nil, fmt.Errorf("the column %q is %s, and does not take values of the type %s: cast them", column.Name, column.Native, column.Type)
		}
	}
	l.statement = fmt.Appendf(nil, "INSERT INTO %s (%s) VALUES ", table.SQL(s.server), strings.Join(names, ", "))
	l.head = len(l.statement)
	return l, nil
}

func (l *loader) add(ctx context.Context, batch vec.Batch) error {
	spellers, valid := make([]speller, len(l.columns)), make([]vec.Bitmap, len(l.columns))
	for i, c := range batch.Columns {
		spellers[i], valid[i] = spellerOf(c), c.Valid()
	}
	for row := range batch.Rows {
		l.statement = append(l.statement, '(')
		for i, c := range batch.Columns {
			start, ok := len(l.statement), !l.columns[i].Serial // a counter would replace NULL
			if !valid[i].Has(row) || c.Type.Kind == vec.Void {
				l.statement = append(l.statement, "NULL"...)
			} else if l.statement, ok = spellers[i](l.statement, row); ok {
				ok = l.fits[i](c, row, l.statement[start:])
			}
			if !ok {
				return fmt.Errorf("the column %q is %s, and cannot hold %s without changing it", l.columns[i].Name, l.columns[i].Native, c.Text(row))
			}
			l.statement = append(l.statement, ',')
		}
		if l.statement = append(l.statement[:len(l.statement)-1], "),"...); len(l.statement) >= statementBytes {
			if err := l.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush also fails on a note of truncation, which is all that the server gives for cutting spaces off.
func (l *loader) flush(ctx context.Context) error {
	if len(l.statement) == l.head {
		return nil
	}
	statement := string(l.statement[:len(l.statement)-1])
	l.statement = l.statement[:l.head]
	if _, err := l.exec(ctx, statement); errors.Is(err, mysql.ErrPktTooLarge) {
		return fmt.Errorf("a statement of %d bytes is over the server's max_allowed_packet: raise that to load so long a row", len(statement))
	} else if err != nil {
		return err
	}
	warnings, err := l.texts(ctx, "SHOW WARNINGS", 3)
	for _, warning := range warnings {
		if code, _ := strconv.Atoi(warning[1]); slices.Contains([]int{outOfRange, truncated, wrongValue, wrongValueForColumn, tooLong}, code) {
			return fmt.Errorf("a value would be changed: %s", warning[2])
		}
	}
	return err
}
