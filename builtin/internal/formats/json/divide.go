package json

import (
	"context"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
)

func (d *dataset) Divide(ctx context.Context, request format.Request, size func(int64) int64) ([][]byte, error) {
	if d.layout != lines {
		return parts.Whole(), nil
	}
	return d.source.Divide(ctx, request.Workers, size)
}

func (d *dataset) Part(_ context.Context, part []byte) (_ format.Dataset, err error) {
	some := *d
	some.source, err = d.source.Part(part)
	return &some, err
}
