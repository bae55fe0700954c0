// Package iceberg keeps tables in Apache Iceberg's format.
//
// Schemas, partition specs and manifests are iceberg-go's. Its package "table", which its catalogs import too, is left
// out: initialising it takes a quarter of a second at every start.
package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Format returns the table format "iceberg".
func Format() table.Format {
	return table.Format{
		Name: "iceberg", Recognise: Recognise, Check: Check,
		Open: func(_ context.Context, place table.Place) (table.Table, error) {
			t, err := Open(place)
			if err != nil {
				return nil, err
			}
			return t, nil
		},
	}
}

// Recognise reports whether a place is a metadata file, or a folder that has one.
func Recognise(ctx context.Context, place table.Place) (bool, error) {
	if isMetadataFile(place.Location) {
		return true, nil
	}
	byPath, byCatalog, err := pathCatalog{newFolder(place)}.newest(ctx)
	return len(byPath)+len(byCatalog) > 0, err
}

// Check says why Iceberg cannot store such a table.
func Check(place table.Place, definition table.Definition) error {
	n := numbering{&metadata{Properties: map[string]string{}}, func(string, vec.Type) int { return 0 }}
	if _, err := n.fields(definition.Schema, nil, ""); err != nil {
		return err
	}
	layout, err := newFolder(place).layout(definition, nil)
	if err != nil {
		return err
	}
	return cmp.Or(layout.Check(), checkPartitions(definition))
}

func (f *folder) layout(definition table.Definition, mappings []format.Mapping) (datafile.Layout, error) {
	i := slices.IndexFunc(f.place.Formats, func(f format.Format) bool { return f.Name == "parquet" })
	if i < 0 {
		return datafile.Layout{}, errors.New("an Iceberg table needs the file format parquet")
	}
	place := f.place
	place.Location = f.root
	return datafile.Layout{Place: place, Format: place.Formats[i], Definition: definition, Mappings: mappings, KeepPartitions: true}, nil
}

// Table is a table.Table.
type Table struct {
	*folder
	// catalog is nil unless one is configured.
	catalog catalog
}

// Open returns the table at a place, where there may be none.
func Open(place table.Place) (*Table, error) {
	files := newFolder(place)
	configured, err := configuredCatalog(files)
	return &Table{files, configured}, err
}

// Snapshot returns a version.
func (t *Table) Snapshot(ctx context.Context, version int64) (table.Snapshot, error) {
	m, _, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	versions := m.versions()
	at := len(versions) - 1
	if version != table.Latest {
		if at = slices.IndexFunc(versions, func(v numbered) bool { return v.number == version }); at < 0 {
			return nil, fmt.Errorf("%s has no version %d; it keeps versions %d to %d",
				t.place.Name, version, versions[0].number, versions[len(versions)-1].number)
		}
	}
	s, err := t.open(ctx, m, versions[at])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.place.Name, err)
	}
	return s, nil
}

// History returns the snapshots of the main branch.
func (t *Table) History(ctx context.Context) ([]table.Version, error) {
	m, _, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	var history []table.Version
	for _, v := range m.versions() {
		version := table.Version{Number: v.number, Time: time.UnixMilli(m.LastUpdated).UTC(), Operation: "create"}
		if v.entry != nil {
			describe(&version, v.entry)
		}
		history = append(history, version)
	}
	return history, nil
}

func describe(version *table.Version, entry *snapshotEntry) {
	operation, ours := entry.Summary[operationKey]
	version.Time, version.Summary = time.UnixMilli(entry.Time).UTC(), map[string]string{}
	if version.Operation = operation; !ours {
		version.Operation = entry.Summary["operation"]
	}
	if stated, err := time.Parse(time.RFC3339Nano, entry.Summary[timeKey]); err == nil {
		version.Time = stated
	}
	for key, value := range entry.Summary {
		if key, prefixed := strings.CutPrefix(key, summaryPrefix); prefixed || !ours && key != "operation" {
			version.Summary[key] = value
		}
	}
}

// Repair brings the version hint up to date.
func (t *Table) Repair(ctx context.Context) error {
	if isMetadataFile(t.place.Location) {
		return nil
	}
	return pathCatalog{t.folder}.repairHint(ctx)
}

// Drop takes the table out of its SQL or REST catalog.
func (t *Table) Drop(ctx context.Context) error {
	if t.catalog == nil {
		return nil
	}
	m, err := t.catalog.load(ctx)
	if errors.Is(err, table.ErrNoTable) || err == nil && !t.isAt(m) {
		return nil
	}
	if err != nil {
		return err
	}
	return t.catalog.drop(ctx)
}

func (t *Table) isAt(m *metadata) bool { return store.Join(locationOf(m.Location)) == t.root }
