package parquet

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/builtin/internal/stores/local"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

func (d *dataset) EachPlainParquet(_ context.Context, request format.Request, visit parts.Visit) (bool, error) {
	f := d.file
	files := f.source.Store
	if guarded, ok := files.(interface{ Unwrap() store.Store }); ok {
		files = guarded.Unwrap() // its guard has let the file be opened
	}
	// Another store may keep the file elsewhere than its location says.
	if _, isLocal := files.(local.Store); !isLocal {
		return false, nil
	}
	stored, columns := schemaOf(f.fields), make([]*expr.Expr, len(request.Columns))
	for i, position := range request.Columns {
		if position >= len(d.fields) || !f.isPlain(d.fields[position]) {
			return false, nil
		}
		at := slices.IndexFunc(f.fields, func(n *node) bool { return n.leaf == d.fields[position].leaf })
		if at < 0 || f.hasNamesake(at) {
			return false, nil
		}
		columns[i] = expr.Ref(stored, at)
	}
	writer := f.footer.CreatedBy
	visit(f.source.Location, f.Rows(), columns, strings.HasPrefix(writer, "weft ") || strings.HasPrefix(writer, "DuckDB"))
	return true, nil
}

// hasNamesake reports whether a reader that ignores letter case, or splits names at dots, could take another column.
func (f *File) hasNamesake(at int) bool {
	name := f.fields[at].name
	return name == "" || strings.ContainsAny(name, ".`") || strings.HasPrefix(name, "_metadata") || strings.HasPrefix(name, "_tmp_metadata") ||
		slices.ContainsFunc(f.fields, func(n *node) bool { return n != f.fields[at] && strings.EqualFold(n.name, name) })
}

// isPlain reports whether a column is read as it is stored, in a way that no reader doubts.
func (f *File) isPlain(n *node) bool {
	l := n.leaf
	if l == nil || l.refusal != nil || n.rep > 0 || !n.t.Equal(l.stored) || n.t.Kind == vec.Void || f.usesJulianDates(l) {
		return false
	}
	switch {
	case l.form == formInstant && l.unit == time.Microsecond:
	case l.form != formPlain:
		return false
	case n.t.Kind == vec.Decimal && l.isByteArray() && strings.HasPrefix(f.footer.CreatedBy, "parquet-cpp version"):
		return false // its statistics are wrong
	case n.t.Kind != vec.Decimal && l.physical == meta.FixedLenByteArray:
		return false
	}
	return f.hasPlainAnnotation(n) && !slices.ContainsFunc(f.footer.RowGroups, func(group rowGroup) bool {
		return l.column >= len(group.Columns) || !group.Columns[l.column].isPlain()
	})
}

func (f *File) hasPlainAnnotation(n *node) bool {
	return !slices.ContainsFunc(f.footer.Schema, func(e meta.SchemaElement) bool {
		if e.Name != n.name {
			return false
		}
		switch e.LogicalType.Value.(type) {
		case *meta.StringType, *meta.IntType, *meta.DateType, *meta.TimestampType:
			return false
		case *meta.DecimalType:
		case nil:
			if !e.ConvertedType.Valid || e.ConvertedType.V != deprecated.Decimal {
				return e.ConvertedType.Valid && n.t.Kind == vec.Binary
			}
		default:
			return true
		}
		// Some readers refuse a decimal with more digits than its integer has.
		const int32Digits = 9
		return (n.leaf.physical == meta.Int32 && n.t.Precision > int32Digits) || (n.leaf.physical == meta.Int64 && n.t.IsWide())
	})
}

func (c *columnChunk) isPlain() bool {
	codecs := []meta.CompressionCodec{meta.Uncompressed, meta.Snappy, meta.Gzip, meta.Zstd}
	return c.Path == "" && c.Crypto.Value == nil && slices.Contains(codecs, c.Meta.Codec) && !slices.Contains(c.Meta.Encodings, meta.ByteStreamSplit)
}
