package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// DefaultFormat is that of a new table whose target names none.
const DefaultFormat = "delta"

// ForTarget returns the table that a target writes, which need not exist. The location and the format may be "".
func (l *Lake) ForTarget(ctx context.Context, name, location, format string) (*Table, error) {
	key := fmt.Sprintf("the target %q at %q as %q", name, location, format)
	return l.search(ctx, key, func(l *Lake) (*Table, error) { return l.forTarget(ctx, name, location, format) })
}

func (l *Lake) forTarget(ctx context.Context, name, location, format string) (*Table, error) {
	t, err := l.ByName(ctx, name)
	switch {
	case err != nil && !errors.Is(err, table.ErrNoTable):
		return nil, err
	case err == nil && (location == "" || config.WithoutLinks(location) == config.WithoutLinks(t.Place.Location)):
		return t, nil
	case err == nil:
		return nil, diag.Errorf(diag.Span{}, "%s lies at %s, not at %s", name, l.show(t.Place.Location), l.show(location)).
			WithHint("move its folder there first, or drop the table")
	case location == "":
		if location, err = l.DefaultLocation(name); err != nil {
			return nil, err
		}
	}
	if t, err = l.At(ctx, name, location, ""); errors.Is(err, table.ErrNoTable) {
		t, err = l.unbuilt(ctx, name, location, cmp.Or(format, DefaultFormat))
	}
	if err != nil {
		return nil, err
	}
	if t.Record != nil && t.Record.Name != name {
		return nil, l.overlap(name, location, t.Record.Name, location)
	}
	return t, l.checkNeighbours(ctx, t.Place)
}

// unbuilt opens a table in a folder where none was recognised. A format's own catalog may still know one.
func (l *Lake) unbuilt(ctx context.Context, name, location, format string) (*Table, error) {
	named, err := l.Format(format)
	if err != nil {
		return nil, err
	}
	place, err := l.Place(ctx, name, location)
	if err != nil {
		return nil, err
	}
	return l.Open(ctx, place, named)
}

// CheckVacant refuses a folder with files that no build left there, since a vacuum or a drop would delete them.
func (t *Table) CheckVacant(ctx context.Context) error {
	if t.lake.pins.Replaying() {
		return nil // it was vacant when the run began, and may hold that run's files by now
	}
	files, location := t.Place.Store, t.Place.Location
	if info, err := files.Stat(ctx, location); err == nil && !info.IsFolder {
		return fmt.Errorf("%s is a file, and a table's path names a folder", t.lake.show(location))
	}
	held, err := files.List(ctx, location, true)
	if err != nil || len(held) == 0 {
		return err
	}
	if built, err := hasOwnFolder(ctx, files, location); built || err != nil {
		return err
	}
	return diag.Errorf(diag.Span{}, "%s cannot be built in %s, which holds other files, such as %s",
		t.Place.Name, t.lake.show(location), t.lake.show(held[0].Location)).WithHint("give the table a folder of its own")
}

func hasOwnFolder(ctx context.Context, files store.Store, location string) (bool, error) {
	_, err := files.Stat(ctx, store.Join(location, table.OwnFolder))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	return err == nil, err
}

// checkNeighbours refuses a place that is, holds or lies within another table's.
func (l *Lake) checkNeighbours(ctx context.Context, place table.Place) error {
	entries, err := l.catalog.Tables(ctx)
	if err != nil {
		return err
	}
	own := config.WithoutLinks(place.Location)
	for _, entry := range entries {
		if strings.EqualFold(entry.Name, place.Name) || !Overlap(own, config.WithoutLinks(entry.Location)) {
			continue
		}
		if _, err := l.At(ctx, entry.Name, entry.Location, entry.Format); !errors.Is(err, table.ErrNoTable) {
			return l.overlap(place.Name, place.Location, entry.Name, entry.Location)
		}
	}
	// The catalog may be new, or another workspace's.
	for folder := path.Dir(own); store.Scheme(own) == "" && folder != path.Dir(folder); folder = path.Dir(folder) {
		if built, _ := hasOwnFolder(ctx, place.Store, folder); built {
			if outer, err := l.At(ctx, l.show(folder), folder, ""); err == nil && outer.Record != nil {
				return l.overlap(place.Name, place.Location, outer.Record.Name, folder)
			}
		}
	}
	return nil
}

// Overlap reports whether two folders are one, or one lies within the other.
func Overlap(a, b string) bool {
	a, b = store.Join(a, ""), store.Join(b, "")
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func (l *Lake) overlap(name, location, other, otherLocation string) error {
	return diag.Errorf(diag.Span{}, "%s cannot lie at %s, since %s lies at %s", name, l.show(location), other, l.show(otherLocation)).
		WithHint("the paths of two tables may not be equal or nested")
}

// show returns a location as seen from the workspace.
func (l *Lake) show(location string) string {
	root, _ := l.workspace.Locate(".")
	return strings.TrimPrefix(location, store.Join(root, ""))
}

// Tidy removes the empty folders that a first build made before it failed.
func (t *Table) Tidy(ctx context.Context) {
	files, location := t.Place.Store, t.Place.Location
	if held, err := files.List(ctx, location, true); t.Latest != nil || err != nil || len(held) > 0 {
		return
	}
	folders := []string{location}
	for i := 0; i < len(folders); i++ {
		within, _ := files.List(ctx, folders[i], false)
		for _, info := range within {
			if info.IsFolder {
				folders = append(folders, info.Location)
			}
		}
	}
	for _, folder := range slices.Backward(folders) {
		_ = files.Delete(ctx, folder) // it stays if another build has put a file there
	}
}
