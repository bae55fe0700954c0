package maintain

import (
	"fmt"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// definitionOf returns the latest version's definition, with what only weft's record has.
func definitionOf(t *lake.Table) table.Definition {
	d := t.Latest.Definition()
	if t.Record == nil {
		return d
	}
	// Another writer may have removed a column since.
	columns := func(names []string) (found []string) {
		for _, name := range names {
			if at := d.Schema.Index(name); at >= 0 {
				found = append(found, d.Schema[at].Name)
			}
		}
		return found
	}
	p := t.Record.Properties
	d.IndexColumns, d.Compression = columns(p.IndexColumns), p.Compression
	if p.CSV != nil {
		d.CSV = *p.CSV
	}
	if !IsUsers(t) {
		d.Comment, d.Labels = p.Comment, p.Labels
	}
	if p.Buckets > 0 && !p.HiveCompatible {
		if d.Buckets, d.BucketBy = p.Buckets, columns(p.BucketBy); len(p.BucketBy) == 0 {
			d.BucketBy = columns(p.NaturalKeys)
		}
	}
	return d
}

func sortOf(t *lake.Table, env *expr.Env) (keys []expr.SortKey, err error) {
	if t.Record == nil {
		return nil, nil
	}
	options := sql.Options{Env: env, Scope: expr.ScopeOf("", t.Latest.Definition().Schema), Allow: plan.Scalars}
	for _, term := range t.Record.Properties.SortBy {
		key, err := sql.BindSortKey(diag.Text{Value: term}, options)
		if err != nil {
			return nil, fmt.Errorf("sort_by of %s: %w", t.Place.Name, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}
