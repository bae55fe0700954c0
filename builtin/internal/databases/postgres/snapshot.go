package postgres

import (
	"context"
	"fmt"
	"strconv"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// A scan starts at the first page, so that a read which is tried again meets its rows in the same order.
const beginSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL synchronize_seqscans = off"

// snapshot is transactions that all see one moment.
type snapshot struct {
	all  []*transaction
	idle chan *transaction
}

func (s *server) Snapshot(ctx context.Context, readers int) (database.Snapshot, error) {
	first, err := s.begin(ctx, beginSnapshot)
	if err != nil {
		return nil, err
	}
	view := &snapshot{all: []*transaction{first}}
	if err := view.share(ctx, readers); err != nil {
		_ = view.Close()
		return nil, err
	}
	view.idle = make(chan *transaction, len(view.all))
	for _, tx := range view.all {
		view.idle <- tx
	}
	return view, nil
}

// share fixes the moment, and adds as many of the readers as the server has room for.
func (v *snapshot) share(ctx context.Context, readers int) error {
	first := v.all[0]
	if readers <= 1 {
		_, err := first.Exec(ctx, "SELECT 1")
		return err
	}
	exported, err := first.rows(ctx, "SELECT pg_catalog.pg_export_snapshot()")
	if err != nil {
		return err
	}
	for len(v.all) < readers {
		tx, err := first.server.begin(ctx, beginSnapshot+"; SET TRANSACTION SNAPSHOT "+pgvalue.QuoteText(exported[0][0]))
		if first.server.Passing(err) {
			break
		} else if err != nil {
			return err
		}
		v.all = append(v.all, tx)
	}
	return nil
}

func (v *snapshot) Readers() int { return len(v.all) }

func (v *snapshot) Read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	var tx *transaction
	select {
	case tx = <-v.idle:
		defer func() { v.idle <- tx }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c, err := tx.prepare(ctx, query)
	if err == nil {
		err = tx.refuseReplaced(ctx, true)
	}
	if err == nil {
		err = tx.copyOut(ctx, c, emit)
	}
	if err != nil {
		return err
	}
	// Partitions are locked only when they are read, and one that is newer than the snapshot is rightly empty.
	return tx.refuseReplaced(ctx, false)
}

// replacedQuery compares the snapshot's catalog with the present one, for the tables that the transaction has locked.
const replacedQuery = `select l.relation::regclass::text
from pg_catalog.pg_locks l left join pg_catalog.pg_class c on c.oid = l.relation
where l.pid = pg_catalog.pg_backend_pid() and l.locktype = 'relation' and case
	when c.oid is null then $1 and (pg_catalog.pg_identify_object('pg_catalog.pg_class'::regclass, l.relation, 0)).type = 'table'
	else c.relkind in ('r', 'm') and c.relfilenode not in (0, pg_catalog.pg_relation_filenode(c.oid)) end`

// refuseReplaced guards against TRUNCATE and its like, after which a table looks empty to an older snapshot.
func (tx *transaction) refuseReplaced(ctx context.Context, orCreated bool) error {
	tables, err := tx.rows(ctx, replacedQuery, strconv.FormatBool(orCreated))
	if err == nil && len(tables) > 0 {
		return fault{fmt.Errorf("the table %s was truncated or replaced as the read began", tables[0][0]), true}
	}
	return err
}

func (v *snapshot) Close() error {
	for _, tx := range v.all {
		tx.server.release(tx.conn)
	}
	v.all = nil
	return nil
}
