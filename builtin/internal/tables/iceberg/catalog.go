package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// catalog knows which metadata is a table's current one.
type catalog interface {
	// load returns table.ErrNoTable if the catalog lacks the table.
	load(ctx context.Context) (*metadata, error)
	// swap makes next current if base still is, or with a nil base if there is no table, and otherwise returns
	// table.ErrConflict.
	swap(ctx context.Context, base, next *metadata) error
	drop(ctx context.Context) error
}

// identifier is a table's name in a catalog.
type identifier struct{ namespace, name string }

// configuredCatalog returns the catalog that the settings name, or nil if there is none or the table has no name.
func configuredCatalog(files *folder) (catalog, error) {
	place := files.place
	if place.Setting == nil || place.Setting("iceberg_catalog") == "" {
		return nil, nil
	}
	namespace, name, named := strings.Cut(place.Name, ".")
	if !named || namespace == "" || strings.ContainsAny(place.Name, `/\`) || strings.HasSuffix(place.Location, "/"+place.Name) {
		return nil, nil
	}
	address, id := place.Setting("iceberg_catalog"), identifier{namespace, name}
	switch scheme, _, _ := strings.Cut(address, ":"); scheme {
	case "sqlite", "postgres", "postgresql":
		return newSQLCatalog(files, address, id)
	case "http", "https":
		return newRESTCatalog(address, id, place.Setting)
	}
	return nil, errors.New("iceberg_catalog must start with sqlite:, postgres://, http:// or https://")
}

const (
	previousProperty = "write.metadata.previous-versions-max"
	deleteProperty   = "write.metadata.delete-after-commit.enabled"
	defaultPrevious  = 100
)

// writeMetadata stores next under a name that must be free. It returns the files that left its log of earlier
// metadata, for the caller to delete once next is current.
func (f *folder) writeMetadata(ctx context.Context, base, next *metadata, name string) (stale []string, err error) {
	if base != nil {
		next.MetadataLog = append(next.MetadataLog, logEntry{Time: base.LastUpdated, File: f.uri(next, f.path(next, base.file))})
	}
	limit, err := strconv.Atoi(next.Properties[previousProperty])
	if err != nil {
		limit = defaultPrevious
	}
	for ; len(next.MetadataLog) > max(limit, 1); next.MetadataLog = next.MetadataLog[1:] {
		if path := f.path(next, next.MetadataLog[0].File); next.Properties[deleteProperty] == "true" && isInside(path) {
			stale = append(stale, f.location(path))
		}
	}
	if next.raw, err = json.Marshal(next); err != nil {
		return nil, fmt.Errorf("encoding the metadata of %s: %w", f.place.Name, err)
	}
	next.file = store.Join(f.root, metadataFolder, name)
	return stale, store.WriteFile(ctx, f.place.Store, next.file, next.raw, true)
}

func (f *folder) readMetadata(ctx context.Context, location string) (*metadata, error) {
	data, err := f.read(ctx, location, maxMetadataBytes)
	if err != nil {
		return nil, err
	}
	return parseMetadata(location, data)
}

// load returns the current metadata, and the catalog that takes the next. A table that the configured catalog lacks
// stays path-based if it is, so that setting a catalog never forks one.
func (t *Table) load(ctx context.Context) (*metadata, catalog, error) {
	byPath := pathCatalog{t.folder}
	if t.catalog == nil {
		m, err := byPath.load(ctx)
		return m, byPath, err
	}
	m, err := t.catalog.load(ctx)
	if errors.Is(err, table.ErrNoTable) {
		m, err = byPath.load(ctx)
		// A first file that the catalog lacks is what a failed creation left.
		if errors.Is(err, table.ErrNoTable) || err == nil && strings.HasPrefix(baseName(m.file), "00000-") {
			return nil, t.catalog, table.ErrNoTable
		}
		return m, byPath, err
	}
	if err == nil && !t.isAt(m) {
		err = fmt.Errorf("the Iceberg catalog has %s at %s, not at %s; give that as its path", t.place.Name, m.Location, t.root)
	}
	return m, t.catalog, err
}
