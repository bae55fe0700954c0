package discover

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/format"
)

var compressions = []string{".gz", ".bz2", ".zst", ".lz4", ".snappy", ".sz"}

// Files lists the data files at or under an absolute path, without their columns. The folder of a table, or of
// partitions, counts as one. Origins start at root if they lie under it. The folder to skip is the warehouse.
func Files(start, root, skip string, formats []format.Format) (sources []Source, err error) {
	add := func(path, name string) {
		if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
		sources = append(sources, Source{Origin: filepath.ToSlash(path), Name: name})
	}
	if info, err := os.Stat(start); err != nil {
		return nil, err
	} else if !info.IsDir() || isDataset(start) {
		name, _ := stem(filepath.Base(start), formats)
		add(start, name)
		settleNames(sources)
		return sources, nil
	}
	top := strings.TrimSuffix(start, string(filepath.Separator)) + string(filepath.Separator) // so that a link is entered
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		hidden, inside := strings.ContainsAny(entry.Name()[:1], "._"), strings.TrimPrefix(path, top)
		switch name, isData := stem(inside, formats); {
		case !entry.IsDir():
			if isData && !hidden {
				add(path, name)
			}
		case hidden || filepath.ToSlash(path) == skip:
			return filepath.SkipDir
		case isDataset(path):
			add(path, inside)
			return filepath.SkipDir
		}
		return nil
	})
	settleNames(sources)
	return sources, err
}

// stem returns a file's name without its extensions, and whether they are those of a format.
func stem(name string, formats []format.Format) (string, bool) {
	if extension := filepath.Ext(name); slices.Contains(compressions, strings.ToLower(extension)) {
		name = strings.TrimSuffix(name, extension)
	}
	extension := filepath.Ext(name)
	known := slices.ContainsFunc(formats, func(f format.Format) bool { return slices.Contains(f.Extensions, strings.ToLower(extension)) })
	return strings.TrimSuffix(name, extension), known
}

// isDataset reports whether a folder holds a Delta or Iceberg table, partitions, or the parts that Spark writes.
func isDataset(folder string) bool {
	entries, _ := os.ReadDir(folder) // the walk reports it
	iceberg, _ := fs.Glob(os.DirFS(folder), "metadata/*.metadata.json")
	return len(iceberg) > 0 || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return name == "_delta_log" || name == "_SUCCESS" || (entry.IsDir() && strings.Index(name, "=") > 0)
	})
}
