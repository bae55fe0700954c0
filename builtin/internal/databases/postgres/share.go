package postgres

import (
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/database"
)

// ShareSnapshot exports a snapshot. Its transaction then idles for as long as others read.
func (s *server) ShareSnapshot(ctx context.Context) (string, database.Snapshot, error) {
	tx, err := s.begin(ctx, beginSnapshot+"; SET LOCAL idle_in_transaction_session_timeout = 0")
	if err != nil {
		return "", nil, err
	}
	exported, err := tx.rows(ctx, "SELECT pg_catalog.pg_export_snapshot()")
	if err != nil {
		s.release(tx.conn)
		return "", nil, err
	}
	return exported[0][0], alone(tx), nil
}

// JoinSnapshot reads a snapshot that another connection has exported.
func (s *server) JoinSnapshot(ctx context.Context, name string) (database.Snapshot, error) {
	tx, err := s.begin(ctx, beginSnapshot+"; SET TRANSACTION SNAPSHOT "+pgvalue.QuoteText(name))
	if err != nil {
		return nil, fmt.Errorf("joining the snapshot that the run holds: %w", err)
	}
	return alone(tx), nil
}

func alone(tx *transaction) *snapshot {
	view := &snapshot{all: []*transaction{tx}, idle: make(chan *transaction, 1)}
	view.idle <- tx
	return view
}
