package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/weft/weft/builtin/internal/databases/sqldb"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

const (
	connectTimeout   = 30 * time.Second
	interruptTimeout = 5 * time.Second
	// settings undo whatever defaults of the server would change a value, drop a row or end a slow read.
	settings = "SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, " +
		"sql_safe_updates = 0, sql_notes = 1, max_error_count = 1024, net_write_timeout = 86400, wait_timeout = 86400, sql_mode = "
	strictMode = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION"
	readOnly   = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
)

// session is one connection.
type session struct {
	server *server
	pool   *sql.DB
	conn   *sql.Conn
	socket net.Conn
	id     uint64
	// instance tells the servers behind one address apart.
	instance, version string
}

// connect opens a session, and runs some statements in it.
func (d *server) connect(ctx context.Context, statements ...string) (*session, error) {
	s, config := &session{server: d}, d.config.Clone()
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		s.socket, err = new(net.Dialer).DialContext(ctx, network, address)
		return s.socket, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	s.pool = sql.OpenDB(connector)
	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if s.conn, err = s.pool.Conn(limited); err == nil {
		err = s.configure(limited, statements)
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("connecting to %s: %w", config.Addr, err)
	}
	return s, nil
}

func (s *session) configure(ctx context.Context, statements []string) error {
	var serverMode string
	err := s.conn.QueryRowContext(ctx, "SELECT CONNECTION_ID(), CONCAT(@@hostname, ':', @@port), @@version, @@sql_mode LIMIT 1").
		Scan(&s.id, &s.instance, &s.version, &serverMode)
	if err != nil {
		return err
	}
	// The modes that say what a user's query means are kept.
	mode := strictMode
	for _, kept := range []string{"ANSI_QUOTES", "PIPES_AS_CONCAT", "HIGH_NOT_PRECEDENCE", "IGNORE_SPACE", "NO_UNSIGNED_SUBTRACTION"} {
		if strings.Contains(serverMode, kept) {
			mode += "," + kept
		}
	}
	for _, statement := range slices.Concat([]string{settings + "'" + mode + "'"}, statements) {
		if _, err := s.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) isMariaDB() bool { return strings.Contains(s.version, "MariaDB") }

// close also rolls back what is open.
func (s *session) close() {
	if s.conn != nil {
		_ = s.conn.Close()
	}
	_ = s.pool.Close()
}

// interrupt stops the statement that is running. Without it the server would work on for a client that has gone, and
// the driver would read every row that is left.
func (s *session) interrupt(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptTimeout)
	defer cancel()
	if other, err := s.server.connect(ctx); err == nil {
		defer other.close()
		if other.instance == s.instance && other.id > s.id {
			if _, err := other.conn.ExecContext(ctx, fmt.Sprint("KILL QUERY ", s.id)); err == nil {
				return
			}
		}
	}
	_ = s.socket.Close()
}

// settle stops a statement that was cancelled.
func (s *session) settle(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	s.interrupt(ctx)
	return ctx.Err()
}

func (s *session) exec(ctx context.Context, statement string) (int64, error) {
	result, err := s.conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, s.settle(ctx, err)
	}
	return result.RowsAffected()
}

// prepared answers in the binary protocol. The text protocol rounds a FLOAT to six digits.
type prepared struct{ *sql.Stmt }

func (p prepared) QueryContext(ctx context.Context, _ string, args ...any) (*sql.Rows, error) {
	return p.Stmt.QueryContext(ctx, args...)
}

func (s *session) Read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	statement, err := s.conn.PrepareContext(ctx, query.SQL)
	if err != nil {
		return s.settle(ctx, err)
	}
	defer statement.Close()
	stopped, zeros := false, map[string]int{}
	stopOn := func(err error) error {
		if err != nil {
			stopped = true
			s.interrupt(ctx)
		}
		return err
	}
	err = sqldb.Read(ctx, prepared{statement}, query,
		func(b *vec.Builder, column *database.Column, value any) error {
			return stopOn(s.server.decode(b, column, value, zeros))
		},
		func(batch vec.Batch) error { return stopOn(emit(batch)) })
	for _, column := range query.Columns {
		if count := zeros[column.Name]; count > 0 && err == nil && query.Warn != nil {
			query.Warn(fmt.Sprintf("zero dates read as NULL in the column %q: %d", column.Name, count))
		}
	}
	if stopped {
		return err
	}
	return s.settle(ctx, err)
}

// texts returns a small result, with "" for NULL.
func (s *session) texts(ctx context.Context, query string, width int, args ...any) (rows [][]string, _ error) {
	cells, targets := make([]sql.NullString, width), make([]any, width)
	for i := range cells {
		targets[i] = &cells[i]
	}
	err := sqldb.Each(ctx, s.conn, query, args, targets, func() error {
		row := make([]string, width)
		for i, cell := range cells {
			row[i] = cell.String
		}
		rows = append(rows, row)
		return nil
	})
	return rows, s.settle(ctx, err)
}
