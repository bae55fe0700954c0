package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/database"
)

// Tables lists the URL's database, or all but the server's own if it names none.
func (d *server) Tables(ctx context.Context) ([]database.Table, error) {
	s, err := d.connect(ctx, readOnly)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if d.config.DBName == "" {
		return s.tables(ctx, "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')")
	}
	tables, err := s.tables(ctx, "table_schema = ?", d.config.DBName)
	for i := range tables {
		tables[i].Name.Schema = ""
	}
	return tables, err
}

func (s *session) tables(ctx context.Context, condition string, args ...any) (tables []database.Table, _ error) {
	keyRows, err := s.texts(ctx, "SELECT table_schema, table_name, column_name FROM information_schema.statistics "+
		"WHERE index_name = 'PRIMARY' AND "+condition+" ORDER BY seq_in_index", 3, args...)
	if err != nil {
		return nil, err
	}
	keys := map[database.Name][]string{}
	for _, row := range keyRows {
		name := database.Name{Schema: row[0], Table: row[1]}
		keys[name] = append(keys[name], row[2])
	}
	rows, err := s.texts(ctx, "SELECT table_schema, table_name, table_type, table_rows FROM information_schema.tables "+
		"WHERE table_type <> 'SEQUENCE' AND "+condition, 4, args...)
	for _, row := range rows {
		name := database.Name{Schema: row[0], Table: row[1]}
		estimate, unknown := strconv.ParseInt(row[3], 10, 64)
		if unknown != nil {
			estimate = -1
		}
		tables = append(tables, database.Table{Name: name, View: strings.HasSuffix(row[2], "VIEW"), PrimaryKey: keys[name], Rows: estimate})
	}
	slices.SortFunc(tables, func(a, b database.Table) int {
		return cmp.Or(cmp.Compare(a.Name.Schema, b.Name.Schema), cmp.Compare(a.Name.Table, b.Name.Table))
	})
	return tables, err
}

func (d *server) Describe(ctx context.Context, name database.Name) (database.Table, error) {
	table := database.Table{Rows: -1}
	s, err := d.connect(ctx, readOnly)
	if err != nil {
		return table, err
	}
	defer s.close()
	rows, err := s.texts(ctx, "SHOW FULL COLUMNS FROM "+name.SQL(d), 9)
	if hasNumber(err, noSuchTable, noSuchDatabase) {
		return table, fmt.Errorf("%w: %s", database.ErrNoTable, name)
	} else if err != nil {
		return table, err
	}
	found, err := s.tables(ctx, "table_schema = ? AND table_name = ?", cmp.Or(name.Schema, d.config.DBName), name.Table)
	if len(found) > 0 {
		table = found[0]
	}
	table.Name = name
	for _, row := range rows {
		field, nativeType, collation, nullable, extra, comment := row[0], row[1], row[2], row[3], row[6], row[8]
		if collation != "" {
			nativeType += " COLLATE " + collation
		} else if comment == utcComment {
			nativeType += utcSuffix
		}
		column := d.column(field, nativeType)
		column.NotNull, column.Serial = nullable == "NO", strings.Contains(extra, "auto_increment")
		table.Columns = append(table.Columns, column)
	}
	return table, err
}
