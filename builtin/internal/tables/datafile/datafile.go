// Package datafile writes and reads the data files of tables, for every table format.
package datafile

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Layout says how a table's rows lie in its files.
type Layout struct {
	Place      table.Place
	Format     format.Format
	Definition table.Definition
	// Mappings lie beside the definition's Schema, partition columns included.
	Mappings []format.Mapping
	// KeepPartitions stores the partition columns in the files too. A file with a nil Partition is read for them.
	KeepPartitions bool
	// Metadata is stored in each file, if the format has a place for it.
	Metadata map[string]string
	// NoStats saves the work of gathering statistics.
	NoStats bool
}

// Check says why the files cannot be written.
func (l Layout) Check() error {
	for _, name := range l.Definition.PartitionBy {
		i := l.position(name)
		if i < 0 {
			return &format.OptionError{Key: "partition_by", Err: fmt.Errorf("there is no column %q", name)}
		}
		if t := l.Definition.Schema[i].Type; t.IsNested() || t.IsInterval() || t.Kind == vec.Void {
			return &format.OptionError{Key: "partition_by", Err: fmt.Errorf("column %q is %s, which cannot partition a table", name, t)}
		}
	}
	if len(l.stored()) == 0 && len(l.Definition.PartitionBy) > 0 {
		return &format.OptionError{Key: "partition_by", Err: fmt.Errorf("a table cannot be partitioned by all of its columns")}
	}
	w, err := l.start(io.Discard)
	if err != nil {
		return err
	}
	return w.Close()
}

func (l Layout) position(name string) int {
	return slices.IndexFunc(l.Definition.Schema, func(field vec.Field) bool { return field.Name == name })
}

// stored returns the positions of the columns that are written to files.
func (l Layout) stored() []int {
	return slices.DeleteFunc(format.AllColumns(l.Definition.Schema), func(i int) bool {
		return !l.KeepPartitions && slices.Contains(l.Definition.PartitionBy, l.Definition.Schema[i].Name)
	})
}

func (l Layout) mappings(positions []int) []format.Mapping {
	picked := make([]format.Mapping, len(positions))
	for i, position := range positions {
		if position < len(l.Mappings) {
			picked[i] = l.Mappings[position]
		}
	}
	return picked
}

func (l Layout) start(w io.Writer) (format.Writer, error) {
	stored, d := l.stored(), l.Definition
	options := format.WriteOptions{
		Settings: l.Place.Settings, Compression: d.Compression, CSV: d.CSV, Mappings: l.mappings(stored), Metadata: l.Metadata,
	}
	for i, position := range stored {
		if slices.Contains(d.IndexColumns, d.Schema[position].Name) {
			options.BloomFilters = append(options.BloomFilters, i)
		}
	}
	return l.Format.Create(w, d.Schema.Pick(stored), options)
}

// Locate returns where the file with a table.File's Path lies.
func Locate(ctx context.Context, place table.Place, path string) (format.File, error) {
	file := format.File{Store: place.Store, Location: path, Name: path}
	isWhole := strings.HasPrefix(path, "/") || store.Scheme(path) != "" || strings.Index(path, ":/") == 1
	var err error
	switch {
	case !isWhole:
		file.Location = store.Join(place.Location, path)
		file.Name = file.Location
	case strings.HasPrefix(path, store.Join(place.Location, "")):
	case place.Locate == nil:
		err = fmt.Errorf("the file %s lies outside the table %s", path, place.Name)
	default:
		file.Store, err = place.Locate(ctx, path)
	}
	return file, err
}
