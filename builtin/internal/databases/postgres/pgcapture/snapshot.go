package pgcapture

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/vec"
)

// moment is where a snapshot stands in the log, and when it was taken, in microseconds.
type moment struct {
	position pglogrepl.LSN
	time     int64
}

// beginSnapshot starts a transaction that sees exactly the commits before a position.
func (r *reading) beginSnapshot(ctx context.Context) (at moment, err error) {
	const state = "select pg_relation_filenode($1::oid), (extract(epoch from clock_timestamp()) * 1000000)::bigint"
	before, err := r.session.row(ctx, state, r.table.id())
	if err != nil {
		return at, err
	}
	if r.Peek {
		at.position, err = r.session.position(ctx)
	} else {
		at.position, err = r.importSnapshot(ctx)
	}
	if err != nil {
		return at, err
	}
	after, err := r.session.row(ctx, state, r.table.id())
	if err != nil {
		return at, err
	}
	if before[0] != after[0] { // such a table looks empty to an earlier snapshot
		return at, fmt.Errorf("%s was rewritten just as its snapshot was taken. Run again", r.table.name)
	}
	at.time = number(after[1])
	return at, nil
}

// importSnapshot makes a slot that goes with its connection, since only a new slot gives a snapshot with its position.
func (r *reading) importSnapshot(ctx context.Context) (pglogrepl.LSN, error) {
	exporter, err := r.connect(ctx, true)
	if err != nil {
		return 0, err
	}
	defer exporter.close()
	made, err := pglogrepl.CreateReplicationSlot(ctx, exporter.PgConn, "weft_snapshot_"+strings.ToLower(rand.Text()), "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT", Mode: pglogrepl.LogicalReplication})
	if err != nil {
		return 0, fmt.Errorf("making a temporary slot for the snapshot: %w", err)
	}
	if err := r.session.exec(ctx, fmt.Sprintf("begin isolation level repeatable read, read only; set transaction snapshot %s; select from only %s limit 0",
		literal(made.SnapshotName), r.table.name)); err != nil {
		return 0, err
	}
	return pglogrepl.ParseLSN(made.ConsistentPoint)
}

// copyTable gives the snapshot's rows, and moves the mark to it.
func (r *reading) copyTable(ctx context.Context, at moment) error {
	r.mark.Position, r.mark.Columns, r.mark.ChangedAt = at.position, r.table.layout, max(at.time, r.mark.ChangedAt+1)
	var names, list []string
	var types []pgvalue.Type
	for _, c := range r.table.columns {
		// A cast to the column's own type is free, and keeps the binary form right if the column has just been altered.
		names, types, list = append(names, c.name), append(types, c.Type), append(list, quote(c.name)+c.casts())
	}
	var refused error
	rows := pgvalue.NewCopyReader(names, types, r.BatchRows, func(batch vec.Batch) error {
		refused = r.emit(stamped(batch, slices.Repeat([]int64{r.mark.ChangedAt}, batch.Rows), make([]bool, batch.Rows)))
		return refused
	})
	_, err := r.session.CopyTo(ctx, rows, fmt.Sprintf("copy (select %s from only %s) to stdout (format binary)", strings.Join(list, ", "), r.table.name))
	if refused != nil {
		return refused
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", r.table.name, err)
	}
	return rows.Flush()
}

// casts turns a value into what the column's decoder takes.
func (c column) casts() string {
	if c.Cast == "" {
		return "::" + c.Native
	}
	return "::" + c.Native + "::" + c.Cast
}

func stamped(batch vec.Batch, times []int64, deleted []bool) vec.Batch {
	batch.Columns = append(batch.Columns, vec.New(vec.Timestamp.Type(), times, nil), vec.New(vec.Bool.Type(), deleted, nil))
	return batch
}
