package pgcapture

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// stream gives the changes of the commits from the mark to before an end. It confirms nothing, so the slot stays.
func (r *reading) stream(ctx context.Context, end pglogrepl.LSN) error {
	r.slotInUse.Lock()
	defer r.slotInUse.Unlock()
	if err := r.checkSlot(ctx, r.session, r.mark.Position); err != nil || end == r.mark.Position {
		return err
	}
	if end < r.mark.Position {
		return fmt.Errorf("the server's log ends at %s, before the target's mark at %s, as after a restore. %s", end, r.mark.Position, startAnew)
	}
	var log session
	if err := whenFree(ctx, func() (err error) { log, err = r.openLog(ctx); return err }); err != nil {
		return err
	}
	defer log.close()
	// Only now can nobody else move the slot. The server would start at a later position without a word.
	if err := r.checkSlot(ctx, r.session, r.mark.Position); err != nil {
		return err
	}
	rows := &changes{reading: r}
	for done := false; !done; {
		data, err := receive(ctx, log)
		if err != nil {
			return fmt.Errorf("reading the slot %s: %w", r.Slot, err)
		}
		if done, err = rows.take(ctx, data, end); err != nil {
			return err
		}
	}
	return rows.flush(ctx)
}

func (r *reading) openLog(ctx context.Context) (session, error) {
	log, err := r.connect(ctx, true)
	if err != nil {
		return log, err
	}
	err = pglogrepl.StartReplication(ctx, log.PgConn, quote(r.Slot), r.mark.Position, pglogrepl.StartReplicationOptions{
		Mode:       pglogrepl.LogicalReplication,
		PluginArgs: []string{"proto_version '1'", "binary 'true'", "publication_names " + literal(quote(r.Publication))},
	})
	if err != nil {
		log.close()
	}
	return log, err
}

// receive returns the next message of the stream, which is not empty.
func receive(ctx context.Context, log session) ([]byte, error) {
	for {
		message, err := log.ReceiveMessage(ctx)
		if err != nil {
			return nil, err
		}
		switch m := message.(type) {
		case *pgproto3.CopyData:
			if len(m.Data) > 0 {
				return m.Data, nil
			}
		case *pgproto3.ErrorResponse:
			return nil, pgconn.ErrorResponseToPgError(m)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return nil, errors.New("the server ended the stream")
		}
	}
}

// take handles one message, and reports whether every commit before the end has been seen.
func (c *changes) take(ctx context.Context, data []byte, end pglogrepl.LSN) (done bool, err error) {
	if data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		return !c.inTransaction && alive.ServerWALEnd >= end, err
	}
	record, err := pglogrepl.ParseXLogData(data[1:])
	if err != nil {
		return false, err
	}
	message, err := pglogrepl.Parse(record.WALData)
	if err != nil {
		return false, err
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		c.inTransaction, c.committedAt = true, m.CommitTime.UnixMicro()
		return m.FinalLSN >= end, nil
	case *pglogrepl.CommitMessage:
		c.inTransaction = false
		return m.TransactionEndLSN >= end, nil
	}
	return false, c.apply(ctx, message)
}
