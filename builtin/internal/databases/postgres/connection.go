package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/database"
)

func (s *server) Begin(ctx context.Context) (database.Tx, error) {
	tx, err := s.begin(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED")
	if err != nil {
		return nil, err
	}
	return tx, nil
}

// begin runs the statements that start a transaction. Settings last only as long as that does, so a pooler may pass the
// connection on.
func (s *server) begin(ctx context.Context, statements string) (*transaction, error) {
	for name, value := range pgvalue.Settings() {
		statements += fmt.Sprintf("; SET LOCAL %s = %s", name, pgvalue.QuoteText(value))
	}
	if conn := s.spare.Swap(nil); conn != nil {
		if conn.Exec(ctx, statements).Close() == nil {
			return &transaction{s, conn}, nil
		}
		disconnect(conn)
	}
	conn, err := pgconn.ConnectConfig(ctx, s.config.Copy())
	if err != nil {
		return nil, failure(ctx, err)
	}
	if err := conn.Exec(ctx, statements).Close(); err != nil {
		disconnect(conn)
		return nil, failure(ctx, err)
	}
	return &transaction{s, conn}, nil
}

// look does some work in a transaction that cannot write.
func look[T any](ctx context.Context, s *server, work func(*transaction) (T, error)) (result T, err error) {
	tx, err := s.begin(ctx, "BEGIN READ ONLY")
	if err != nil {
		return result, err
	}
	defer s.release(tx.conn)
	return work(tx)
}

// release ends a transaction that only read, and keeps its connection if that is sound and no other is kept.
func (s *server) release(conn *pgconn.PgConn) {
	if !rollBack(conn) || !s.spare.CompareAndSwap(nil, conn) {
		disconnect(conn)
	}
}

func (s *server) Close() error {
	if conn := s.spare.Swap(nil); conn != nil {
		disconnect(conn)
	}
	return nil
}

func rollBack(conn *pgconn.PgConn) (sound bool) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return !conn.IsClosed() && (conn.TxStatus() == 'I' || conn.Exec(ctx, "ROLLBACK").Close() == nil)
}

// disconnect waits until a statement that was given up has been cancelled on the server.
func disconnect(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = conn.Close(ctx) // nothing is left to lose
	select {
	case <-conn.CleanupDone():
	case <-ctx.Done():
	}
}
