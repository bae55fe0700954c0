package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/databases/dbscan"
	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const columnList = "${columnList}"

func splitByOption() plan.Option {
	return plan.Option{Name: "split_by", Kind: plan.Table, Summary: "Reads a database in several parts at once.", Fields: []plan.Option{
		{Name: "column", Kind: plan.ColumnName, Required: true, Summary: "The column whose values say which part a row is in."},
		{Name: "parts", Kind: plan.Integer, Default: int64(4), Summary: "How many parts."},
		{
			Name: "function", Default: "range", Choices: []string{"range", "mod", "year", "month", "day"},
			Summary: "Equal ranges of the values, or the remainder of a number or of a date's part.",
		},
	}}
}

// checkDatabaseKeys refuses the keys that a source has no use for, with a connection or without.
func checkDatabaseKeys(options plan.Value) error {
	var problems diag.List
	keys, message := []string{"query", "split_by"}, `%s is for a database, and needs the key "connection"`
	if options.Get("connection").IsSet() {
		keys, message = []string{"path", "version", "format", "csv"}, "%s does not apply to a database"
		if option := options.Get("on_bad_row"); option.String() == "quarantine" {
			problems.Add(option.Errorf("a database's rows are not quarantined as they are read").
				WithHint(`convert them with try_cast, after an expect node with on_fail = "quarantine"`))
		}
	}
	for _, key := range keys {
		if option := options.Get(key); option.IsSet() {
			problems.Add(diag.Errorf(option.KeySpan, message, key))
		}
	}
	return problems.Err()
}

// databaseSource is a source with a connection, while it is built.
type databaseSource struct {
	plan.Builder
	declared declaredColumns
	rows     dbscan.Dataset
}

func buildDatabaseSource(b plan.Builder, declared declaredColumns) (*plan.Op, error) {
	db, err := b.Database(b.Options().Get("connection").Text())
	if err != nil {
		return nil, err
	}
	warn := func(message string) { b.Warn(b.Options().Get("connection").Span, message) }
	s := &databaseSource{b, declared, dbscan.Dataset{Database: db, Rows: -1, Warn: warn}}
	if err := s.describePinned(); err != nil {
		return nil, err
	}
	s.retypeLoose()
	if err := s.split(b.Options().Get("split_by")); err != nil {
		return nil, err
	}
	dataset, err := files.Declare(b.Env(), s.rows.Label, &s.rows, format.ReadOptions{Schema: declared.schema, Types: declared.types})
	if err != nil {
		return nil, diag.At(cmp.Or(b.Options().Get("schema").Span, b.Options().Get("types").Span), err)
	}
	op := plan.NewScan(s.rows.Label, dataset)
	scan := op.Spec.(*plan.Scan)
	scan.Live, scan.Horizon = true, s.horizon
	return refineSource(b, op)
}

// describePinned is describe, which on a cluster only the client asks of the database.
func (s *databaseSource) describePinned() error {
	type description struct {
		Label, From string
		Columns     []database.Column
		Rows        int64
	}
	found, err := files.Pinned(pinOf(s, "the columns in the database"), func() (description, error) {
		err := s.describe()
		if err == nil && s.Pinning() && slices.ContainsFunc(s.rows.Columns, func(c database.Column) bool { return c.Detail != nil }) {
			err = s.Options().Get("connection").Errorf("%s cannot be read on Spark: its driver describes columns in a way that cannot be sent", s.rows.Label)
		}
		return description{s.rows.Label, s.rows.From, s.rows.Columns, s.rows.Rows}, err
	})
	s.rows.Label, s.rows.From, s.rows.Columns, s.rows.Rows = found.Label, found.From, found.Columns, found.Rows
	return err
}

func (s *databaseSource) describe() error {
	connection, table, query := s.Options().Get("connection"), s.Options().Get("table"), s.Options().Get("query")
	s.rows.Label = fmt.Sprintf("%s of %s", cmp.Or(table.String(), "a query"), connection.String())
	switch {
	case !table.IsSet() && !query.IsSet():
		return connection.Errorf(`a source with a connection needs the key "table" or "query"`)
	case table.IsSet() && query.IsSet() && !strings.Contains(query.String(), columnList):
		return diag.Errorf(query.KeySpan, "a source takes table or query, not both, unless the query holds %s", columnList)
	case table.IsSet():
		if err := s.describeTable(table); err != nil {
			return diag.At(table.Span, err)
		}
	}
	if query.IsSet() {
		if err := s.describeQuery(query); err != nil {
			return diag.At(query.Span, err)
		}
	}
	schema := s.rows.Schema()
	for i, field := range schema {
		if schema[:i].Index(field.Name) >= 0 {
			return diag.Errorf(cmp.Or(query.Span, table.Span), "two columns are named %q", field.Name).
				WithHint("give one another name in a query, with AS")
		}
	}
	return nil
}

func (s *databaseSource) retry(work func() error) error {
	if err := database.Retry(s.Context(), s.rows.Database.Passing, work); err != nil {
		return fmt.Errorf("reading %s: %w", s.rows.Label, err)
	}
	return nil
}

func (s *databaseSource) describeTable(written plan.Value) error {
	name, err := database.ParseName(written.String())
	if err != nil {
		return err
	}
	describe := func() error {
		table, err := s.rows.Database.Describe(s.Context(), name)
		s.rows.From, s.rows.Columns, s.rows.Rows = name.SQL(s.rows.Database), table.Columns, table.Rows
		return err
	}
	if err = s.retry(describe); !errors.Is(err, database.ErrNoTable) {
		return err
	}
	// Names match in any letter case, if that leaves one.
	tables, _ := s.rows.Database.Tables(s.Context()) // without them the first error stands
	var matches []database.Name
	var known []string
	for _, table := range tables {
		if name.Schema == "" { // only in the connection's own schema
			table.Name.Schema = ""
		}
		if known = append(known, table.Name.String()); strings.EqualFold(table.Name.String(), name.String()) && table.Name != name {
			matches = append(matches, table.Name)
		}
	}
	if matches = slices.Compact(matches); len(matches) == 1 {
		name = matches[0]
		return s.retry(describe)
	}
	return written.Errorf("%w", err).WithHint(diag.Suggest(name.String(), known))
}

func (s *databaseSource) describeQuery(written plan.Value) error {
	template := strings.TrimRight(written.String(), "; \t\r\n")
	if template == "" {
		return errors.New("the query is empty")
	}
	describe := func(list string) error {
		query := strings.ReplaceAll(template, columnList, list)
		return s.retry(func() (err error) {
			s.rows.From, s.rows.Rows = dbscan.Subquery(query), -1
			s.rows.Columns, err = s.rows.Database.DescribeQuery(s.Context(), query)
			return err
		})
	}
	if s.rows.Columns == nil {
		if err := describe("*"); err != nil || s.declared.schema == nil || !strings.Contains(template, columnList) {
			return err
		}
	}
	var names []string
	for _, column := range s.rows.Columns {
		if s.declared.schema == nil || s.declared.schema.Index(column.Name) >= 0 {
			names = append(names, s.rows.Database.Quote(column.Name))
		}
	}
	return describe(cmp.Or(strings.Join(names, ", "), "*"))
}

// retypeLoose has the driver itself read a column as declared, where its values need not be of its own type.
func (s *databaseSource) retypeLoose() {
	for _, field := range slices.Concat(s.declared.schema, s.declared.types) {
		i := s.rows.Schema().Index(field.Name)
		if i < 0 || !s.rows.Columns[i].Loose || s.rows.Columns[i].Type.Equal(field.Type) {
			continue
		}
		column, to := &s.rows.Columns[i], field.Type
		plain := to.Kind == vec.Int64 || to.Kind == vec.Float64 || (isTime(to) && isTime(column.Type))
		if to.IsBytes() || (plain && !column.Type.IsBytes()) {
			column.Type, column.Comparisons = to, min(column.Comparisons, database.Nullness)
		}
	}
}

func (s *databaseSource) split(options plan.Value) error {
	if !options.IsSet() {
		return nil
	}
	name, parts := options.Get("column"), options.Get("parts")
	column, err := columnAt(name.Span, name.String(), s.rows.Schema())
	if err != nil {
		return err
	}
	if parts.Int() < 1 || parts.Int() > dbscan.MaxParts {
		return parts.Errorf("parts must be from 1 to %d", dbscan.MaxParts)
	}
	s.rows.Split = &dbscan.Split{Column: s.rows.Columns[column.Index], Parts: int(parts.Int()), Function: options.Get("function").String()}
	return diag.At(name.Span, s.rows.Split.Check()).Err()
}

// horizon gives a value that open transactions cannot get behind, or a warning that there is none.
func (s *databaseSource) horizon(ctx context.Context, name string) (horizon database.Horizon, _ error) {
	var column database.Column
	if position := s.rows.Schema().Index(name); position >= 0 {
		column = s.rows.Columns[position]
	}
	err := s.retry(func() (err error) {
		horizon, err = s.rows.Database.Horizon(ctx, column)
		return err
	})
	const risk = "so a row that is committed after one with a higher value may be missed; give the watermark an offset"
	switch {
	case horizon.Warning != "" || horizon.OneWriter || horizon.Value != nil:
	case column.Serial:
		horizon.Warning = fmt.Sprintf("%q is a serial number, %s", column.Name, risk)
	default:
		horizon.Warning = fmt.Sprintf("the watermark's column is not a time that comes unchanged from %s, %s", s.rows.Label, risk)
	}
	return horizon, err
}
