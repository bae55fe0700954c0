// Package pgcapture reads a table's changes from PostgreSQL's log, by logical replication. docs/capture.md gives the rules.
package pgcapture

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// idleBytes is how much log may pass without a change before a mark moves all the same, so that the server can drop it.
const idleBytes = 16 << 20

const startAnew = "Run with --full-refresh to load the table anew (a history table or a reference needs weft state reset)"

var slotName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z0-9_]{1,63}$`)
})

type capture struct {
	database.CaptureSpec
	config *pgconn.Config
	table  table
	// slotInUse is held while the slot is made or read, since it serves one reader at a time.
	slotInUse sync.Mutex
}

// Open implements database.Capturer for the server of a configuration.
func Open(ctx context.Context, config *pgconn.Config, spec database.CaptureSpec) (database.Capture, error) {
	if !slotName().MatchString(spec.Slot) {
		return nil, fmt.Errorf("a slot's name is 1 to 63 lower-case letters, digits and underscores, unlike %q", spec.Slot)
	}
	if len(spec.Publication) == 0 || len(spec.Publication) > 63 || slices.Contains([]byte(spec.Publication), 0) {
		return nil, fmt.Errorf("a publication's name is 1 to 63 bytes of text, unlike %q", spec.Publication)
	}
	c := &capture{CaptureSpec: spec, config: config}
	s, err := c.connect(ctx, false)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := checkServer(ctx, s); err != nil {
		return nil, err
	}
	if c.table, err = c.describe(ctx, s); err != nil {
		return nil, err
	}
	if _, err := c.publication(ctx, s); err != nil {
		return nil, err
	}
	if _, err := c.slot(ctx, s); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *capture) Key() []string { return c.table.key }

func (c *capture) Schema() (schema vec.Schema) {
	for _, column := range c.table.columns {
		schema = append(schema, vec.Field{Name: column.name, Type: column.Weft})
	}
	return append(schema, vec.Field{Name: database.ChangedAt, Type: vec.Timestamp.Type()}, vec.Field{Name: database.Deleted, Type: vec.Bool.Type()})
}

func (c *capture) Read(ctx context.Context, read database.CaptureRead, emit func(vec.Batch) error) ([]byte, error) {
	s, err := c.connect(ctx, false)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if read.BatchRows == 0 {
		read.BatchRows = vec.DefaultBatchRows
	}
	r := &reading{capture: c, CaptureRead: read, session: s, emit: emit}
	if read.Mark == nil {
		err = r.first(ctx)
	} else if r.mark, err = decodeMark(read.Mark); err == nil {
		err = r.resume(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.mark.encode()
}

// reading is one call of Read. Its mark moves as it goes.
type reading struct {
	*capture
	database.CaptureRead
	session session
	emit    func(vec.Batch) error
	mark    mark
}

func (r *reading) first(ctx context.Context) (err error) {
	if !r.Peek {
		if err := r.provide(ctx, r.session); err != nil {
			return err
		}
	}
	if r.mark.Origin, err = r.origin(ctx, r.session); err != nil {
		return err
	}
	at, err := r.beginSnapshot(ctx)
	if err != nil {
		return err
	}
	return r.copyTable(ctx, at)
}

func (r *reading) resume(ctx context.Context) error {
	now, err := r.origin(ctx, r.session)
	if err != nil {
		return err
	}
	if what := r.mark.Origin.differs(now); what != "" {
		return fmt.Errorf("%s is not the one that the target was loaded from, so changes of %s may be missing. %s", what, r.table.name, startAnew)
	}
	if r.mark.Columns != r.table.layout {
		return r.reload(ctx)
	}
	end, err := r.session.position(ctx)
	if err != nil {
		return err
	}
	before := r.mark.ChangedAt
	if err := r.stream(ctx, end); err != nil {
		return err
	}
	if r.mark.ChangedAt != before || end >= r.mark.Position+idleBytes {
		r.mark.Position = end
	}
	return nil
}

// reload gives the changes up to a new snapshot, and then its rows. The log does not say what a change of columns did to them.
func (r *reading) reload(ctx context.Context) error {
	r.Warn(fmt.Sprintf("the columns of %s have changed, so all its rows are read again", r.table.name))
	at, err := r.beginSnapshot(ctx)
	if err != nil {
		return err
	}
	if err := r.stream(ctx, at.position); err != nil {
		return err
	}
	return r.copyTable(ctx, at)
}

func (c *capture) Release(ctx context.Context, marks [][]byte) error {
	positions := make([]pglogrepl.LSN, len(marks))
	for i, stored := range marks {
		if stored == nil {
			return nil
		}
		m, err := decodeMark(stored)
		if err != nil {
			return err
		}
		positions[i] = m.Position
	}
	s, err := c.connect(ctx, false)
	if err != nil {
		return err
	}
	defer s.close()
	return whenFree(ctx, func() error {
		_, err := s.rows(ctx, `select pg_replication_slot_advance(slot_name, $2) from pg_replication_slots
			where slot_name = $1 and confirmed_flush_lsn < $2`, c.Slot, slices.Min(positions).String())
		return err
	})
}

func (c *capture) Describe(stored []byte) (string, error) {
	m, err := decodeMark(stored)
	return "log position " + m.Position.String(), err
}
