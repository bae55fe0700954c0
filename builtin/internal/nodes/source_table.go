package nodes

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// sourceTable returns the table that a source names, or nil if it reads plain files.
func sourceTable(b plan.Builder) (table.Snapshot, error) {
	options := b.Options()
	name, path, version := options.Get("table"), options.Get("path"), options.Get("version")
	ref := plan.TableRef{Name: name.Text(), Path: path.Text(), Version: table.Latest}
	if version.IsSet() {
		if ref.Version = version.Int(); ref.Version < 0 {
			return nil, version.Errorf("versions count from 0")
		}
	}
	switch {
	case name.IsSet() && path.IsSet():
		return nil, diag.Errorf(path.KeySpan, "a source takes path or table, not both")
	case name.IsSet() && options.Get("format").IsSet():
		return nil, diag.Errorf(options.Get("format").KeySpan, "a table that is read by its name needs no format")
	case name.IsSet():
		return b.Table(ref)
	case !path.IsSet():
		return nil, diag.Errorf(diag.Span{}, `a source needs the key "path" or "table"`)
	case path.String() == "":
		return nil, path.Errorf("the path is empty")
	}
	snapshot, err := tableAtPath(b, ref)
	if snapshot == nil && err == nil && version.IsSet() {
		return nil, diag.Errorf(version.KeySpan, "only a table has versions, and %s is read as plain files", path.String())
	}
	return snapshot, err
}

func tableAtPath(b plan.Builder, ref plan.TableRef) (table.Snapshot, error) {
	named := b.Options().Get("format")
	ref.Format = strings.ToLower(named.String())
	if slices.Contains([]string{"delta", "iceberg", "uniform"}, ref.Format) {
		return b.Table(ref)
	}
	if _, err := files.FormatNamed(b.Formats(), ref.Format); (named.IsSet() && err != nil) || b.Options().Get("csv").IsSet() {
		return nil, nil
	}
	location, in, err := b.Locate(ref.Path)
	if err != nil {
		return nil, err
	}
	if info, err := in.Stat(b.Context(), strings.TrimSuffix(location, "/")); err != nil || !info.IsFolder {
		return nil, nil //nolint:nilerr // a glob, or a fault that finding the files reports
	}
	// Only a folder that is recognised is a table, whatever format is named.
	snapshot, err := b.Table(plan.TableRef{Path: ref.Path, Version: ref.Version})
	if err == nil && named.IsSet() {
		snapshot, err = b.Table(ref)
	}
	if errors.Is(err, table.ErrNoTable) {
		return nil, nil
	}
	return snapshot, err
}

// tableKey returns the key that names a source's table.
func tableKey(b plan.Builder) plan.Value {
	if name := b.Options().Get("table"); name.IsSet() {
		return name
	}
	return b.Options().Get("path")
}

// tableRows is all the rows of a version of a table.
type tableRows struct {
	version int64
	rows    format.Dataset
}

// readTable returns nil if the source reads plain files.
func readTable(b plan.Builder) (*tableRows, error) {
	snapshot, err := sourceTable(b)
	if snapshot == nil || err != nil {
		return nil, err
	}
	live, err := snapshot.Files(b.Context())
	if err != nil {
		return nil, diag.At(tableKey(b).Span, err)
	}
	return &tableRows{snapshot.Version(), snapshot.Read(live)}, nil
}

func scanTable(b plan.Builder, found *tableRows, columns declaredColumns) (*plan.Op, error) {
	name := tableKey(b)
	if csv := b.Options().Get("csv"); csv.IsSet() {
		return nil, diag.Errorf(csv.KeySpan, "csv options do not apply to a table")
	}
	if err := cmp.Or(checkFileKeys(b.Options(), false), checkTypedQuarantine(b, columns)); err != nil {
		return nil, err
	}
	dataset, err := files.Declare(b.Env(), name.String(), found.rows, format.ReadOptions{Schema: columns.schema, Types: columns.types})
	if err != nil {
		return nil, diag.At(name.Span, err)
	}
	return plan.NewScan(fmt.Sprintf("%s (version %d)", name.String(), found.version), dataset), nil
}

// withoutStale leaves out the files that lie in a table's folder but are not of its latest version.
func withoutStale(b plan.Builder, found []files.File) (kept []files.File, _ error) {
	written := b.Options().Get("path")
	if len(found) == 1 && found[0].Below == "" {
		return found, nil
	}
	tables := map[string]map[string]bool{}
	for _, file := range found {
		folder, within := tableFolderOf(file.Name)
		live, known := tables[folder]
		if !known {
			var err error
			if live, err = liveFiles(b, folder); err != nil {
				return nil, err
			}
			tables[folder] = live
		}
		if (live == nil || live[within]) && !strings.Contains("/"+file.Below, "/"+table.OwnFolder+"/") {
			kept = append(kept, file)
		}
	}
	if len(kept) == 0 {
		return nil, written.Errorf("%s has no file of its table's latest version", written.String())
	}
	return kept, nil
}

// tableFolderOf cuts a file's path before its partition folders.
func tableFolderOf(name string) (folder, within string) {
	folder, within = path.Split(name)
	for folder != "" {
		parent, last := path.Split(strings.TrimSuffix(folder, "/"))
		if !strings.Contains(last, "=") {
			return folder, within
		}
		folder, within = parent, store.Join(last, within)
	}
	return ".", within
}

// liveFiles is nil for a folder that holds no table.
func liveFiles(b plan.Builder, folder string) (map[string]bool, error) {
	span := b.Options().Get("path").Span
	snapshot, err := b.Table(plan.TableRef{Path: diag.Text{Value: folder, Span: span}, Version: table.Latest})
	if errors.Is(err, table.ErrNoTable) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	listed, err := snapshot.Files(b.Context())
	live := make(map[string]bool, len(listed))
	for _, file := range listed {
		live[file.Path] = true
	}
	return live, diag.At(span, err).Err()
}
