package host

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/store"
)

// entries returns the catalog's tables and, without a format, the other folders of the warehouse that could be one.
func (t *tableWork) entries() ([]catalog.Table, error) {
	known, err := t.catalog.Tables(t.ctx)
	if err != nil {
		return nil, err
	}
	folders, err := t.warehouseFolders()
	if err != nil {
		return nil, err
	}
	byName := map[string]catalog.Table{}
	for _, entry := range slices.Concat(folders, known) {
		byName[entry.Name] = entry
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b catalog.Table) int { return strings.Compare(a.Name, b.Name) }), nil
}

func (t *tableWork) warehouseFolders() (entries []catalog.Table, err error) {
	l, err := t.lake("default")
	if err != nil {
		return nil, err
	}
	warehouse, err := l.Warehouse()
	if err != nil {
		return nil, invalid(err)
	}
	files, err := l.Store(t.ctx, warehouse)
	if err != nil {
		return nil, err
	}
	schemas, err := files.List(t.ctx, warehouse, false)
	if err != nil {
		return nil, err
	}
	for _, schema := range slices.DeleteFunc(schemas, isFile) {
		if _, err := lake.Name(path.Base(schema.Location) + ".any"); err != nil {
			continue // such as lost+found, which cannot be listed
		}
		folders, err := files.List(t.ctx, schema.Location, false)
		if err != nil {
			return nil, err
		}
		for _, folder := range slices.DeleteFunc(folders, isFile) {
			if name, err := lake.Name(path.Base(schema.Location) + "." + path.Base(folder.Location)); err == nil {
				entries = append(entries, catalog.Table{Name: name, Location: strings.TrimSuffix(folder.Location, "/"), Domain: "default"})
			}
		}
	}
	return entries, nil
}

func isFile(info store.Info) bool { return !info.IsFolder }
