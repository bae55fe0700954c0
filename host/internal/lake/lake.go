package lake

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/confine"
	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/registry"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// Lake is a workspace's tables. It is safe for concurrent use.
type Lake struct {
	workspace *config.Workspace
	registry  *registry.Registry
	config    config.Settings
	settings  expr.Settings
	catalog   *catalog.Catalog
	pins      *pin.Set
	bounds    *confine.Bounds
}

// New touches nothing.
func New(w *config.Workspace, r *registry.Registry, configured config.Settings, settings expr.Settings) *Lake {
	return &Lake{workspace: w, registry: r, config: configured, settings: settings, catalog: catalog.Open(w.Root, w.Catalog), bounds: w.Bounds}
}

// Close releases the catalog.
func (l *Lake) Close() { l.catalog.Close() }

// Catalog returns the workspace's catalog.
func (l *Lake) Catalog() *catalog.Catalog { return l.catalog }

// maxNamePart keeps a part of a name within what file systems allow a folder.
const maxNamePart = 255

var namePattern = regexp.MustCompile(`^\w+\.\w+$`)

// Name returns the one spelling of "schema.table": names match in any letter case, as in Spark.
func Name(written string) (string, error) {
	schema, name, _ := strings.Cut(written, ".")
	switch {
	case !namePattern.MatchString(written):
		return "", diag.Errorf(diag.Span{}, "%q is not a table's name", written).
			WithHint("write schema.table, both of letters, digits and underscores")
	case max(len(schema), len(name)) > maxNamePart:
		return "", fmt.Errorf("the name of a schema or a table may have at most %d characters", maxNamePart)
	}
	return strings.ToLower(written), nil
}

// Warehouse returns the location of the folder that holds a folder for each schema.
func (l *Lake) Warehouse() (string, error) { return l.workspace.Warehouse() }

// DefaultLocation returns where the table of a valid name lies, unless a path moves it.
func (l *Lake) DefaultLocation(name string) (string, error) {
	warehouse, err := l.Warehouse()
	return store.Join(warehouse, strings.Split(name, ".")...), err
}

// Store returns the store of a location, held to the workspace's bounds.
func (l *Lake) Store(ctx context.Context, location string) (store.Store, error) {
	if err := l.bounds.Check(location, confine.Read); err != nil {
		return nil, err
	}
	files, err := l.TrustedStore(ctx, location)
	if err != nil {
		return nil, err
	}
	return l.bounds.Store(files), nil
}

// TrustedStore returns the store of a location that weft.toml names for weft's own use.
func (l *Lake) TrustedStore(ctx context.Context, location string) (store.Store, error) {
	scheme := store.Scheme(location)
	for _, provider := range slices.Backward(l.registry.Stores) {
		if slices.Contains(provider.Schemes, scheme) {
			return provider.Open(ctx, location, l.config.Text)
		}
	}
	switch scheme {
	case "":
		return nil, errors.New("this host has no store for local files")
	case "hdfs":
		return nil, diag.Errorf(diag.Span{}, "HDFS (hdfs://) is not supported").WithHint("mount it as a folder, or copy the files out")
	}
	return nil, fmt.Errorf("%s:// locations are not supported", scheme)
}

// Place describes the folder at a location, which need not exist, to a table format.
func (l *Lake) Place(ctx context.Context, name, location string) (table.Place, error) {
	files, err := l.Store(ctx, location)
	return table.Place{
		Name: name, Store: files, Location: strings.TrimSuffix(location, "/"), Settings: l.settings,
		Formats: l.registry.Formats, Setting: l.config.Text, Locate: l.Store,
	}, err
}

// Format returns the table format of a name. Of two with one name the later stands.
func (l *Lake) Format(name string) (table.Format, error) {
	var names []string
	for _, f := range slices.Backward(l.registry.Tables) {
		if strings.EqualFold(f.Name, name) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return table.Format{}, diag.Errorf(diag.Span{}, "there is no table format %q", name).
		WithHint("the formats are " + strings.Join(names, ", "))
}
