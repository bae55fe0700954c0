package align

import (
	"reflect"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// lay completes the definition with how rows are laid out.
func (a *aligner) lay() {
	p, d := &a.Properties, &a.Definition
	d.Compression, d.Comment, d.Labels = p.Compression, p.Comment, p.Labels
	if p.CSV != nil {
		d.CSV = *p.CSV
	}
	if !p.HiveCompatible {
		d.Buckets, d.BucketBy = p.Buckets, p.BucketBy
	} else if !a.usersTable() && !slices.ContainsFunc(p.BucketBy, func(name string) bool { return !has(p.NaturalKeys, name) }) {
		a.KeyedPartitions = []int{d.Schema.Index(bucketColumn)}
	}
	if a.kept != nil {
		d.Required = a.kept.Definition.Required
	}
	if a.usersTable() {
		stored := a.kept.Definition
		if d.Comment, d.Labels = stored.Comment, stored.Labels; len(d.PartitionBy) == 0 {
			d.PartitionBy = stored.PartitionBy
		}
	}
	_, d.IndexColumns = a.columns("index_columns", d.Schema, p.IndexColumns...)
	for i, name := range d.PartitionBy {
		field := d.Schema[d.Schema.Index(name)]
		if t := field.Type; t.IsFloat() || t.Kind == vec.Decimal || t.IsNested() || t.Kind == vec.Void {
			a.problem("partition_by", "the column %q is %s, which cannot partition a table", name, t).
				Hint = `partition by a named expression of it, such as "cast(floor(x) AS int) AS band"`
		}
		if has(d.BucketBy, name) {
			a.problem("buckets", "the column %q has one value in each partition, so it cannot choose a bucket", name).
				Hint = "set bucket_by to other columns"
		}
		if name != field.Name {
			d.PartitionBy[i] = field.Name
		}
	}
	if p.Mode == table.InsertOverwrite && len(p.NaturalKeys) == 0 && len(d.PartitionBy) == 0 {
		a.fail("sync", "insert_overwrite needs natural_keys or partition_by, to say which rows it replaces")
	}
	for _, term := range p.SortBy {
		key, err := sql.BindSortKey(a.text("sort_by", term), a.scope(d.Schema))
		a.problems.Add(err)
		a.SortBy = append(a.SortBy, key)
	}
}

// checkStored refuses the changes of keys that the stored rows do not fit.
func (a *aligner) checkStored() {
	if a.kept == nil {
		return
	}
	p, stored, was := a.Properties, a.kept.Definition, a.kept.Properties
	refuse := func(key, format string, args ...any) {
		if d := a.problem(key, format, args...); !a.usersTable() {
			d.Hint = "run with --full-refresh to build the table anew from the input"
		}
	}
	if !sameNames(stored.PartitionBy, a.Definition.PartitionBy) {
		refuse("partition_by", "%s is partitioned by %q, not by %q", a.name(), stored.PartitionBy, a.Definition.PartitionBy)
	} else if was != nil && !a.Rebuild && !a.samePartitions(was.PartitionBy) {
		refuse("partition_by", "the partitions of %s were computed as %q", a.name(), was.PartitionBy)
	}
	if a.usersTable() && a.Definition.Buckets != stored.Buckets {
		refuse("buckets", "weft never changes the buckets of a table that the user manages")
	}
	if p.SCD2 && stored.Schema.Index(startColumn) < 0 {
		refuse("scd", "%s was built without SCD 2, so its rows have no periods", a.name())
	}
	if was == nil || a.Rebuild || a.Sync.Reference {
		return
	}
	if was.Buckets != p.Buckets || !sameNames(was.BucketBy, p.BucketBy) {
		refuse("buckets", "%s has %d buckets, by %q", a.name(), was.Buckets, was.BucketBy)
	}
	if was.SCD2 && !p.SCD2 {
		refuse("scd", `%s keeps SCD 2 versions, which only sync = "merge" with scd = 2 can follow`, a.name())
	}
	if p.Mode == table.Merge && was.Mode == table.Merge && !sameSet(was.NaturalKeys, p.NaturalKeys) {
		refuse("natural_keys", "%s was merged by the natural_keys %q", a.name(), was.NaturalKeys)
	}
	if !reflect.DeepEqual(was.CSV, p.CSV) {
		refuse("csv", "the files of %s were written with other csv options", a.name())
	}
}

// samePartitions reports whether the partitions are computed as before, however that is spelled.
func (a *aligner) samePartitions(before []string) bool {
	bind := func(item string) *expr.Expr {
		_, value, _ := sql.BindNamed(a.text("partition_by", item), a.scope(a.Definition.Schema))
		return value
	}
	return len(a.derived) == 0 || (a.usersTable() && len(before) == 0) ||
		slices.EqualFunc(before, a.Properties.PartitionBy, func(was, is string) bool { return was == is || bind(was).Equal(bind(is)) })
}
