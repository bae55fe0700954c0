package datafile

import (
	"context"
	"slices"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// kept returns the files that the request's filters leave.
func (d *dataset) kept(ctx context.Context, request format.Request) (pieces []parts.Piece) {
	for i, file := range d.files {
		if d.mayMatch(ctx, file, d.constants(file), request.Filters) {
			pieces = append(pieces, parts.Piece{File: i, Name: file.Path, Size: file.Size})
		} else if request.Skipped != nil && file.Rows > 0 {
			request.Skipped(file.Rows)
		}
	}
	return pieces
}

// stored opens a file under the columns that are not constant in it, and returns their positions in the schema.
func (r *Reader) stored(ctx context.Context, file table.File, constants map[int]*vec.Column) (format.Dataset, []int, error) {
	schema := r.Definition.Schema
	positions := slices.DeleteFunc(format.AllColumns(schema), func(i int) bool { return constants[i] != nil })
	rows, err := r.project(ctx, file, format.Projection{Schema: schema.Pick(positions), Mappings: r.mappings(positions)})
	return rows, positions, err
}

func (d *dataset) Divide(ctx context.Context, request format.Request, size func(int64) int64) ([][]byte, error) {
	return parts.Pack(ctx, d.kept(ctx, request), size, request.Workers, func(ctx context.Context, file int, size func(int64) int64) ([][]byte, error) {
		if d.Format.Untyped { // each part would study all of the text
			return parts.Whole(), nil
		}
		rows, _, err := d.stored(ctx, d.files[file], d.constants(d.files[file]))
		if err != nil {
			return nil, err
		}
		return parts.Divide(ctx, rows, format.Request{Workers: 1}, size)
	})
}

func (d *dataset) Part(_ context.Context, part []byte) (format.Dataset, error) {
	if len(part) == 0 {
		return d, nil
	}
	pieces, err := parts.Decode[[]parts.Piece](part)
	if err != nil {
		return nil, parts.ErrForeign
	}
	reader, within := *d.Reader, map[string][]byte{}
	some := &dataset{Reader: &reader}
	for _, piece := range pieces {
		// A checkpoint that was written since may list the same files in another order.
		isMeant := func(file table.File) bool { return file.Path == piece.Name }
		if piece.File >= len(d.files) || !isMeant(d.files[piece.File]) {
			piece.File = slices.IndexFunc(d.files, isMeant)
		}
		if piece.File < 0 {
			return nil, parts.ErrForeign
		}
		some.files, within[piece.Name] = append(some.files, d.files[piece.File]), piece.Part
	}
	reader.Open = func(ctx context.Context, file table.File, projection format.Projection) (format.Dataset, error) {
		rows, err := d.project(ctx, file, projection)
		if err != nil {
			return nil, err
		}
		return parts.Of(ctx, rows, within[file.Path])
	}
	return some, nil
}

func (d *dataset) EachPlainParquet(ctx context.Context, request format.Request, visit parts.Visit) (bool, error) {
	if d.Format.Name != "parquet" {
		return false, nil
	}
	for _, piece := range d.kept(ctx, request) {
		if plain, err := d.visitPlain(ctx, d.files[piece.File], request.Columns, visit); !plain || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r *Reader) visitPlain(ctx context.Context, file table.File, wanted []int, visit parts.Visit) (bool, error) {
	if r.Deletes != nil {
		if deletes, err := r.Deletes(ctx, file); err != nil || len(deletes.Positions) > 0 || deletes.Keep != nil {
			return false, err
		}
	}
	constants := r.constants(file)
	rows, stored, err := r.stored(ctx, file, constants)
	if err != nil {
		return false, err
	}
	columns := make([]*expr.Expr, len(wanted))
	for i, position := range wanted {
		if at, found := slices.BinarySearch(stored, position); found {
			columns[i] = expr.Ref(rows.Schema(), at)
		} else {
			columns[i] = expr.LitOf(constants[position])
		}
	}
	return parts.EachPlainParquet(ctx, rows, columns, format.Request{}, visit)
}
