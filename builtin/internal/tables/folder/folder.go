// Package folder keeps a table as a Hive-layout folder of Parquet, ORC, Avro, JSON or CSV files.
//
// The truth is a log in _weft/log and the files that it names in _weft/data, which weft alone reads. After a commit,
// the latest version's files are published: linked or copied to where other programs look.
package folder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Format returns the table format whose files are of the file format with this name. It recognises only folders that
// have its log, but opens any.
func Format(name string) table.Format {
	return table.Format{
		Name: name,
		Recognise: func(ctx context.Context, place table.Place) (bool, error) {
			s, err := (&folder{place: place}).latest(ctx)
			if errors.Is(err, table.ErrNoTable) {
				return false, nil
			}
			return err == nil && s.Format == name, err
		},
		Check: func(place table.Place, definition table.Definition) error {
			t, err := open(name, place)
			if err != nil {
				return err
			}
			return t.check(definition)
		},
		Open: func(_ context.Context, place table.Place) (table.Table, error) {
			t, err := open(name, place)
			if err != nil {
				return nil, err
			}
			return t, nil
		},
	}
}

type folder struct {
	place  table.Place
	format format.Format
	// known is a state from which the latest is usually a short way.
	known atomic.Pointer[state]
}

func open(name string, place table.Place) (*folder, error) {
	f, err := files.FormatNamed(place.Formats, name)
	return &folder{place: place, format: f}, err
}

func (t *folder) at(path string) string { return store.Join(t.place.Location, path) }

func (t *folder) layout(definition table.Definition) datafile.Layout {
	return datafile.Layout{Place: t.place, Format: t.format, Definition: definition}
}

func refuse(key, message string, args ...any) error {
	return &format.OptionError{Key: key, Err: fmt.Errorf(message, args...)}
}

func (t *folder) check(d table.Definition) error {
	for _, field := range d.Schema {
		partitions := slices.Contains(d.PartitionBy, field.Name)
		switch {
		case partitions && field.Type.Kind == vec.Binary:
			return refuse("partition_by", "column %q is binary, which a folder's name cannot hold", field.Name)
		case partitions && strings.IndexAny(field.Name, "_.") == 0:
			return refuse("partition_by", "column %q cannot partition a %s table: other programs skip folders that start with _ or a dot", field.Name, t.format.Name)
		case !partitions && t.format.Name == "csv" && (field.Name == "" || field.Name != strings.TrimSpace(field.Name)):
			return fmt.Errorf("the column name %q would not survive in a CSV header; rename it", field.Name)
		}
	}
	if len(d.IndexColumns) > 0 && t.format.Name != "parquet" && t.format.Name != "orc" {
		return refuse("index_columns", "only Parquet and ORC files have bloom filters, and this table is %s", t.format.Name)
	}
	if !slices.Contains([]string{"", "\n", "\r", "\r\n", `\n`, `\r`, `\r\n`}, d.CSV.RecordSeparator) {
		return refuse("record_separator", "csv.record_separator: a table's rows must end in LF, CRLF or CR, so that they can be read back")
	}
	return t.layout(d).Check()
}

// Snapshot returns a version. The latest of a user's folder has the user's files as they are now.
func (t *folder) Snapshot(ctx context.Context, version int64) (table.Snapshot, error) {
	s, err := t.current(ctx)
	if err != nil {
		return nil, err
	}
	if version != table.Latest && version != s.logged.Version {
		if s.logged, err = t.version(ctx, version, s.logged.Version); err != nil {
			return nil, err
		}
		s.live, s.unlogged = s.logged.Files, false
	}
	return s, s.prepare()
}

func (t *folder) History(ctx context.Context) ([]table.Version, error) {
	commits, _, err := t.listLog(ctx)
	if err != nil {
		return nil, err
	}
	if len(commits) == 0 {
		s, err := t.current(ctx)
		if err != nil {
			return nil, err
		}
		return []table.Version{s.adoption().describe()}, nil
	}
	var versions []table.Version
	for _, info := range commits {
		if c, err := t.readCommit(ctx, numberOf(info)); err == nil {
			versions = append(versions, c.describe())
		} else if !isMissing(err) {
			return nil, err
		}
	}
	return versions, nil
}

// Drop has no catalog to tell.
func (t *folder) Drop(context.Context) error { return nil }
