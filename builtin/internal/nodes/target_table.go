package nodes

import (
	"cmp"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// syncOptions are the keys that say how an input meets a table. A reference may have them too.
func syncOptions() []plan.Option {
	return []plan.Option{
		{Name: "table", Summary: "The table to write, as schema.table."},
		{Name: "reference", Summary: "Another pipeline's table to write into, with that table's properties."},
		{Name: "mapping", Summary: "For columns of the reference, the input's columns that fill them.", Kind: plan.ColumnName, Keyed: true},
		{
			Name: "sync", Summary: "What becomes of stored rows. By default overwrite, or with reference the table's own.",
			Choices: []string{"overwrite", "append", "merge", "insert_overwrite"},
		},
		{Name: "natural_keys", Summary: "The columns that tell one row from another.", Kind: plan.ColumnName, List: true},
		{Name: "sequence_by", Summary: "The column that orders the rows of a key.", Kind: plan.ColumnName},
		{Name: "delete_column", Summary: "A boolean column that says a row is a delete.", Kind: plan.ColumnName},
		{Name: "delete_missing", Summary: "Take the input as a full snapshot, and delete the keys that it lacks.", Kind: plan.Flag},
		{Name: "allow_empty", Summary: "Let an empty snapshot delete every key.", Kind: plan.Flag},
		{Name: "on_new_column", Summary: "What to do with a column that the table lacks.", Choices: []string{"add", "fail", "ignore"}},
		{Name: "on_missing_column", Summary: "What to do when the input lacks a column.", Choices: []string{"fail", "null", "default"}},
		{Name: "on_type_mismatch", Summary: "What to do with a value that its column cannot hold.", Choices: []string{"fail", "null", "add_column"}},
		{Name: "history", Summary: "Also append each run's input to the table of this name and _history.", Kind: plan.Flag},
	}
}

// ownerOptions are the keys that only a table's owner sets, beside those that a file has too.
func ownerOptions() []plan.Option {
	return []plan.Option{
		{Name: "scd", Summary: "1 keeps each key's latest row, and 2 its versions.", Kind: plan.Integer},
		{Name: "granularity", Summary: "The shortest period of a version. By default dt_scd2_granularity.", Choices: plan.Granularities()},
		{Name: "non_scd2_columns", Summary: "The columns whose change makes no version.", Kind: plan.ColumnName, List: true},
		{Name: "hard_delete", Summary: "Remove deleted rows, instead of marking them.", Kind: plan.Flag},
		{Name: "partition_by", Summary: "The columns or named expressions that part the files.", Kind: plan.NamedExpression, List: true},
		{Name: "buckets", Summary: "How many buckets the rows are dealt into.", Kind: plan.Integer},
		{Name: "bucket_by", Summary: "The columns that choose the bucket. By default the natural keys.", Kind: plan.ColumnName, List: true},
		{Name: "hive_compatible", Summary: "Make the buckets a partition, ziw_sec_p, by Hive's hash.", Kind: plan.Flag},
		{Name: "index_columns", Summary: "The columns that get bloom filters.", Kind: plan.ColumnName, List: true},
		{
			Name: "managed", Summary: "Who creates and alters the table. By default weft.",
			Choices: []string{plan.ManagedByWeft, plan.UserWithData, plan.UserWithoutData},
		},
		{Name: "row_id", Summary: "Add ziw_row_id, a stable hash of the natural keys.", Kind: plan.Flag},
		{Name: "metadata_retention", Summary: "For how many days the catalog keeps column statistics.", Kind: plan.Integer},
		{Name: "labels", Summary: "Names and values stored with the table.", Keyed: true},
	}
}

// refuseKeys reports those of some keys that are set.
func refuseKeys(options plan.Value, keys []plan.Option, why string) (problems diag.List) {
	for _, key := range keys {
		if v := options.Get(key.Name); v.IsSet() {
			problems.Add(diag.Errorf(v.KeySpan, "%s %s", key.Name, why))
		}
	}
	return problems
}

// writeTable describes a target that is a table, which the host then checks against the input and what is stored.
func writeTable(b plan.Builder, input *plan.Op) (*plan.Op, error) {
	o := b.Options()
	sync := plan.Sync{
		Table: o.Get("table").Text(), Path: o.Get("path").Text(), Format: o.Get("format").String(), Options: o,
		History: o.Get("history").Bool(), AllowEmpty: o.Get("allow_empty").Bool(), Properties: tableProperties(b),
		OnNewColumn: o.Get("on_new_column").String(), OnMissingColumn: o.Get("on_missing_column").String(),
		OnTypeMismatch: o.Get("on_type_mismatch").String(), Connection: o.Get("connection").Text(), StagingSchema: o.Get("staging_schema").String(),
	}
	problems := append(checkTableValues(o), checkDatabaseTarget(o)...)
	if reference := o.Get("reference"); reference.IsSet() {
		sync.Table, sync.Reference = reference.Text(), true
		owners := slices.Concat(ownerOptions(), storageOptions(), []plan.Option{{Name: "table"}})
		problems.Add(refuseKeys(o, owners, "cannot stand beside reference, which writes with the table's own properties").Err())
	}
	if !sync.Reference {
		problems.Add(followChanges(&sync.Properties, input))
		sync.Truncations = truncationsFor(sync.Properties, input)
	}
	for _, item := range o.Get("mapping").Items() {
		sync.Mapping = append(sync.Mapping, plan.Mapped{Column: item.Key, From: item.String()})
	}
	if csv := o.Get("csv"); csv.IsSet() && !sync.Reference {
		options, err := csvOptionsOf(csv, format.Format{Name: cmp.Or(sync.Format, "delta")})
		sync.CSV = &options
		problems.Add(err)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return b.Sync(input, sync)
}

func tableProperties(b plan.Builder) plan.Properties {
	o := b.Options()
	list := func(key string) (items []string) {
		for _, item := range o.Get(key).Items() {
			items = append(items, item.String())
		}
		return items
	}
	p := plan.Properties{
		Mode: table.Operation(o.Get("sync").String()), Managed: o.Get("managed").String(),
		NaturalKeys: list("natural_keys"), SequenceBy: o.Get("sequence_by").String(),
		SCD2: o.Get("scd").Int() == 2, Granularity: o.Get("granularity").String(), NonSCD2Columns: list("non_scd2_columns"),
		DeleteColumn: o.Get("delete_column").String(), HardDelete: o.Get("hard_delete").Bool(), DeleteMissing: o.Get("delete_missing").Bool(),
		RowID: o.Get("row_id").Bool(), PartitionBy: list("partition_by"), SortBy: list("sort_by"),
		Buckets: int(o.Get("buckets").Int()), BucketBy: list("bucket_by"), HiveCompatible: o.Get("hive_compatible").Bool(),
		IndexColumns: list("index_columns"), Compression: o.Get("compression").String(),
		MetadataRetention: o.Get("metadata_retention").Int(), Comment: o.Get("comment").String(),
	}
	if p.SCD2 && p.Granularity == "" {
		p.Granularity = b.Config("dt_scd2_granularity").String()
	}
	for _, label := range o.Get("labels").Items() {
		if p.Labels == nil {
			p.Labels = map[string]string{}
		}
		p.Labels[label.Key] = label.String()
	}
	return p
}

// checkTableValues refuses the values that would be taken for a missing key.
func checkTableValues(o plan.Value) (problems diag.List) {
	const maxRetentionDays = 36_500
	if scd := o.Get("scd"); scd.IsSet() && scd.Int() != 1 && scd.Int() != 2 {
		problems.Add(scd.Errorf("scd must be 1 or 2"))
	}
	if buckets := o.Get("buckets"); buckets.IsSet() && buckets.Int() < 1 {
		problems.Add(buckets.Errorf("buckets must be at least 1"))
	}
	if days := o.Get("metadata_retention"); days.Int() < 0 || days.Int() > maxRetentionDays {
		problems.Add(days.Errorf("metadata_retention must be from 0 to %d days", maxRetentionDays))
	}
	for _, key := range []string{"path", "format", "sequence_by", "delete_column", "connection", "staging_schema"} {
		if v := o.Get(key); v.IsSet() && v.String() == "" {
			problems.Add(v.Errorf("%s is empty", key))
		}
	}
	return problems
}
