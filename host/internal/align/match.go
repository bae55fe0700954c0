package align

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// source returns the input's column that fills one of the table's, or -1.
func (a *aligner) source(column string) int {
	for _, mapped := range a.Sync.Mapping {
		if has([]string{mapped.Column}, column) {
			return find(a.Input.Schema, mapped.From)
		}
	}
	return find(a.Input.Schema, column)
}

// match gives each of the table's columns its value from the input, or NULL where weft computes it.
func (a *aligner) match() {
	a.checkInput()
	a.nameDerived()
	used := make([]bool, len(a.Input.Schema))
	if column := a.Properties.DeleteColumn; column != "" {
		a.takeFlag(column, used)
	}
	if a.kept != nil {
		a.Definition.Schema = slices.Clone(a.kept.Definition.Schema)
		for _, field := range a.Definition.Schema {
			a.values = append(a.values, expr.Lit(field.Type, nil))
		}
		for at, field := range a.kept.Definition.Schema {
			a.fill(at, field, used)
		}
	}
	for from, field := range a.Input.Schema {
		if !used[from] && !a.makes(field.Name) {
			a.takeNew(from)
		}
	}
}

func (a *aligner) checkInput() {
	seen := map[string]bool{}
	for _, field := range a.Input.Schema {
		lower := strings.ToLower(field.Name)
		if seen[lower] {
			a.fail("input", "the input has two columns named %q, which a table cannot tell apart", field.Name)
		}
		seen[lower] = true
		// A join may have added a suffix.
		passes := slices.ContainsFunc(a.Audit, func(audit string) bool {
			return isReserved(audit) && strings.HasPrefix(lower+"_", strings.ToLower(audit)+"_")
		})
		if isReserved(lower) && !passes && !a.Sync.Reference {
			a.problem("input", "the column %q starts with ziw, which is kept for the columns that weft makes", field.Name).
				Hint = "rename or exclude it in the node before"
		}
	}
	for _, mapped := range a.Sync.Mapping {
		a.columns("mapping", a.Input.Schema, mapped.From)
		if !has([]string{mapped.Column}, a.Stored.Properties.DeleteColumn) {
			a.columns("mapping", a.Stored.Definition.Schema, mapped.Column)
		}
		if a.makes(mapped.Column) {
			a.fail("mapping", "weft computes the column %q, so nothing can be mapped to it", mapped.Column)
		}
	}
}

// nameDerived finds which of partition_by are expressions. They are bound again once the columns have their types.
func (a *aligner) nameDerived() {
	schema := slices.Clone(a.Input.Schema)
	if a.kept != nil {
		schema = slices.DeleteFunc(schema, func(f vec.Field) bool { return a.kept.Definition.Schema.Index(f.Name) >= 0 })
		schema = append(schema, a.kept.Definition.Schema...)
	}
	for _, item := range a.Properties.PartitionBy {
		if find(schema, item) >= 0 {
			continue
		}
		name, value, err := sql.BindNamed(a.text("partition_by", item), a.scope(schema))
		switch {
		case err != nil:
			a.problems.Add(err)
		case value.Op == expr.Column && strings.EqualFold(value.Name, name):
		case value.IsVolatile():
			a.fail("partition_by", "the partition %q would differ each time it is computed", name)
		case isReserved(name):
			a.fail("partition_by", "the name %q starts with ziw, which is kept for the columns that weft makes", name)
		case has(a.derived, name) || (a.Input.Schema.Index(name) >= 0 && !a.Sync.Reference):
			a.fail("partition_by", "there would be two columns named %q", name)
		default:
			a.derived = append(a.derived, name)
		}
	}
}

func (a *aligner) scope(schema vec.Schema) sql.Options {
	options, qualifier := a.SQL, ""
	if len(options.Scope) > 0 {
		qualifier = options.Scope[0].Qualifier
	}
	options.Scope = expr.ScopeOf(qualifier, schema)
	return options
}

// makes reports whether the target computes a column itself.
func (a *aligner) makes(name string) bool {
	p := a.Properties
	switch strings.ToLower(name) {
	case rowIDColumn:
		return p.RowID
	case bucketColumn:
		return p.HiveCompatible
	case deletedColumn:
		return a.marksDeletes()
	case activeColumn, startColumn, endColumn:
		return p.SCD2
	}
	return has(a.derived, name)
}

// marksDeletes reports whether the table's ziw_is_deleted is its own, and not one that passes through.
func (a *aligner) marksDeletes() bool {
	p := a.Properties
	if (p.DeleteColumn != "" || p.DeleteMissing) && !p.HardDelete {
		return true
	}
	return a.kept != nil && a.kept.Definition.Schema.Index(deletedColumn) >= 0 && a.Input.Schema.Index(deletedColumn) < 0
}

func (a *aligner) takeFlag(column string, used []bool) {
	from := a.source(column)
	if from < 0 {
		a.columns("delete_column", a.Input.Schema, column)
		return
	}
	field := a.Input.Schema[from]
	if field.Type.Kind != vec.Bool && field.Type.Kind != vec.Void {
		a.problem("delete_column", "the delete_column %q must be boolean, not %s", field.Name, field.Type).
			Hint = "derive one first, such as op = 'D' AS deleted"
		return
	}
	c := calls{env: a.env, span: a.span("delete_column")}
	used[from], a.flag = true, c.call("coalesce", expr.Ref(a.Input.Schema, from), expr.Lit(vec.Bool.Type(), false))
	a.problems.Add(c.err)
}

// fill finds the value of a stored column.
func (a *aligner) fill(at int, field vec.Field, used []bool) {
	from := a.source(field.Name)
	switch {
	case a.makes(field.Name):
	case from >= 0:
		used[from] = true
		a.convert(at, expr.Ref(a.Input.Schema, from))
	case a.identifies(field.Name) || has(a.kept.Definition.Required, field.Name):
		a.fail("input", "Error in sync schema: the input lacks the column %q, which %s cannot do without", field.Name, a.name())
	case isReserved(field.Name) || has(a.Made, field.Name) || a.Sync.OnMissingColumn == "null":
	default:
		a.problem("input", "Error in sync schema: %s has the column %q, which the input lacks", a.name(), field.Name).
			Hint = `set on_missing_column = "null" to store NULL in it`
	}
}

// identifies reports whether a column decides which stored row an incoming one replaces.
func (a *aligner) identifies(column string) bool {
	p := a.Properties
	if p.Mode == table.InsertOverwrite && len(p.NaturalKeys) == 0 {
		return has(a.kept.Definition.PartitionBy, column)
	}
	return (p.Mode == table.Merge || p.Mode == table.InsertOverwrite) && (has(p.NaturalKeys, column) || has([]string{p.SequenceBy}, column))
}

// takeNew deals with an input column that the table lacks.
func (a *aligner) takeNew(from int) {
	field, usual := a.Input.Schema[from], "fail"
	switch {
	case a.Sync.Reference:
		usual = "ignore"
	case a.Properties.Mode == table.Merge && !a.usersTable():
		usual = "add"
	}
	switch policy := cmp.Or(a.Sync.OnNewColumn, usual); {
	case a.kept != nil && policy == "ignore":
	case a.Definition.Schema.Index(field.Name) >= 0 && a.Sync.Reference: // mapping fills it from another
	case a.kept != nil && policy == "fail":
		d := a.problem("input", "Error in sync schema: the input has the column %q, which %s lacks", field.Name, a.name())
		if d.Hint = `set on_new_column to "add" or "ignore"`; a.usersTable() {
			d.Hint = `add it to the table, or set on_new_column = "ignore"`
		}
	case a.Sync.Reference && isReserved(field.Name):
		a.fail("input", "the column %q starts with ziw, which is kept for the columns that weft makes", field.Name)
	default:
		a.add(field.Name, expr.Ref(a.Input.Schema, from))
	}
}

func (a *aligner) add(name string, value *expr.Expr) {
	a.Definition.Schema, a.values = append(a.Definition.Schema, vec.Field{Name: name, Type: value.Type}), append(a.values, value)
}

// convert gives a stored column a value, which may be of another type.
func (a *aligner) convert(at int, value *expr.Expr) {
	field, policy := a.Definition.Schema[at], a.Sync.OnTypeMismatch
	if value.Type.Equal(field.Type) {
		a.values[at] = value
		return
	}
	if a.Sync.Reference && policy == "" && value.Type.Kind != vec.Void {
		a.problem("input", "Error in sync schema: the column %q of %s is %s, but the input's %q is %s",
			field.Name, a.name(), field.Type, value.Name, value.Type).Hint = "cast it first, or set on_type_mismatch"
		return
	}
	if policy == "" || a.identifies(field.Name) {
		policy = "fail" // rows whose keys became NULL would replace each other
	}
	c := &calls{env: a.env, span: a.span("on_type_mismatch")}
	cast, exact := lossless(c, value, field.Type)
	null := expr.Lit(field.Type, nil)
	switch {
	case cast != nil && exact == nil:
		a.values[at] = cast
	case cast == nil && policy == "fail":
		a.problem("input", "Error in sync schema: the column %q of %s is %s, which cannot hold the input's %s",
			field.Name, a.name(), field.Type, value.Type).Hint = `cast it first, or set on_type_mismatch to "null" or "add_column"`
	case policy == "fail":
		a.values[at] = c.call("case", exact, cast, c.call("isnull", value), null, a.mismatch(c, field, value))
	case cast != nil:
		a.values[at] = c.call("case", exact, cast, null)
		value = c.call("case", exact, expr.Lit(value.Type, nil), value)
		fallthrough
	default:
		if policy == "add_column" && c.err == nil {
			a.putBeside(field.Name, value)
		}
	}
	a.problems.Add(c.err)
}

// mismatch returns the expression that fails the run for a value.
func (a *aligner) mismatch(c *calls, field vec.Field, value *expr.Expr) *expr.Expr {
	const shown = 200
	text := vec.String.Type()
	before := `Error in sync schema: the column "` + field.Name + `" of ` + a.name() + " is " + field.Type.String() +
		", which cannot hold this " + value.Type.String() + " without loss: "
	written := c.call("left", c.tryCast(value, text), expr.Lit(vec.Int32.Type(), shown))
	return c.call("raise_error", c.call("concat", expr.Lit(text, before), written))
}

var notInName = regexp.MustCompile(`\W+`)

func besideName(column string, t vec.Type) string {
	if t.Kind == vec.String {
		return column + "_varchar"
	}
	return column + "_" + strings.TrimRight(notInName.ReplaceAllString(t.String(), "_"), "_")
}

// putBeside stores the values that a column cannot hold in one named for their type.
func (a *aligner) putBeside(column string, value *expr.Expr) {
	name := besideName(column, value.Type)
	switch at := a.Definition.Schema.Index(name); {
	case a.source(name) >= 0 || (at >= 0 && !has(a.Made, name)) || (at >= 0 && !a.Definition.Schema[at].Type.Equal(value.Type)):
		a.problems.Add(diag.Errorf(a.span("on_type_mismatch"), "the values that %q cannot hold would go to %q, but that name is taken", column, name))
	case at >= 0:
		a.values[at] = value
	default:
		a.add(name, value)
		a.Made = append(a.Made, name)
	}
}
