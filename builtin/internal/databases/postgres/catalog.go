package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

const tablesQuery = `select n.nspname, c.relname, c.relkind in ('v', 'm'), c.reltuples::bigint, coalesce((
	select pg_catalog.json_agg(a.attname order by k.place)
	from pg_catalog.pg_constraint p, pg_catalog.unnest(p.conkey) with ordinality k(number, place), pg_catalog.pg_attribute a
	where p.conrelid = c.oid and p.contype = 'p' and a.attrelid = c.oid and a.attnum = k.number), 'null')
from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm', 'f') and `

// usersTables leaves out partitions, whose parent has their rows, what extensions bring, and what the role may not read.
const usersTables = `not c.relispartition and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
	and pg_catalog.has_schema_privilege(n.oid, 'usage') and pg_catalog.has_any_column_privilege(c.oid, 'select')
	and not exists (select from pg_catalog.pg_depend d
		where d.classid = 'pg_catalog.pg_class'::regclass and d.objid = c.oid and d.deptype = 'e')
order by 1, 2`

const columnsQuery = `select a.attname, a.atttypid, a.atttypmod, a.attnotnull,
	a.attidentity <> '' or coalesce(pg_catalog.pg_get_expr(d.adbin, d.adrelid) like 'nextval(%', false)
from pg_catalog.pg_attribute a left join pg_catalog.pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
where a.attrelid = pg_catalog.to_regclass($1) and a.attnum > 0 and not a.attisdropped order by a.attnum`

func (tx *transaction) tables(ctx context.Context, condition string, params ...string) ([]database.Table, error) {
	rows, err := tx.rows(ctx, tablesQuery+condition, params...)
	if err != nil {
		return nil, err
	}
	tables := make([]database.Table, len(rows))
	for i, row := range rows {
		tables[i] = database.Table{Name: database.Name{Schema: row[0], Table: row[1]}, View: row[2] == "t", Rows: integer(row[3])}
		if err := json.Unmarshal([]byte(row[4]), &tables[i].PrimaryKey); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// integer reads what the server wrote for a value of an integer type.
func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func (s *server) Tables(ctx context.Context) ([]database.Table, error) {
	return look(ctx, s, func(tx *transaction) ([]database.Table, error) { return tx.tables(ctx, usersTables) })
}

func (s *server) Describe(ctx context.Context, name database.Name) (database.Table, error) {
	return look(ctx, s, func(tx *transaction) (database.Table, error) {
		found, err := tx.tables(ctx, "c.oid = pg_catalog.to_regclass($1)", name.SQL(s))
		if err != nil {
			return database.Table{}, err
		} else if len(found) == 0 {
			return database.Table{}, fmt.Errorf("%w: %s", database.ErrNoTable, name)
		}
		found[0].Columns, err = tx.columns(ctx, name)
		return found[0], err
	})
}

func (tx *transaction) columns(ctx context.Context, table database.Name) ([]database.Column, error) {
	rows, err := tx.rows(ctx, columnsQuery, table.SQL(tx.server))
	if err != nil {
		return nil, err
	}
	refs := make([]pgvalue.Ref, len(rows))
	for i, row := range rows {
		refs[i] = pgvalue.Ref{OID: uint32(integer(row[1])), Modifier: int32(integer(row[2]))}
	}
	types, err := pgvalue.Resolve(ctx, tx.conn, refs)
	if err != nil {
		return nil, failure(ctx, err)
	}
	columns := make([]database.Column, len(rows))
	for i, row := range rows {
		columns[i] = columnOf(row[0], types[i])
		columns[i].NotNull, columns[i].Serial = row[3] == "t", row[4] == "t"
	}
	return columns, nil
}

func (s *server) DescribeQuery(ctx context.Context, query string) ([]database.Column, error) {
	return look(ctx, s, func(tx *transaction) ([]database.Column, error) {
		names, types, err := tx.describe(ctx, query)
		if err != nil {
			return nil, err
		} else if len(names) == 0 {
			return nil, errors.New("the query gives no columns: it must be a SELECT")
		}
		if _, err := tx.conn.Prepare(ctx, "", "SELECT FROM "+enclosed(query)+" AS q", nil); err != nil {
			return nil, fmt.Errorf("the query must be one SELECT: %w", failure(ctx, err))
		}
		columns := make([]database.Column, len(names))
		for i, name := range names {
			columns[i] = columnOf(name, types[i])
		}
		return columns, nil
	})
}

func columnOf(name string, t pgvalue.Type) database.Column {
	return database.Column{Field: vec.Field{Name: name, Type: t.Weft}, Native: t.Native, Comparisons: comparisons(t)}
}

func comparisons(t pgvalue.Type) database.Comparisons {
	switch t.OID {
	case pgtype.BoolOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.ByteaOID,
		pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return database.Ordering
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID:
		return database.Equality
	case pgtype.NumericOID:
		if t.Weft.Kind == vec.Decimal {
			return database.Ordering
		}
	}
	if t.Cast == "text" { // a composite IS NULL when its fields are
		return database.NoComparisons
	}
	return database.Nullness
}
