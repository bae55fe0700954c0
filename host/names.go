package host

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/store"
)

// Names are what a workspace calls things, each list in order.
type Names struct {
	Domains, Clusters, Connections, Extensions []string
	Pipelines, Tags                            []string
	// Tables are those that the pipelines name, and those in a local warehouse.
	Tables []string
}

// Names is for suggestions as a user types. It reads only the workspace's own files, opens neither the catalog nor a
// connection, and passes over what it cannot read.
func (w *Workspace) Names() Names {
	names := Names{
		Domains: append(w.config.Declared("domains"), config.DefaultDomain), Clusters: w.config.Declared("clusters"),
		Connections: w.config.Declared("connections"), Tables: w.localTables(),
	}
	names.Extensions, _ = w.extensions().Names()
	files, _ := w.config.Pipelines()
	for _, file := range files {
		p, err := w.load(file, Options{})
		if err != nil {
			continue
		}
		info := p.Info()
		names.Pipelines, names.Domains = append(names.Pipelines, info.Name), append(names.Domains, info.Domain)
		names.Tags = append(names.Tags, info.Tags...)
		for _, access := range slices.Concat(p.graph.Accesses()) {
			if access.Table != "" {
				names.Tables = append(names.Tables, w.config.Secrets.Text(access.Table))
			}
		}
	}
	for _, list := range []*[]string{&names.Domains, &names.Clusters, &names.Connections, &names.Pipelines, &names.Tags, &names.Tables} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return names
}

func (w *Workspace) localTables() (tables []string) {
	warehouse, err := w.config.Warehouse()
	if err != nil || store.Scheme(warehouse) != "" {
		return nil
	}
	schemas, _ := os.ReadDir(warehouse)
	for _, schema := range schemas {
		folders, _ := os.ReadDir(filepath.Join(warehouse, schema.Name()))
		for _, folder := range folders {
			if name, err := lake.Name(schema.Name() + "." + folder.Name()); err == nil && folder.IsDir() {
				tables = append(tables, name)
			}
		}
	}
	return tables
}

// Params returns the names of the pipeline's parameters.
func (p *Pipeline) Params() []string { return slices.Clone(p.graph.File.Params) }
