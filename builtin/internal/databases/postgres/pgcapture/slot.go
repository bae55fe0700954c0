package pgcapture

import (
	"context"
	"fmt"

	"github.com/jackc/pglogrepl"
)

// publication checks that the publication gives all of the table, and identifies it. That is "" if there is none.
func (c *capture) publication(ctx context.Context, s session) (string, error) {
	// Row filters and column lists came with PostgreSQL 15, and to_jsonb does without them.
	row, err := s.row(ctx, `select concat(p.oid, '/', r.oid), pubinsert and pubupdate and pubdelete and (pubtruncate or $3),
			exists (select from pg_publication_tables t where t.pubname = p.pubname and format('%I.%I', schemaname, tablename) = $4),
			coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') is null
		from pg_publication p left join pg_publication_rel r on prpubid = p.oid and prrelid = $2 where pubname = $1`,
		c.Publication, c.table.id(), fmt.Sprint(c.IgnoreTruncate), c.table.name)
	switch name := quote(c.Publication); {
	case err != nil || row == nil:
		return "", err
	case row[1] != "t":
		return "", fmt.Errorf("the publication leaves out some kinds of change. Run ALTER PUBLICATION %s SET (publish = 'insert, update, delete, truncate')", name)
	case row[2] != "t":
		return "", fmt.Errorf("the publication lacks the table. Run ALTER PUBLICATION %s ADD TABLE ONLY %s", name, c.table.name)
	case row[3] != "t":
		return "", fmt.Errorf("the publication %s gives only some rows or columns of %s. Name another, and choose rows with where", name, c.table.name)
	}
	return row[0], nil
}

type slotState struct {
	exists, lost bool
	confirmed    pglogrepl.LSN
}

func (c *capture) slot(ctx context.Context, s session) (state slotState, err error) {
	row, err := s.row(ctx, `select plugin = 'pgoutput' and database = current_database() and not two_phase,
			wal_status = 'lost' or to_jsonb(s) ->> 'invalidation_reason' is not null, coalesce(confirmed_flush_lsn, '0/0')
		from pg_replication_slots s where slot_name = $1`, c.Slot)
	if err != nil || row == nil {
		return state, err
	}
	if row[0] != "t" {
		return state, fmt.Errorf("the slot %s is not a plain pgoutput slot of this database. Name another", c.Slot)
	}
	state = slotState{exists: true, lost: row[1] == "t"}
	state.confirmed, err = pglogrepl.ParseLSN(row[2])
	return state, err
}

// checkSlot fails unless the slot still has every change from a position on.
func (c *capture) checkSlot(ctx context.Context, s session, from pglogrepl.LSN) error {
	switch state, err := c.slot(ctx, s); {
	case err != nil:
		return err
	case !state.exists:
		return fmt.Errorf("the slot %s is gone, and with it the changes since the last run. %s", c.Slot, startAnew)
	case state.lost:
		return fmt.Errorf("the server has invalidated the slot %s, and dropped the changes since the last run (see max_slot_wal_keep_size). %s", c.Slot, startAnew)
	case state.confirmed > from:
		return fmt.Errorf("the slot %s is at %s, past the target's mark at %s: it was made anew, or moved without this target. "+
			"Each source needs its own slot. %s", c.Slot, state.confirmed, from, startAnew)
	}
	return nil
}

// provide makes the publication and then the slot, unless they are there and of use.
func (c *capture) provide(ctx context.Context, s session) error {
	c.slotInUse.Lock()
	defer c.slotInUse.Unlock()
	if found, err := c.publication(ctx, s); err != nil {
		return err
	} else if found == "" {
		statement := fmt.Sprintf("CREATE PUBLICATION %s FOR TABLE ONLY %s", quote(c.Publication), c.table.name)
		if err := s.exec(ctx, statement); err != nil {
			return fmt.Errorf("%w. Have the table's owner run %s", err, statement)
		}
	}
	return whenFree(ctx, func() error { return c.provideSlot(ctx, s) })
}

func (c *capture) provideSlot(ctx context.Context, s session) error {
	state, err := c.slot(ctx, s)
	if err != nil || (state.exists && !state.lost) {
		return err
	}
	if state.lost {
		if _, err := s.rows(ctx, "select pg_drop_replication_slot($1)", c.Slot); err != nil {
			return err
		}
	}
	if _, err := s.rows(ctx, "select pg_create_logical_replication_slot($1, 'pgoutput')", c.Slot); err != nil {
		return fmt.Errorf("making the slot %s: %w", c.Slot, err)
	}
	return nil
}
