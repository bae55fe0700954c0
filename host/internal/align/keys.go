package align

import (
	"cmp"
	"slices"

	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// maxBuckets is Spark's own limit.
const maxBuckets = 100_000

// settle decides which properties are in force, and whether the stored rows and columns stay.
func (a *aligner) settle() {
	a.Properties = a.Sync.Properties
	if a.Sync.Reference {
		a.inherit()
	}
	p := &a.Properties
	p.Mode, p.Managed = cmp.Or(p.Mode, table.Overwrite), cmp.Or(p.Managed, plan.ManagedByWeft)
	if p.Buckets > 0 && len(p.BucketBy) == 0 {
		p.BucketBy = p.NaturalKeys
	}
	refresh := a.FullRefresh && !a.Sync.Side && !a.Sync.Reference
	if a.FullRefresh && a.Sync.Reference {
		a.Warn(a.span("reference"), "only a full refresh of the pipeline that owns "+a.name()+" builds it anew")
	}
	first := a.Stored != nil && a.Stored.Properties == nil
	a.Rebuild = refresh || p.Mode == table.Overwrite || (first && p.Managed == plan.UserWithoutData)
	if a.Stored != nil && (!a.Rebuild || a.Sync.Reference || a.usersTable()) {
		a.kept, a.Made = a.Stored, slices.Clone(a.Stored.Made)
	}
	switch {
	case a.Rebuild && p.Managed == plan.UserWithData && refresh:
		a.fail("managed", "a full refresh would empty %s, which is managed as user_with_data", a.name())
	case a.Rebuild && p.Managed == plan.UserWithData:
		a.problem("managed", "an overwrite would empty %s, which is managed as user_with_data", a.name()).
			Hint = `set sync to "append", "merge" or "insert_overwrite"`
	case a.Stored == nil && a.usersTable():
		a.fail("table", "there is no table %s, and weft never creates one that the user manages", a.name())
	}
}

// inherit takes the properties of the table that a reference names. Those that describe the input stay the target's.
func (a *aligner) inherit() {
	own, p := a.Sync.Properties, *a.Stored.Properties
	p.Mode, p.DeleteMissing = cmp.Or(own.Mode, p.Mode), own.DeleteMissing
	if len(p.NaturalKeys) == 0 {
		p.NaturalKeys = own.NaturalKeys
	} else if len(own.NaturalKeys) > 0 && !sameSet(p.NaturalKeys, own.NaturalKeys) {
		a.fail("natural_keys", "%s has the natural_keys %q, which a reference follows", a.name(), p.NaturalKeys)
	}
	if p.SequenceBy == "" {
		p.SequenceBy = own.SequenceBy
	} else if own.SequenceBy != "" && !has([]string{own.SequenceBy}, p.SequenceBy) {
		a.fail("sequence_by", "%s has the sequence_by %q, which a reference follows", a.name(), p.SequenceBy)
	}
	if own.DeleteColumn != "" || a.source(p.DeleteColumn) < 0 {
		p.DeleteColumn = own.DeleteColumn
	}
	if p.Mode != table.Merge {
		if p.SCD2 {
			a.fail("sync", `%s keeps SCD 2 versions, so only sync = "merge" can write to it`, a.name())
		}
		p.SequenceBy, p.DeleteColumn = own.SequenceBy, own.DeleteColumn
	}
	deletes := p.DeleteColumn != "" || p.DeleteMissing
	if deletes && !p.HardDelete && a.Stored.Definition.Schema.Index(deletedColumn) < 0 {
		a.fail("reference", "%s takes no deletes, since its owner sets neither delete_column nor delete_missing", a.name())
	}
	a.Properties = p
}

func sameSet(stored, written []string) bool {
	return len(stored) == len(written) && !slices.ContainsFunc(stored, func(name string) bool { return !has(written, name) })
}

// checkKeys refuses the keys that contradict each other, or that would do nothing.
func (a *aligner) checkKeys() {
	p, s := a.Properties, a.Sync
	merges, own := p.Mode == table.Merge, !s.Reference
	for _, rule := range []struct {
		broken       bool
		key, message string
	}{
		{merges && len(p.NaturalKeys) == 0, "sync", "a merge needs natural_keys, the columns that tell one row from another"},
		{!merges && p.SequenceBy != "", "sequence_by", `sequence_by needs sync = "merge"`},
		{!merges && p.SCD2, "scd", `scd = 2 needs sync = "merge"`},
		{!merges && p.DeleteColumn != "", "delete_column", `delete_column needs sync = "merge"`},
		{!merges && p.DeleteMissing, "delete_missing", `delete_missing needs sync = "merge"`},
		{!p.SCD2 && p.Granularity != "", "granularity", "granularity needs scd = 2"},
		{!p.SCD2 && len(p.NonSCD2Columns) > 0, "non_scd2_columns", "non_scd2_columns needs scd = 2"},
		{p.SCD2 && p.HardDelete, "hard_delete", "hard_delete is for SCD 1: with scd = 2 a delete makes a version"},
		{own && p.HardDelete && p.DeleteColumn == "" && !p.DeleteMissing, "hard_delete", "hard_delete needs delete_column or delete_missing"},
		{s.AllowEmpty && !p.DeleteMissing, "allow_empty", "allow_empty needs delete_missing = true"},
		{p.Buckets < 0 || p.Buckets > maxBuckets, "buckets", "buckets must be from 1 to 100000"},
		{p.Buckets == 0 && len(p.BucketBy) > 0, "bucket_by", "bucket_by needs buckets"},
		{p.Buckets == 0 && p.HiveCompatible, "hive_compatible", "hive_compatible needs buckets"},
		{p.Buckets > 0 && len(p.BucketBy) == 0, "buckets", "buckets needs bucket_by or natural_keys"},
		{own && len(s.Mapping) > 0, "mapping", "mapping needs reference"},
		{a.usersTable() && s.OnNewColumn == "add", "on_new_column", "weft never adds a column to a table that the user manages"},
		{a.usersTable() && s.OnTypeMismatch == "add_column", "on_type_mismatch", "weft never adds a column to a table that the user manages"},
		{a.usersTable() && p.Comment != "", "comment", "weft never changes the comment of a table that the user manages"},
		{a.usersTable() && len(p.Labels) > 0, "labels", "weft never changes the labels of a table that the user manages"},
	} {
		if rule.broken {
			a.fail(rule.key, "%s", rule.message)
		}
	}
	if p.Mode == table.Overwrite && own && !a.usersTable() && (s.OnNewColumn == "fail" || s.OnNewColumn == "ignore") {
		a.Warn(a.span("on_new_column"), "an overwrite takes the new schema, whatever on_new_column says")
	}
}
