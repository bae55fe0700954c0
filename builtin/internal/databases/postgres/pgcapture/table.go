package pgcapture

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/database"
)

type table struct {
	oid uint32
	// name is as SQL spells it, with its schema.
	name    string
	columns []column
	key     []string
	// layout is a hash of the columns' numbers, names and types.
	layout string
}

type column struct {
	pgvalue.Type
	name string
	ref  pgvalue.Ref
}

func (t table) id() string { return strconv.FormatUint(uint64(t.oid), 10) }

func checkServer(ctx context.Context, s session) error {
	row, err := s.row(ctx, `select current_setting('server_version_num')::int >= 140000, current_setting('wal_level'), pg_is_in_recovery()`)
	switch {
	case err != nil:
		return err
	case row[0] != "t":
		return errors.New("capture needs PostgreSQL 14 or later")
	case row[1] != "logical":
		return fmt.Errorf("capture needs wal_level = logical, and the server has %s. Run ALTER SYSTEM SET wal_level = logical, and restart it", row[1])
	case row[2] == "t":
		return errors.New("capture cannot read a standby: connect to the primary server")
	}
	return nil
}

func (c *capture) describe(ctx context.Context, s session) (t table, err error) {
	written := quote(c.Table.Table)
	if c.Table.Schema != "" {
		written = quote(c.Table.Schema) + "." + written
	}
	row, err := s.row(ctx, `select oid, relnamespace::regnamespace || '.' || quote_ident(relname), relkind, relpersistence, relreplident
		from pg_class where oid = to_regclass($1)`, written)
	switch {
	case err != nil:
		return t, err
	case row == nil:
		return t, fmt.Errorf("%w: %s", database.ErrNoTable, c.Table)
	case row[2] == "p":
		return t, fmt.Errorf("%s is partitioned, and the log does not show partitions that come and go: capture each partition", row[1])
	case row[2] != "r" || row[3] != "p":
		return t, fmt.Errorf("%s is not an ordinary, logged table, so the log does not have its changes", row[1])
	case row[4] != "f":
		return t, fmt.Errorf("the log lacks the old values of %s, and large ones that an update leaves alone. Run ALTER TABLE %[1]s REPLICA IDENTITY FULL", row[1])
	}
	t.oid, t.name = uint32(number(row[0])), row[1]
	if err := c.describeColumns(ctx, s, &t); err != nil {
		return t, err
	}
	return t, describeKey(ctx, s, &t)
}

func (c *capture) describeColumns(ctx context.Context, s session, t *table) error {
	rows, err := s.rows(ctx, `select attname, atttypid, atttypmod, attgenerated, attnum from pg_attribute
		where attrelid = $1 and attnum > 0 and not attisdropped order by attnum`, t.id())
	if err != nil {
		return err
	}
	var refs []pgvalue.Ref
	layout := sha256.New()
	for _, row := range rows {
		if row[3] != "" {
			c.Warn(fmt.Sprintf("the generated column %q is not in the log, and is left out", row[0]))
			continue
		}
		if strings.EqualFold(row[0], database.ChangedAt) || strings.EqualFold(row[0], database.Deleted) {
			return fmt.Errorf("%s has a column %q, which is the name of one that capture adds", t.name, row[0])
		}
		ref := pgvalue.Ref{OID: uint32(number(row[1])), Modifier: int32(number(row[2]))}
		refs, t.columns = append(refs, ref), append(t.columns, column{name: row[0], ref: ref})
		layout.Write([]byte(strings.Join(row, "\x00") + "\x00"))
	}
	t.layout = fmt.Sprintf("%.16x", layout.Sum(nil))
	types, err := pgvalue.Resolve(ctx, s.PgConn, refs)
	for i := range types {
		t.columns[i].Type = types[i]
	}
	return err
}

func describeKey(ctx context.Context, s session, t *table) error {
	rows, err := s.rows(ctx, `select attname, condeferrable or attgenerated <> '' from pg_constraint
		join pg_attribute on attrelid = conrelid and attnum = any(conkey)
		where conrelid = $1 and contype = 'p' order by array_position(conkey, attnum)`, t.id())
	if err != nil {
		return err
	}
	for _, row := range rows {
		// Under a deferrable key two rows may share a key for a while, and the delete of one would take the other.
		if row[1] == "t" {
			return fmt.Errorf("the primary key of %s is deferrable or generated, so the log does not tell its rows apart", t.name)
		}
		t.key = append(t.key, row[0])
	}
	if t.key == nil {
		return fmt.Errorf("%s has no primary key, so the log does not tell its rows apart. Add one", t.name)
	}
	return nil
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // the server's own integers
	return n
}
