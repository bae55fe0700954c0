package align

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// checkColumns finds the columns that keys name, among those that the input fills.
func (a *aligner) checkColumns() {
	p, schema := &a.Properties, a.Definition.Schema
	a.Keys, p.NaturalKeys = a.columns("natural_keys", schema, p.NaturalKeys...)
	_, p.NonSCD2Columns = a.columns("non_scd2_columns", schema, p.NonSCD2Columns...)
	if len(a.problems) == 0 { // by default they are the natural keys
		_, p.BucketBy = a.columns("bucket_by", schema, p.BucketBy...)
	}
	for _, at := range a.Keys {
		switch field := schema[at]; {
		case a.makes(field.Name):
			a.fail("natural_keys", "weft computes the column %q, so it cannot be a natural key", field.Name)
		case field.Type.Contains(vec.Map):
			a.fail("natural_keys", "the natural key %q is %s, whose values cannot be compared", field.Name, field.Type)
		case has(p.NonSCD2Columns, field.Name):
			a.fail("non_scd2_columns", "%q is a natural key, so it never changes", field.Name)
		case (p.Mode == table.Merge || p.Mode == table.InsertOverwrite) && !a.Incremental && isRandom(a.Input, a.values[at]):
			a.problem("natural_keys", "the natural key %q is made by iwuuid(), so no row would ever match a stored one", field.Name).
				Hint = "use iw_rowid(...) of the columns that identify a row, or give the source a watermark"
		}
	}
	if p.SequenceBy == "" {
		return
	}
	if found, names := a.columns("sequence_by", schema, p.SequenceBy); len(found) > 0 {
		if p.SequenceBy = names[0]; schema[found[0]].Type.Contains(vec.Map) || schema[found[0]].Type.Kind == vec.Calendar {
			a.fail("sequence_by", "the sequence_by %q is %s, whose values have no order", names[0], schema[found[0]].Type)
		}
	}
}

// derive adds the columns that weft makes. They are computed from the others as those will be stored.
func (a *aligner) derive() {
	p, given := a.Properties, slices.Clone(a.Definition.Schema)
	names, values := given.Names(), a.values
	if a.flag != nil {
		names, values = append(names, "ziw_delete"), append(values, a.flag)
	}
	a.Rows = project(a.Input, names, values)
	if a.values = expr.Refs(given); a.flag != nil {
		a.flag = expr.Ref(a.Rows.Schema, len(given))
	}
	for _, item := range p.PartitionBy {
		a.partitionBy(item, given)
	}
	if p.RowID {
		a.makeRowID(given)
	}
	if p.HiveCompatible {
		a.makeBucket(given)
	}
	if a.marksDeletes() {
		a.make("delete_column", deletedColumn, expr.Lit(vec.Bool.Type(), false))
	}
	if p.SCD2 {
		a.make("scd", activeColumn, expr.Lit(vec.Bool.Type(), nil))
		a.make("scd", startColumn, expr.Lit(vec.Timestamp.Type(), nil))
		a.make("scd", endColumn, expr.Lit(vec.Timestamp.Type(), nil))
	}
}

func project(input *plan.Op, names []string, values []*expr.Expr) *plan.Op {
	if slices.Equal(names, input.Schema.Names()) && slices.EqualFunc(values, expr.Refs(input.Schema), (*expr.Expr).Equal) {
		return input
	}
	return plan.NewProject(input, names, values)
}

func (a *aligner) partitionBy(item string, given vec.Schema) {
	name := ""
	if at := find(given, item); at >= 0 {
		name = given[at].Name
	} else {
		bound, value, err := sql.BindNamed(a.text("partition_by", item), a.scope(given))
		if a.problems.Add(err); err != nil {
			return
		}
		if name = bound; has(a.derived, name) {
			a.make("partition_by", name, value)
		}
	}
	if has(a.Definition.PartitionBy, name) {
		a.fail("partition_by", "partition_by lists the column %q twice", name)
	}
	a.Definition.PartitionBy = append(a.Definition.PartitionBy, name)
}

func (a *aligner) makeRowID(given vec.Schema) {
	columns := refs(given, a.Properties.NaturalKeys)
	if len(columns) == 0 {
		columns = slices.DeleteFunc(expr.Refs(given), func(e *expr.Expr) bool { return a.makes(e.Name) })
	}
	c := calls{env: a.env, span: a.span("row_id")}
	if id := c.call("iw_rowid", columns...); c.err == nil {
		a.make("row_id", rowIDColumn, id)
	}
	a.problems.Add(c.err)
}

func (a *aligner) makeBucket(given vec.Schema) {
	c, number := calls{env: a.env, span: a.span("hive_compatible")}, vec.Int32.Type()
	hash := c.call("&", c.call("hive_hash", refs(given, a.Properties.BucketBy)...), expr.Lit(number, math.MaxInt32))
	if bucket := c.call("%", hash, expr.Lit(number, a.Properties.Buckets)); c.err == nil {
		a.make("hive_compatible", bucketColumn, bucket)
		a.Definition.PartitionBy = append(a.Definition.PartitionBy, bucketColumn)
	}
	a.problems.Add(c.err)
}

func refs(schema vec.Schema, names []string) (columns []*expr.Expr) {
	for _, name := range names {
		columns = append(columns, expr.Ref(schema, schema.Index(name)))
	}
	return columns
}

// make gives a column that a key asks for its value.
func (a *aligner) make(key, name string, value *expr.Expr) {
	at := a.Definition.Schema.Index(name)
	switch {
	case at >= 0 && a.Definition.Schema[at].Type.Equal(value.Type):
		a.values[at] = value
	case at >= 0 && !isReserved(name) && widens(value.Type, a.Definition.Schema[at].Type):
		cast, err := a.env.Cast(value, a.Definition.Schema[at].Type)
		a.values[at] = cast
		a.problems.Add(err)
	case at >= 0:
		a.fail(key, "Error in sync schema: the column %q of %s is %s, and must be %s", name, a.name(), a.Definition.Schema[at].Type, value.Type)
	case a.usersTable():
		a.fail(key, "Error in sync schema: %s lacks the column %q of type %s, and weft never adds one to a table that the user manages",
			a.name(), name, value.Type)
	default:
		if a.kept != nil && name == rowIDColumn {
			a.Warn(a.span(key), "the rows that "+a.name()+" already has get NULL in "+name)
		}
		a.add(name, value)
	}
}

// finish gives the rows their last form, and describes the merge.
func (a *aligner) finish() {
	p, schema := a.Properties, a.Definition.Schema
	names, values := schema.Names(), a.values
	if a.flag != nil {
		names, values = append(names, a.flag.Name), append(values, a.flag)
	}
	a.Rows = project(a.Rows, names, values)
	a.Measured = len(schema)
	for a.Measured > 0 && isReserved(schema[a.Measured-1].Name) && a.makes(schema[a.Measured-1].Name) {
		a.Measured--
	}
	if p.Mode != table.Merge {
		return
	}
	a.Rules = &rules.Spec{
		Schema: schema, Keys: a.Keys, Sequence: rules.None, Deleted: rules.None,
		Flagged: a.flag != nil, HardDelete: p.HardDelete, DeleteMissing: p.DeleteMissing, Zone: a.env.Zone, Now: a.env.Now,
	}
	if p.SequenceBy != "" {
		a.Rules.Sequence = schema.Index(p.SequenceBy)
	}
	if t := a.Sync.Truncations; t != nil {
		a.Rules.Truncations, a.Rules.DeleteColumn = t, schema.Index(p.DeleteColumn)
	}
	if a.marksDeletes() {
		a.Rules.Deleted = schema.Index(deletedColumn)
	}
	if p.SCD2 {
		a.Rules.History = &rules.History{
			Active: schema.Index(activeColumn), Start: schema.Index(startColumn), End: schema.Index(endColumn),
			Granularity: cmp.Or(p.Granularity, "second"), InPlace: a.inPlace(),
		}
	}
}

// inPlace returns the columns whose change makes no version. A computed one changes only with others, which decide.
func (a *aligner) inPlace() (positions []int) {
	names := slices.Concat(a.Properties.NonSCD2Columns, a.derived)
	for at, field := range a.Definition.Schema {
		isBeside := has(a.Made, field.Name) && slices.ContainsFunc(a.Properties.NonSCD2Columns, func(column string) bool {
			return besideName(column, field.Type) == field.Name
		})
		if isBeside || has(names, field.Name) || field.Name == rowIDColumn || field.Name == bucketColumn {
			positions = append(positions, at)
		}
	}
	return positions
}
