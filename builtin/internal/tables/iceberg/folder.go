package iceberg

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

const (
	metadataFolder = "metadata"
	dataFolder     = "data"
	metadataSuffix = ".metadata.json"
)

// folder reaches a table's files. Metadata names a file by its URI, and table.File by its path: from the table's
// folder if it lies within, and otherwise its whole location.
type folder struct {
	place table.Place
	root  string
}

func newFolder(place table.Place) *folder {
	root := strings.TrimSuffix(place.Location, "/")
	if isMetadataFile(root) {
		root = strings.TrimSuffix(strings.TrimSuffix(root, "/"+baseName(root)), "/"+metadataFolder)
	}
	return &folder{place, root}
}

func isMetadataFile(location string) bool {
	return strings.HasSuffix(strings.TrimSuffix(location, ".gz"), metadataSuffix)
}

func baseName(location string) string { return path.Base(location) }

func isInside(path string) bool {
	return !strings.HasPrefix(path, "/") && store.Scheme(path) == "" && !slices.Contains(strings.Split(path, "/"), "..")
}

// locationOf returns a URI as stores spell it. Iceberg escapes nothing in one.
func locationOf(uri string) string {
	if rest, ok := strings.CutPrefix(uri, "file:"); ok {
		return "/" + strings.TrimLeft(rest, "/")
	}
	if scheme := store.Scheme(uri); scheme == "s3a" || scheme == "s3n" {
		return "s3" + uri[len(scheme):]
	}
	return uri
}

// path returns the path of a URI. What the metadata has under the table's location is looked for where the table is
// now, so that a copy of a table never reads or deletes the original's files.
func (f *folder) path(m *metadata, uri string) string {
	location := locationOf(uri)
	roots := []string{f.root + "/"}
	if strings.HasPrefix(m.file, roots[0]+metadataFolder+"/") || m.file == "" {
		roots = append(roots, strings.TrimSuffix(locationOf(m.Location), "/")+"/")
	}
	slices.SortFunc(roots, func(a, b string) int { return len(b) - len(a) })
	for _, root := range roots {
		if rest, ok := strings.CutPrefix(location, root); ok {
			return strings.TrimLeft(rest, "/")
		}
	}
	return location
}

func (f *folder) location(path string) string {
	if strings.HasPrefix(path, "/") || store.Scheme(path) != "" {
		return path
	}
	return store.Join(f.root, path)
}

func (f *folder) uri(m *metadata, path string) string {
	if f.location(path) == path {
		return uriOf(path)
	}
	return store.Join(m.Location, path)
}

func uriOf(location string) string {
	// Readers take these for the end of a URI's path, but not of a plain one.
	if store.Scheme(location) == "" && !strings.ContainsAny(location, "?#") {
		return "file://" + location
	}
	return location
}

func (f *folder) storeOf(ctx context.Context, location string) (store.Store, error) {
	if strings.HasPrefix(location, f.root+"/") {
		return f.place.Store, nil
	}
	if f.place.Locate == nil {
		return nil, fmt.Errorf("%s lies outside the table", location)
	}
	return f.place.Locate(ctx, location)
}

func (f *folder) read(ctx context.Context, location string, limit int64) ([]byte, error) {
	s, err := f.storeOf(ctx, location)
	if err != nil {
		return nil, err
	}
	return store.ReadFile(ctx, s, location, limit)
}

// discard deletes files that nothing needs. A vacuum takes those that it fails to.
func (f *folder) discard(ctx context.Context, locations ...string) {
	for _, location := range locations {
		_ = f.place.Store.Delete(context.WithoutCancel(ctx), location)
	}
}
