package config

import "github.com/weft/weft/host/plan"

func icebergSettings() []setting {
	return []setting{
		{Option: plan.Option{Name: "iceberg_catalog", Summary: "The catalog of Iceberg tables: sqlite:PATH, postgres://... or a REST URL."}},
		{Option: plan.Option{Name: "iceberg_catalog_name", Summary: "A SQL catalog's name, or a REST catalog's warehouse."}},
		{Option: plan.Option{Name: "iceberg_token", Summary: "A REST catalog's bearer token."}, secret: true},
		{Option: plan.Option{Name: "iceberg_credential", Summary: "ID:SECRET, for which a REST catalog gives a token."}, secret: true},
		{Option: plan.Option{Name: "iceberg_scope", Summary: "That token's OAuth scope. By default catalog."}},
	}
}
