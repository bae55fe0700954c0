package datafile

import (
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/host/format"
)

// Project opens a file of any format under a table's schema. Without the format's own Project, columns match by name.
func Project(ctx context.Context, f format.Format, file format.File, projection format.Projection, options format.ReadOptions) (format.Dataset, error) {
	if f.Project != nil {
		return f.Project(ctx, file, projection)
	}
	if projection.RowNumber != "" {
		return nil, fmt.Errorf("%s: rows cannot be deleted by position from a file of the format %s", file.Name, f.Name)
	}
	if f.Untyped && options.Schema == nil {
		options.Schema = projection.Schema
	}
	rows, err := f.Open(ctx, file, options)
	if err != nil {
		return nil, err
	}
	return files.Conform(ctx, options.Settings, file.Name, rows, projection.Schema)
}
