package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// TableInfo describes a table's latest version.
type TableInfo struct {
	Name     string `json:"name"`
	Format   string `json:"format"`
	Location string `json:"location"`
	// Domain and Pipeline are the owner's, and Updated the time of weft's last commit. A table that weft has never
	// written has none of them.
	Domain   string    `json:"domain,omitempty"`
	Pipeline string    `json:"pipeline,omitempty"`
	Updated  time.Time `json:"updated,omitzero"`
	Managed  string    `json:"managed,omitempty"`
	Version  int64     `json:"version"`
	// Problem, if set, says why the table cannot be read.
	Problem string `json:"problem,omitempty"`
}

// Tables returns the tables of the catalog and the warehouse, by name.
func (w *Workspace) Tables(ctx context.Context) (tables []TableInfo, err error) {
	err = w.withTables(ctx, func(t *tableWork) error {
		entries, err := t.entries()
		for _, entry := range entries {
			// A folder of the warehouse may hold a table that a path put there under another name.
			if info, own, isTable := t.describe(entry); isTable && (own == nil || own.Name == entry.Name) {
				tables = append(tables, info)
			}
		}
		return errors.Join(err, context.Cause(ctx))
	})
	return tables, err
}

// Table returns what Tables would list under a name, or nil.
func (w *Workspace) Table(ctx context.Context, name string) (found *TableInfo, err error) {
	err = w.withTables(ctx, func(t *tableWork) error {
		entry, err := t.entry(name)
		if err != nil {
			return err
		}
		if info, own, isTable := t.describe(entry); isTable && (own == nil || own.Name == entry.Name) {
			found = &info
		}
		return context.Cause(ctx)
	})
	return found, err
}

// describe reads a table, and also returns its entry as the table itself has it, or nil if it cannot have one.
func (t *tableWork) describe(entry catalog.Table) (info TableInfo, fresh *catalog.Table, isTable bool) {
	hide := t.config.Secrets.Text
	found, err := t.open(entry)
	info = TableInfo{Name: entry.Name, Format: entry.Format, Location: hide(entry.Location)}
	if err != nil {
		info.Problem = hide(err.Error())
		return info, nil, entry.Format != "" || !errors.Is(err, table.ErrNoTable)
	}
	info.Format, info.Version = found.Format.Name, found.Latest.Version()
	if r := found.Record; r != nil {
		info.Domain, info.Pipeline, info.Managed, info.Updated = hide(r.Owner.Domain), hide(r.Owner.Pipeline), r.Properties.Managed, r.Time
		fresh = &catalog.Table{
			Name: r.Name, Location: found.Place.Location, Format: info.Format, Domain: info.Domain, Pipeline: info.Pipeline,
			Managed: info.Managed, Version: info.Version, Updated: info.Updated,
		}
	}
	return info, fresh, true
}

// RebuildCatalog enters the warehouse's tables, and those in the given folders, under the names that their own commits
// record. It removes no entry. Beside an error it returns the tables that were entered.
func (w *Workspace) RebuildCatalog(ctx context.Context, folders ...string) (entered []TableInfo, err error) {
	err = w.withTables(ctx, func(t *tableWork) error {
		entries, err := t.entries()
		if err != nil {
			return err
		}
		var problems []error
		for _, folder := range folders {
			location, err := w.config.Locate(folder)
			if err != nil {
				return invalid(err)
			}
			entry := catalog.Table{Name: "in " + folder, Location: location, Domain: "default"}
			if info, err := t.enter(entry); err != nil || info == nil {
				problems = append(problems, cmp.Or(err, fmt.Errorf("%s holds no table that weft has written", folder)))
			} else {
				entered = append(entered, *info)
			}
		}
		for _, entry := range entries {
			if slices.ContainsFunc(entered, func(info TableInfo) bool { return info.Name == entry.Name }) {
				continue
			}
			info, err := t.enter(entry)
			if problems = append(problems, err); info != nil {
				entered = append(entered, *info)
			}
		}
		return errors.Join(problems...)
	})
	return entered, err
}

// enter puts a folder's table in the catalog. It returns nil if weft has written none there.
func (t *tableWork) enter(entry catalog.Table) (*TableInfo, error) {
	info, fresh, isTable := t.describe(entry)
	if isTable && info.Problem != "" {
		return nil, fmt.Errorf("%s: %s", info.Location, info.Problem)
	} else if fresh == nil {
		return nil, nil
	}
	holder, err := t.entry(fresh.Name)
	if err != nil {
		return nil, err
	}
	if holder.Location != fresh.Location {
		if _, err := t.open(holder); !errors.Is(err, table.ErrNoTable) {
			return nil, cmp.Or(err, fmt.Errorf("both %s and %s hold a table %s: move one of them away", holder.Location, fresh.Location, fresh.Name))
		}
	}
	info.Name = fresh.Name
	return &info, t.catalog.PutTable(t.ctx, *fresh)
}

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
