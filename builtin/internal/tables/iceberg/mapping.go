package iceberg

import (
	"context"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func mappingsOf(fields []ice.NestedField) []format.Mapping {
	mappings := make([]format.Mapping, len(fields))
	for i, field := range fields {
		mappings[i] = format.Mapping{ID: int32(field.ID), Required: field.Required, Fields: mappingsOf(children(field.Type))}
	}
	return mappings
}

// project opens a data file. One without field ids is matched through the table's name mapping.
func (s *snapshot) project(ctx context.Context, file table.File, projection format.Projection) (format.Dataset, error) {
	layout := s.reader.Layout
	located, err := datafile.Locate(ctx, layout.Place, file.Path)
	if err != nil {
		return nil, err
	}
	options := format.ReadOptions{Settings: s.place.Settings}
	if s.names != nil {
		var stored vec.Schema
		if hasAliases(s.names) {
			rows, err := layout.Format.Open(ctx, located, options)
			if err != nil {
				return nil, err
			}
			stored = rows.Schema()
		}
		projection.Mappings = named(projection.Mappings, vec.StructOf(projection.Schema...), s.names, stored)
	}
	return datafile.Project(ctx, layout.Format, located, projection, options)
}

func hasAliases(names []ice.MappedField) bool {
	return slices.ContainsFunc(names, func(f ice.MappedField) bool { return len(f.Names) > 1 || hasAliases(f.Fields) })
}

// named gives the fields of a type the names that the name mapping has for them, preferring those that a file stores.
func named(mappings []format.Mapping, t vec.Type, names []ice.MappedField, stored vec.Schema) []format.Mapping {
	const matchesNothing = "\x00"
	mappings = slices.Clone(mappings)
	for i := range mappings {
		mapping := &mappings[i]
		known := find(names, func(f *ice.MappedField) bool { return f.FieldID != nil && *f.FieldID == int(mapping.ID) })
		if known == nil || len(known.Names) == 0 {
			mapping.Name = matchesNothing
			continue
		}
		at := i
		if t.Kind == vec.Struct {
			mapping.Name = known.Names[max(0, slices.IndexFunc(known.Names, func(name string) bool { return stored.Index(name) >= 0 }))]
			at = stored.Index(mapping.Name)
		}
		var inner vec.Schema
		if at >= 0 && at < len(stored) {
			inner = stored[at].Type.Fields
		}
		mapping.Fields = named(mapping.Fields, t.Fields[i].Type, known.Fields, inner)
	}
	return mappings
}
