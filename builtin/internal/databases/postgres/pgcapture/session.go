package pgcapture

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
)

const (
	codeInUse = "55006"
	// A server takes a moment to notice that a slot's last reader has gone.
	slotPatience = 30 * time.Second
	slotPoll     = 20 * time.Millisecond
)

type session struct{ *pgconn.PgConn }

func (c *capture) connect(ctx context.Context, replication bool) (session, error) {
	config := c.config.Copy()
	maps.Copy(config.RuntimeParams, pgvalue.Settings())
	// The log has every row, so a policy that hides some from the snapshot must be an error.
	config.RuntimeParams["row_security"] = "off"
	if replication {
		// The server hears nothing from a reader that waits for its targets.
		config.RuntimeParams["replication"], config.RuntimeParams["wal_sender_timeout"] = "database", "0"
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	return session{conn}, err
}

func (s session) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.Close(ctx) // nothing is left to commit
}

func (s session) exec(ctx context.Context, statements string) error {
	return s.Exec(ctx, statements).Close()
}

// rows returns a query's values as text, with "" for NULL.
func (s session) rows(ctx context.Context, query string, args ...string) ([][]string, error) {
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = []byte(arg)
	}
	result := s.ExecParams(ctx, query, values, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, result.Err
}

// row returns the first row, or nil.
func (s session) row(ctx context.Context, query string, args ...string) ([]string, error) {
	rows, err := s.rows(ctx, query, args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

// position returns the end of the log that is on disk.
func (s session) position(ctx context.Context) (pglogrepl.LSN, error) {
	row, err := s.row(ctx, "select pg_current_wal_flush_lsn()")
	if err != nil {
		return 0, err
	}
	return pglogrepl.ParseLSN(row[0])
}

// whenFree does some work on a slot, and waits a while if another reader has it.
func whenFree(ctx context.Context, work func() error) error {
	for deadline := time.Now().Add(slotPatience); ; {
		err := work()
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != codeInUse {
			return err
		} else if time.Now().After(deadline) {
			return fmt.Errorf("another run or program is reading the slot: %w", err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(slotPoll):
		}
	}
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
