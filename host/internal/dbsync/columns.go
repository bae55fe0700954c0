package dbsync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/align"
	"github.com/weft/weft/host/internal/audit"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// column is one that the target fills.
type column struct {
	database.Column
	// declared is what follows its name in DDL.
	declared string
	// isNew says that the table has still to get it.
	isNew bool
}

func plain(columns []column) []database.Column {
	return each(columns, func(c column) database.Column { return c.Column })
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func pick[T any](items []T, positions []int) []T {
	return each(positions, func(at int) T { return items[at] })
}

// typed gives a stored column the type that weft writes it as, since a database may hold several in one of its own.
func (j *job) typed(c database.Column) database.Column {
	want := c.Type
	switch name := strings.ToLower(c.Name); {
	case !j.flavor.looseTypes:
	case (name == "ziw_active" || name == "ziw_is_deleted") && c.Type.IsInteger():
		want = vec.Bool.Type()
	case (name == "ziw_target_start_timestamp" || name == "ziw_target_end_timestamp") && c.Type.Kind == vec.TimestampNTZ:
		want = vec.Timestamp.Type()
	}
	if made, ok := j.record.column(c.Name); ok && made.Described == c.Native {
		if t, err := vec.ParseType(made.Type); err == nil {
			want = t
		}
	}
	if want.Equal(c.Type) {
		return c
	}
	return database.Column{Field: vec.Field{Name: c.Name, Type: want}, Native: c.Native, NotNull: c.NotNull}
}

// leaves reports whether a stored column is left to the database, which gives it its default.
func (j *job) leaves(c database.Column) bool {
	named := func(name string) bool { return strings.EqualFold(strings.Trim(name, "`"), c.Name) }
	p := j.Sync.Properties
	if j.Sync.Reference {
		p = plan.Properties(j.record.Properties)
	}
	if j.Input.Schema.Index(c.Name) >= 0 || strings.HasPrefix(strings.ToLower(c.Name), "ziw") ||
		slices.ContainsFunc(j.Sync.Mapping, func(m plan.Mapped) bool { return named(m.Column) }) ||
		slices.ContainsFunc(p.NaturalKeys, named) || named(p.SequenceBy) || (j.record != nil && slices.Contains(j.record.Made, c.Name)) {
		return false
	}
	return c.Serial || j.Sync.OnMissingColumn == "default" || (j.Sync.OnMissingColumn == "null" && c.NotNull)
}

func (j *job) align(context.Context) (err error) {
	request := j.Request.Request.Request
	if j.found != nil {
		request.Stored = &align.Stored{}
		schema := &request.Stored.Definition.Schema
		for _, c := range j.found.Columns {
			if schema.Index(c.Name) >= 0 {
				return fmt.Errorf("%s has two columns named %q in some letter case, which weft cannot tell apart", j.name, c.Name)
			}
			if !j.leaves(c) {
				*schema = append(*schema, j.typed(c).Field)
			}
		}
		if j.record != nil {
			request.Stored.Properties, request.Stored.Made = new(plan.Properties(j.record.Properties)), j.record.Made
		}
	}
	j.aligned, err = align.Align(request)
	return err
}

// keepsColumns reports whether the table's columns stand, rather than the input's.
func (j *job) keepsColumns() bool {
	return j.found != nil && (!j.aligned.Rebuild || j.Sync.Reference || isUsers(j.aligned.Properties.Managed))
}

// layColumns finds or names the database's type for each column.
func (j *job) layColumns(ctx context.Context) error {
	collations, err := j.inspect(ctx)
	if err != nil {
		return err
	}
	var problems diag.List
	for at, field := range j.aligned.Definition.Schema {
		c, err := j.layColumn(field, slices.Contains(j.aligned.Keys, at))
		if err != nil {
			problems.Add(diag.At(j.Sync.Table.Span, fmt.Errorf("the column %q: %w", field.Name, err)))
		}
		if upper := strings.ToUpper(c.declared); !c.isNew && collations[c.Name] != "" && !strings.Contains(upper, "COLLATE") && upper != "JSON" {
			c.declared += " COLLATE " + j.DB.Quote(collations[c.Name])
		}
		j.columns = append(j.columns, c)
	}
	if len(j.columns) == 0 {
		return fmt.Errorf("the input fills no column of %s", j.name)
	}
	return problems.Err()
}

func (j *job) layColumn(field vec.Field, key bool) (column, error) {
	if j.keepsColumns() {
		if at := slices.IndexFunc(j.found.Columns, func(c database.Column) bool { return c.Name == field.Name }); at >= 0 {
			return j.storedColumn(j.found.Columns[at])
		}
	}
	native, err := j.DB.ColumnType(field.Type, key)
	if field.Name = j.spell(field.Name); err == nil {
		err = j.flavor.checkName(field.Name)
	}
	return column{Column: database.Column{Field: field, Native: native}, declared: native, isNew: true}, err
}

func (j *job) storedColumn(described database.Column) (column, error) {
	c := column{Column: j.typed(described), declared: described.Native}
	if j.flavor.looseTypes && strings.EqualFold(c.declared, "any") {
		c.declared = "" // outside a strict table, ANY turns '007' into 7
	}
	if from := j.Input.Schema.Index(c.Name); from >= 0 && j.CaseSensitive && !j.AlignCase && j.Input.Schema[from].Name != c.Name {
		return c, fmt.Errorf("the input spells it %q; rename it, or set dt_case_sensitive_schema_alignment = true", j.Input.Schema[from].Name)
	}
	if j.aligned.Properties.Mode == table.Merge && c.Type.IsNested() && !c.Type.Equal(described.Type) {
		return c, fmt.Errorf("a merge cannot read %s back from %s; store to_json of it", c.Type, c.Native)
	}
	return c, nil
}

// inspect refuses a table that cannot roll back. It returns the collations that staged columns need, by column.
func (j *job) inspect(ctx context.Context) (map[string]string, error) {
	if j.found == nil || !j.flavor.mysql {
		return nil, nil
	}
	where := " WHERE table_schema = " + j.text(j.name.Schema) + " AND table_name = " + j.text(j.name.Table)
	engines, err := j.texts(ctx, "SELECT e.engine FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine"+
		where+" AND e.transactions <> 'YES'", 1)
	if err != nil {
		return nil, err
	}
	if len(engines) > 0 {
		return nil, fmt.Errorf("%s has the engine %s, which cannot undo a run that fails; change it to InnoDB", j.name, engines[0][0])
	}
	rows, err := j.texts(ctx, "SELECT column_name, collation_name FROM information_schema.columns"+where, 2)
	collations := map[string]string{}
	for _, row := range rows {
		collations[row[0]] = row[1]
	}
	return collations, err
}

// replaces reports whether the table must be made anew. One whose columns stay keeps its grants, indexes and views.
func (j *job) replaces() bool {
	return j.found != nil && !j.keepsColumns() && !slices.EqualFunc(j.columns, j.found.Columns, func(c column, stored database.Column) bool {
		made, ok := j.record.column(stored.Name)
		return ok && c.Name == stored.Name && made.Declared == c.declared && made.Described == stored.Native
	})
}

func (j *job) schemaChanges() (changes []string) {
	if j.found == nil {
		return nil
	}
	before, after := database.SchemaOf(each(j.found.Columns, j.typed)), database.SchemaOf(plain(j.columns))
	for _, field := range after {
		if at := before.Index(field.Name); at < 0 {
			changes = append(changes, j.Hide("added "+field.Name+" "+field.Type.String()))
		} else if !before[at].Type.Equal(field.Type) {
			changes = append(changes, j.Hide("changed "+field.Name+" to "+field.Type.String()))
		}
	}
	for _, field := range before {
		if after.Index(field.Name) < 0 && !j.keepsColumns() {
			changes = append(changes, j.Hide("dropped "+field.Name))
		}
	}
	return changes
}

// shapes returns the table as the audit trail follows it, before and after a commit.
func (j *job) shapes(next *record) (before, after audit.Shape) {
	after = audit.Shape{
		Name: j.label(), Format: j.DB.Name(), Owner: next.Owner, Properties: &next.Properties, Columns: database.SchemaOf(plain(j.columns)),
	}
	if j.found == nil {
		return before, after
	}
	before = audit.Shape{Name: after.Name, Format: after.Format, Columns: database.SchemaOf(each(j.found.Columns, j.typed))}
	if j.record != nil {
		before.Owner, before.Properties = j.record.Owner, &j.record.Properties
	}
	for _, field := range before.Columns {
		if j.keepsColumns() && after.Columns.Index(field.Name) < 0 {
			after.Columns = append(after.Columns, field)
		}
	}
	return before, after
}
