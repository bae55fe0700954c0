package files

import (
	"context"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
)

func (u *union) Divide(ctx context.Context, request format.Request, size func(int64) int64) ([][]byte, error) {
	var kept []parts.Piece
	for i, p := range u.parts {
		if _, mayMatch := p.filters(ctx, request.Filters); mayMatch {
			kept = append(kept, parts.Piece{File: i, Name: p.name, Size: p.size})
		}
	}
	divide := func(ctx context.Context, file int, size func(int64) int64) ([][]byte, error) {
		own, _, _ := u.parts[file].request(ctx, request)
		return parts.Divide(ctx, u.parts[file].dataset, own, size)
	}
	if len(kept) != 1 {
		return parts.Pack(ctx, kept, size, request.Workers, divide)
	}
	// A table or a database has no size here, and knows best how it is divided.
	within, err := divide(ctx, kept[0].File, size)
	for i := 0; i < len(within) && err == nil; i++ {
		kept[0].Part = within[i]
		within[i], err = parts.Encode(kept)
	}
	return within, err
}

func (u *union) Part(ctx context.Context, key []byte) (format.Dataset, error) {
	if len(key) == 0 {
		return u, nil
	}
	pieces, err := parts.Unpack(key, len(u.parts), func(file int) string { return u.parts[file].name })
	if err != nil {
		return nil, err
	}
	some := &union{schema: u.schema}
	for _, piece := range pieces {
		p := *u.parts[piece.File]
		if p.dataset, err = parts.Of(ctx, p.dataset, piece.Part); err != nil {
			return nil, err
		}
		some.parts = append(some.parts, &p)
	}
	return some, nil
}

func (u *union) EachPlainParquet(ctx context.Context, request format.Request, visit parts.Visit) (bool, error) {
	for _, p := range u.parts {
		own, _, mayMatch := p.request(ctx, request)
		if !mayMatch {
			continue
		}
		columns := make([]*expr.Expr, len(request.Columns))
		for i, position := range request.Columns {
			columns[i] = p.columns[position]
		}
		if plain, err := parts.EachPlainParquet(ctx, p.dataset, columns, own, visit); !plain || err != nil {
			return false, err
		}
	}
	return true, nil
}

// CheckUnchanged fails if a file that the request's filters leave is no longer as it was planned.
func (u *union) CheckUnchanged(ctx context.Context, request format.Request) error {
	for _, p := range u.parts {
		file, ok := p.dataset.(*planned)
		if _, mayMatch := p.filters(ctx, request.Filters); ok && mayMatch {
			if err := file.check(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
