package discover

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/lazy"
	"github.com/weft/weft/host/vec"
)

// These match a column's name in lower case, without separators.
var (
	changeTime = lazy.Regexp(`^(row|record|sys|date|time)?(last)?(updated?|modified|changed)(at|on|date|time|datetime|timestamp|ts|dt)?(utc)?$`)
	birthTime  = lazy.Regexp(`^(date|time)?(created?|creation|inserted)(at|on|date|time|datetime|timestamp|ts|dt)?(utc)?$`)
)

// Tables lists a database's tables, and its views if they are wanted, without their columns.
func Tables(ctx context.Context, db database.Database, connection string, views bool) (sources []Source, err error) {
	var tables []database.Table
	err = database.Retry(ctx, db.Passing, func() (err error) {
		tables, err = db.Tables(ctx)
		return err
	})
	manySchemas := slices.ContainsFunc(tables, func(t database.Table) bool { return t.Name.Schema != tables[0].Name.Schema })
	for _, t := range tables {
		name := t.Name.Table
		if manySchemas && t.Name.Schema != "" && t.Name.Schema != "public" {
			name = t.Name.Schema + "_" + name
		}
		sources = append(sources, Source{Origin: t.Name.String(), Name: name, Connection: connection})
	}
	settleNames(sources)
	var wanted []Source
	for i, t := range tables {
		if views || !t.View {
			wanted = append(wanted, sources[i])
		}
	}
	return wanted, err
}

// Describe fills in the columns, keys and watermark of a database's table.
func (s *Source) Describe(ctx context.Context, db database.Database) error {
	name, err := database.ParseName(s.Origin)
	if err != nil {
		return err
	}
	return database.Retry(ctx, db.Passing, func() error {
		t, err := db.Describe(ctx, name)
		if err != nil {
			return err
		}
		s.Schema, s.Keys = database.SchemaOf(t.Columns), t.PrimaryKey
		return s.chooseWatermark(ctx, db, name, t.Columns)
	})
}

func (s *Source) chooseWatermark(ctx context.Context, db database.Database, table database.Name, columns []database.Column) error {
	named := func(pattern *regexp.Regexp) func(database.Column) bool {
		return func(c database.Column) bool { return pattern.MatchString(strings.ReplaceAll(Plain(c.Name), "_", "")) }
	}
	at := slices.IndexFunc(columns, named(changeTime()))
	if at < 0 {
		if at = slices.IndexFunc(columns, named(birthTime())); at < 0 {
			at = slices.IndexFunc(columns, func(c database.Column) bool { return c.Serial })
		}
		if at >= 0 {
			s.Candidate, s.Doubt = columns[at].Name, "it would miss every update"
		}
		return nil
	}
	column := columns[at]
	switch kind := column.Type.Kind; {
	case slices.ContainsFunc(columns[at+1:], named(changeTime())):
		s.Candidate, s.Doubt = column.Name, "another column may be the one that every change sets"
	case kind != vec.Timestamp && kind != vec.TimestampNTZ && kind != vec.Date:
		s.Candidate, s.Doubt = column.Name, "the column is not a time, so it may not sort as one"
	default:
		err := refuseNulls(ctx, db, table, column)
		if !errors.Is(err, errNull) {
			s.Watermark = column.Name
			return err
		}
		s.Candidate, s.Doubt = column.Name, "the column holds NULLs, which fail a run"
	}
	return nil
}

var errNull = errors.New("a NULL")

func refuseNulls(ctx context.Context, db database.Database, table database.Name, column database.Column) error {
	if column.NotNull && column.Odd == "" {
		return nil
	}
	columns, rest := []database.Column{column}, "LIMIT 1"
	if column.Odd != "" {
		rest = "OR (" + column.Odd + ")" // these may be read as NULL
	}
	snapshot, err := db.Snapshot(ctx, 1)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NULL %s", database.SelectList(db, columns), table.SQL(db), db.Quote(column.Name), rest)
	return snapshot.Read(ctx, database.Query{SQL: query, Columns: columns}, func(batch vec.Batch) error {
		if batch.Columns[0].NullCount() > 0 {
			return errNull
		}
		return nil
	})
}
