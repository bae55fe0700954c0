// Package builtin assembles the nodes, functions, formats and stores that weft ships with.
package builtin

import (
	"github.com/weft/weft/builtin/internal/databases/mysql"
	"github.com/weft/weft/builtin/internal/databases/postgres"
	"github.com/weft/weft/builtin/internal/databases/sqlite"
	"github.com/weft/weft/builtin/internal/formats/avro"
	"github.com/weft/weft/builtin/internal/formats/csv"
	"github.com/weft/weft/builtin/internal/formats/json"
	"github.com/weft/weft/builtin/internal/formats/orc"
	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/funcs"
	"github.com/weft/weft/builtin/internal/nodes"
	"github.com/weft/weft/builtin/internal/stores/cloud"
	"github.com/weft/weft/builtin/internal/stores/local"
	"github.com/weft/weft/builtin/internal/tables/delta"
	"github.com/weft/weft/builtin/internal/tables/folder"
	"github.com/weft/weft/builtin/internal/tables/iceberg"
	"github.com/weft/weft/builtin/internal/tables/uniform"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/registry"
	"github.com/weft/weft/host/table"
)

// Registry returns a new registry of everything built in.
func Registry() *registry.Registry {
	return &registry.Registry{
		Nodes:     nodes.All(),
		Functions: funcs.All(),
		Formats:   []format.Format{parquet.Format(), csv.Format(), json.Format(), avro.Format(), orc.Format()},
		Tables: []table.Format{
			uniform.Format(), delta.Format(), iceberg.Format(),
			folder.Format("parquet"), folder.Format("orc"), folder.Format("avro"), folder.Format("json"), folder.Format("csv"),
		},
		Stores:    append(cloud.Providers(), local.Provider()),
		Databases: []database.Driver{postgres.Driver(), mysql.Driver(), sqlite.Driver()},
	}
}
