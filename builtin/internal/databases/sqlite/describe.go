package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/builtin/internal/databases/sqldb"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

func (f *file) Tables(ctx context.Context) (tables []database.Table, err error) {
	if err := f.checkExists(); err != nil {
		return nil, err
	}
	const list = `SELECT name, type = 'view' FROM pragma_table_list
		WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`
	t := database.Table{Rows: -1}
	err = sqldb.Each(ctx, f.readers, list, nil, []any{&t.Name.Table, &t.View}, func() error {
		tables = append(tables, t)
		return nil
	})
	for i := 0; i < len(tables) && err == nil; i++ {
		if !tables[i].View {
			tables[i].PrimaryKey, err = f.primaryKey(ctx, tables[i].Name.Table)
		}
	}
	return tables, err
}

func (f *file) primaryKey(ctx context.Context, table string) (key []string, err error) {
	var name string
	err = sqldb.Each(ctx, f.readers, "SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", []any{table}, []any{&name}, func() error {
		key = append(key, name)
		return nil
	})
	return key, err
}

func (f *file) Describe(ctx context.Context, name database.Name) (database.Table, error) {
	t := database.Table{Name: name, Rows: -1}
	if err := f.checkExists(); err != nil {
		return t, err
	}
	// Text is in Spark's order if it is UTF-8 under the default collation.
	const find = `SELECT name, type = 'view', sql LIKE 'CREATE TABLE%',
		sql NOT LIKE '%COLLATE%' AND (SELECT encoding FROM pragma_encoding) = 'UTF-8'
		FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE`
	var held holding
	err := f.readers.QueryRowContext(ctx, find, name.Table).Scan(&t.Name.Table, &t.View, &held.byAffinity, &held.inByteOrder)
	if errors.Is(err, sql.ErrNoRows) || !strings.EqualFold(cmp.Or(name.Schema, "main"), "main") {
		return t, fmt.Errorf("%w: %s", database.ErrNoTable, name)
	} else if err != nil {
		return t, err
	}
	if t.PrimaryKey, err = f.primaryKey(ctx, t.Name.Table); err != nil {
		return t, err
	}
	var c database.Column
	const list = `SELECT name, type, "notnull" FROM pragma_table_xinfo(?) WHERE hidden <> 1 ORDER BY cid`
	err = sqldb.Each(ctx, f.readers, list, []any{t.Name.Table}, []any{&c.Name, &c.Native, &c.NotNull}, func() error {
		c.Serial = len(t.PrimaryKey) == 1 && t.PrimaryKey[0] == c.Name && strings.EqualFold(c.Native, "INTEGER")
		c.NotNull = c.NotNull || c.Serial
		t.Columns = append(t.Columns, c)
		return nil
	})
	if err != nil {
		return t, err
	}
	return t, f.complete(ctx, t.Name.SQL(f), t.Columns, held)
}

func (f *file) DescribeQuery(ctx context.Context, query string) ([]database.Column, error) {
	if err := f.checkExists(); err != nil {
		return nil, err
	}
	if err := checkOneStatement(query); err != nil {
		return nil, err
	}
	from := "(" + query + "\n)"
	rows, err := f.readers.QueryContext(ctx, "SELECT * FROM "+from+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err := errors.Join(err, rows.Err()); err != nil {
		return nil, err
	}
	columns := make([]database.Column, len(types))
	for i, t := range types {
		columns[i].Name, columns[i].Native = t.Name(), t.DatabaseTypeName()
	}
	return columns, f.complete(ctx, from, columns, holding{})
}

// holding says what is known of how values are stored. Of a view's or a query's, nothing is.
type holding struct{ byAffinity, inByteOrder bool }

// complete fills in columns that have their names and declared types.
func (f *file) complete(ctx context.Context, from string, columns []database.Column, held holding) error {
	var untyped []*database.Column
	for i := range columns {
		c := &columns[i]
		// The plus hides the declared type from the driver, which would otherwise parse times by its own rules.
		c.Select, c.Loose, c.Comparisons = "+"+f.Quote(c.Name), true, database.Nullness
		if c.Type = declaredType(c.Native); c.Type.Kind == vec.Void {
			untyped = append(untyped, c)
		} else {
			c.Comparisons, c.Odd = comparisons(f.Quote(c.Name), c, held)
		}
	}
	if len(untyped) == 0 {
		return nil
	}
	return f.infer(ctx, from, untyped)
}

func comparisons(name string, c *database.Column, held holding) (_ database.Comparisons, odd string) {
	const day, clock = "'????-??-??", " ??:??:??"
	switch kind := c.Type.Kind; {
	case kind == vec.Int64:
		return database.Ordering, ""
	case kind == vec.Bool:
		return database.Ordering, "typeof(" + name + ") = 'text'"
	case kind == vec.String && (!held.byAffinity || affinityOf(c.Native) != textAffinity):
		return database.Equality, "typeof(" + name + ") IN ('integer', 'real', 'blob')"
	case kind == vec.String && held.inByteOrder:
		return database.Ordering, name + " >= x''"
	case kind == vec.String:
		return database.Equality, name + " >= x''"
	case kind == vec.Date:
		return database.Ordering, fmt.Sprintf("NOT (typeof(%s) = 'text' AND %[1]s GLOB %[2]s') AND %[1]s IS NOT NULL", name, day)
	case kind == vec.Timestamp || kind == vec.TimestampNTZ: // as text, only times in the spelling of a literal are in order
		return database.Ordering, fmt.Sprintf("NOT (typeof(%s) = 'text' AND (%[1]s GLOB %[2]s' OR %[1]s GLOB %[2]s.*[1-9]' AND "+
			"substr(%[1]s, 21) NOT GLOB '*[^0-9]*')) AND %[1]s IS NOT NULL", name, day+clock)
	}
	return database.Nullness, ""
}

// infer reads all values of the columns, and gives each the type that holds them.
func (f *file) infer(ctx context.Context, from string, columns []*database.Column) error {
	const hasInteger, hasLongInteger, hasReal, hasText, hasBlob = "i", "l", "r", "t", "b"
	list, found, targets := make([]string, len(columns)), make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		list[i] = fmt.Sprintf("group_concat(DISTINCT iif(typeof(%s) = 'integer' AND %[1]s NOT BETWEEN -%[2]d AND %[2]d, '%[3]s', "+
			"substr(typeof(%[1]s), 1, 1)))", f.Quote(c.Name), maxExactInteger, hasLongInteger)
		targets[i] = &found[i]
	}
	if err := f.readers.QueryRowContext(ctx, "SELECT "+strings.Join(list, ", ")+" FROM "+from).Scan(targets...); err != nil {
		return err
	}
	for i, c := range columns {
		switch has := func(classes string) bool { return strings.ContainsAny(found[i].String, classes) }; {
		case has(hasBlob):
			c.Type = vec.Binary.Type()
		case has(hasText) || (has(hasReal) && has(hasLongInteger)) || !has(hasInteger+hasLongInteger+hasReal):
			c.Type = vec.String.Type()
		case has(hasReal):
			c.Type = vec.Float64.Type()
		default:
			c.Type = vec.Int64.Type()
		}
	}
	return nil
}
