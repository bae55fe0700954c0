// Package files finds the files that a source names, and opens them as one dataset.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
)

const (
	wildcards   = "*?[{"
	maxPatterns = 1024
)

// File is one of a source's files.
type File struct {
	format.File
	// Below is its path under the folder that the source names, or under the part of a glob before any wildcard.
	Below string
	// Info is how it stood when it was found.
	Info store.Info
}

// ErrNone is the cause of the error for a folder or a glob that has no file.
var ErrNone = errors.New("no file")

// Find returns, in order, the files that a path names: one file, those under a folder, or those that match a glob.
// Written is the path as the user wrote it, and location where that is. Finding none is an error.
func Find(ctx context.Context, s store.Store, location, written string) ([]File, error) {
	location, written = strings.TrimSuffix(location, "/"), strings.TrimSuffix(written, "/")
	f := finder{ctx: ctx, store: s, root: location, shown: written}
	info, err := s.Stat(ctx, location)
	wildcard := strings.IndexAny(written, wildcards)
	switch {
	case err == nil && !info.IsFolder:
		return []File{{File: format.File{Store: s, Location: location, Name: written}, Info: info}}, nil
	case err == nil:
		if err = f.add(info); err == nil && len(f.found) == 0 {
			err = fmt.Errorf("the folder %s holds %w", written, ErrNone)
		}
	case !errors.Is(err, fs.ErrNotExist) && wildcard < 0:
	case wildcard < 0:
		err = f.missing()
	default:
		pattern := written[strings.LastIndexByte(written[:wildcard], '/')+1:]
		f.root = strings.TrimSuffix(strings.TrimSuffix(location, path.Clean(pattern)), "/")
		f.shown = strings.TrimSuffix(strings.TrimSuffix(written, pattern), "/")
		if err = f.glob(path.Clean(pattern)); err == nil && len(f.found) == 0 {
			err = fmt.Errorf("%w matches %s", ErrNone, written)
		}
	}
	slices.SortFunc(f.found, func(a, b File) int { return strings.Compare(a.Location, b.Location) })
	return slices.CompactFunc(f.found, func(a, b File) bool { return a.Location == b.Location }), err
}

type finder struct {
	ctx         context.Context
	store       store.Store
	root, shown string
	found       []File
}

func (f *finder) missing() error {
	folder := f.root[:strings.LastIndexByte(f.root, '/')+1]
	neighbours, _ := f.store.List(f.ctx, folder, false) // only for the hint
	var names []string
	for _, info := range neighbours {
		names = append(names, path.Base(info.Location))
	}
	hint := diag.Suggest(path.Base(f.root), names)
	if !strings.HasPrefix(hint, "did you mean") {
		hint = "looked for " + f.root
	}
	missing := diag.Errorf(diag.Span{}, "the file %s does not exist", f.shown).WithHint(hint)
	missing.Cause = fs.ErrNotExist
	return missing
}

func (f *finder) glob(pattern string) error {
	patterns := []string{strings.ReplaceAll(pattern, "[!", "[^")}
	for count := 0; len(patterns) > 0; count++ {
		if count > maxPatterns {
			return fmt.Errorf("the glob has more than %d alternatives", maxPatterns)
		}
		pattern, patterns = patterns[0], patterns[1:]
		end := strings.IndexByte(pattern, '}')
		if start := strings.LastIndexByte(pattern[:max(end, 0)], '{'); start >= 0 {
			for choice := range strings.SplitSeq(pattern[start+1:end], ",") {
				patterns = append(patterns, pattern[:start]+choice+pattern[end+1:])
			}
		} else if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%s is not a valid glob", pattern)
		} else if err := f.match(f.root, strings.Split(pattern, "/")); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) match(folder string, segments []string) error {
	entries, err := f.list(folder)
	if err != nil {
		return err
	}
	segment, rest := segments[0], segments[1:]
	if segment == "**" && len(rest) > 0 {
		if err := f.match(folder, rest); err != nil {
			return err
		}
		rest = segments
	}
	for _, entry := range entries {
		name := path.Base(entry.Location)
		matches, _ := path.Match(segment, name) // the pattern was checked
		switch {
		case !matches || (isHidden(name) && !strings.HasPrefix(segment, name[:1])):
		case len(rest) == 0:
			err = f.add(entry)
		case entry.IsFolder:
			err = f.match(entry.Location, rest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isHidden follows Spark: markers such as _SUCCESS and checksums are not data, but a partition's folder is.
func isHidden(name string) bool {
	return name[0] == '.' || (name[0] == '_' && !strings.Contains(name, "="))
}

// add takes a file, or everything under a folder.
func (f *finder) add(info store.Info) error {
	if !info.IsFolder {
		below := strings.TrimPrefix(info.Location, f.root+"/")
		f.found = append(f.found, File{format.File{Store: f.store, Location: info.Location, Name: f.show(info.Location)}, below, info})
		return nil
	}
	entries, err := f.list(info.Location)
	for _, entry := range entries {
		name := path.Base(entry.Location)
		if name == "_delta_log" || strings.HasSuffix(name, ".metadata.json") {
			return fmt.Errorf("%s belongs to a Delta or Iceberg table, whose files are not all of its current version", f.show(entry.Location))
		}
		if err == nil && !isHidden(name) {
			err = f.add(entry)
		}
	}
	return err
}

func (f *finder) list(folder string) ([]store.Info, error) {
	const deepest = 32
	if strings.Count(strings.TrimPrefix(folder, f.root), "/") > deepest {
		return nil, fmt.Errorf("folders under %s nest more than %d deep; does a link lead in a circle?", f.show(f.root), deepest)
	}
	return f.store.List(f.ctx, folder+"/", false)
}

func (f *finder) show(location string) string {
	below := strings.TrimPrefix(location, f.root)
	if f.shown == "" {
		return strings.TrimPrefix(below, "/")
	}
	return f.shown + below
}
