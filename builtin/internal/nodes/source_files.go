package nodes

import (
	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
)

// scanFiles reads the file, folder or glob that a source's path names.
func scanFiles(b plan.Builder, columns declaredColumns) (*plan.Op, error) {
	path := b.Options().Get("path")
	location, store, err := b.Locate(path.Text())
	if err != nil {
		return nil, err
	}
	found, err := files.Find(b.Context(), store, location, path.String())
	if err != nil {
		return nil, diag.At(path.Span, err)
	}
	if found, err = withoutStale(b, found); err != nil {
		return nil, err
	}
	fileFormat, err := sourceFormat(b, found)
	if err != nil {
		return nil, err
	}
	if err := checkTypedQuarantine(b, columns); err != nil && !fileFormat.Untyped {
		return nil, err
	}
	csv, err := csvOptionsOf(b.Options().Get("csv"), fileFormat)
	if err != nil {
		return nil, err
	}
	dataset, err := files.Open(b.Context(), b.Env(), fileFormat, found, format.ReadOptions{
		Settings: b.Env().Settings, Schema: columns.schema, Types: columns.types, CSV: csv, Workers: b.Workers(),
		Warn: func(message string) { b.Warn(path.Span, message) },
	})
	if err != nil {
		return nil, placeFormatError(b.Options(), path, err)
	}
	return plan.NewScan(path.String(), dataset), nil
}

func sourceFormat(b plan.Builder, found []files.File) (format.Format, error) {
	if name := b.Options().Get("format"); name.IsSet() {
		named, err := files.FormatNamed(b.Formats(), name.String())
		return named, diag.At(name.Span, err).Err()
	}
	recognised, err := files.Recognise(b.Context(), b.Formats(), found)
	return recognised, diag.At(b.Options().Get("path").Span, err).Err()
}
