package folder

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/builtin/internal/funcs/casts"
	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// visible is a file that other programs take for data.
type visible struct {
	store.Info
	path string
}

// data names a user's file by all that tells it from a later one at the same path.
func (v visible) data() string {
	sum := sha256.Sum256(fmt.Append(nil, v.path, " ", v.Size, " ", v.Modified.Unix()))
	return fmt.Sprintf("%x%s", sum[:16], dataSuffix)
}

// isHidden follows Spark: markers such as _SUCCESS and checksums are not data, but a partition's folder is.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || (strings.HasPrefix(name, "_") && !strings.Contains(name, "="))
}

// listVisible also reports whether the folder has the log of a Delta or Iceberg table.
func (t *folder) listVisible(ctx context.Context) (found []visible, otherLog bool, err error) {
	// An object store lists a whole tree in one go; on a disk it is quicker to step around weft's own folder.
	infos, err := t.place.Store.List(ctx, t.place.Location, store.Scheme(t.place.Location) != "")
	for i := 0; i < len(infos) && err == nil; i++ {
		info := infos[i]
		below := strings.TrimPrefix(info.Location, t.at(""))
		otherLog = otherLog || strings.HasPrefix(below, "_delta_log") || strings.HasSuffix(below, ".metadata.json")
		switch {
		case slices.ContainsFunc(strings.Split(below, "/"), isHidden):
		case info.IsFolder:
			var inner []store.Info
			inner, err = t.place.Store.List(ctx, info.Location, true)
			infos = append(infos, inner...)
		default:
			found = append(found, visible{info, below})
		}
	}
	return found, otherLog, err
}

// current returns the latest snapshot, not prepared.
func (t *folder) current(ctx context.Context) (*snapshot, error) {
	for {
		logged, err := t.latest(ctx)
		if err == nil && !logged.Adopted {
			return &snapshot{table: t, logged: logged, live: logged.Files}, nil
		} else if err != nil && !errors.Is(err, table.ErrNoTable) {
			return nil, err
		}
		found, otherLog, listErr := t.listVisible(ctx)
		switch {
		case listErr != nil:
			return nil, listErr
		case logged == nil && otherLog:
			return nil, fmt.Errorf("%s holds a Delta or Iceberg table, not one of the format %s", t.place.Location, t.format.Name)
		}
		found = slices.DeleteFunc(found, func(v visible) bool { return v.Size == 0 })
		if logged == nil && len(found) == 0 {
			return nil, err
		}
		// The listing shows only the user's doings if no commit came meanwhile.
		switch again, err := t.latest(ctx); {
		case err != nil && !errors.Is(err, table.ErrNoTable):
			return nil, err
		case again == nil:
			return t.adopt(ctx, found)
		case logged != nil && again.Commit == logged.Commit:
			return t.overlay(logged, found)
		}
	}
}

// adopt makes a version 0 of a user's files, with their columns as a source would find them.
func (t *folder) adopt(ctx context.Context, found []visible) (*snapshot, error) {
	sources := make([]files.File, len(found))
	for i, v := range found {
		if other, ok := files.FormatByExtension(t.place.Formats, v.path); ok && other.Name != t.format.Name {
			return nil, fmt.Errorf("%s is a %s file, and the table's format is %s", v.Location, other.Name, t.format.Name)
		}
		sources[i] = files.File{File: format.File{Store: t.place.Store, Location: v.Location, Name: v.Location}, Below: v.path}
	}
	options := format.ReadOptions{Settings: t.place.Settings, Workers: runtime.GOMAXPROCS(0)}
	rows, err := files.Open(ctx, expr.NewEnv(ctx, t.place.Settings, casts.Functions()), t.format, sources, options)
	if err != nil {
		return nil, err
	}
	d := table.Definition{Schema: rows.Schema()}
	names, _ := partitionOf(found[0].path)
	for _, name := range names {
		i := d.Schema.Index(name)
		if i < 0 {
			return nil, fmt.Errorf("%s: the name of its partition column %q is not escaped as Hive does", found[0].Location, name)
		}
		d.PartitionBy = append(d.PartitionBy, d.Schema[i].Name)
	}
	first := header{LogVersion: logVersion, Commit: newID(), Table: newID()[:tableIDLength], Format: t.format.Name, Adopted: true}
	s, err := t.overlay(&state{header: first, Definitions: []*definition{encodeDefinition(d)}}, found)
	if err != nil {
		return nil, err
	}
	s.unlogged, s.logged.Files = true, s.live
	return s, nil
}

// adoption is the commit that puts an unlogged snapshot in the log.
func (s *snapshot) adoption() *commit {
	return &commit{header: s.logged.header, Time: s.modified.UTC(), Operation: "adopt", Definition: s.logged.Definitions[0], Add: s.live}
}

// overlay returns a state with the user's files as they lie in the folder.
func (t *folder) overlay(logged *state, found []visible) (*snapshot, error) {
	s := &snapshot{table: t, logged: logged}
	if err := (&snapshot{table: t, logged: logged}).prepare(); err != nil {
		return nil, err
	}
	last := len(logged.Definitions) - 1
	d, _ := logged.Definitions[last].decode() // it was just prepared
	present, known := setOf(found, visible.data), setOf(logged.Files, dataOf)
	s.live = slices.DeleteFunc(slices.Clone(logged.Files), func(e *entry) bool { return e.InPlace && !present[e.Data] })
	retired := setOf(logged.Retired, func(data string) string { return data })
	for _, v := range found {
		if v.Modified.After(s.modified) {
			s.modified = v.Modified
		}
		switch data := v.data(); {
		case logged.owns(v.path):
		case retired[data]:
			s.retired = append(s.retired, data)
		case !known[data]:
			partition, err := t.parsePartition(d, v.path)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", v.Location, err)
			}
			s.live = append(s.live, &entry{
				Path: v.path, Data: data, Foreign: true, InPlace: true, Size: v.Size, Rows: -1, Definition: last, Partition: partition, Bucket: -1,
			})
		}
	}
	return s, nil
}

func partitionOf(file string) (names, values []string) {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if name, value, ok := strings.Cut(folder, "="); ok && name != "" {
			names, values = append(names, datafile.Unescape(name)), append(values, datafile.Unescape(value))
		}
	}
	return names, values
}

// parsePartition returns the stored form of the values that a file's folders give.
func (t *folder) parsePartition(d table.Definition, file string) ([]*string, error) {
	names, texts := partitionOf(file)
	if !slices.EqualFunc(names, d.PartitionBy, strings.EqualFold) {
		return nil, fmt.Errorf("its folders give the partition columns %q, and the table has %q", names, d.PartitionBy)
	}
	stored := make([]*string, len(texts))
	for i, text := range texts {
		if text == datafile.NullPartition {
			continue
		}
		columnType, _ := typeOf(d, d.PartitionBy[i])
		value, err := datafile.ParsePartition(columnType, text, t.place.Settings.Zone)
		if err != nil {
			return nil, err
		}
		stored[i] = new(datafile.PartitionText(columnType, value, time.UTC))
	}
	return stored, nil
}
