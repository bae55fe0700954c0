package nodes

import (
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

func databaseTargetOptions() []plan.Option {
	return []plan.Option{
		{Name: "connection", Summary: "The database that holds the table, by its name in weft.toml."},
		{Name: "staging_schema", Summary: "Where weft keeps its staging tables and its state. By default the table's schema."},
	}
}

// checkDatabaseTarget refuses the keys that are only for a database, or only for files.
func checkDatabaseTarget(o plan.Value) diag.List {
	if !o.Get("connection").IsSet() {
		problems := refuseKeys(o, databaseTargetOptions(), "needs connection")
		if missing := o.Get("on_missing_column"); missing.String() == "default" {
			problems.Add(missing.Errorf(`on_missing_column = "default" needs connection: only a database has defaults`))
		}
		return problems
	}
	keys := storageOptions()
	for _, name := range []string{"partition_by", "buckets", "bucket_by", "hive_compatible", "index_columns", "metadata_retention", "labels"} {
		keys = append(keys, plan.Option{Name: name})
	}
	problems := refuseKeys(o, keys, "does not apply to a table in a database")
	if sync := o.Get("sync"); sync.String() == "insert_overwrite" && len(o.Get("natural_keys").Items()) == 0 && !o.Get("reference").IsSet() {
		problems.Add(sync.Errorf("insert_overwrite into a database needs natural_keys, to say which rows it replaces"))
	}
	return problems
}
