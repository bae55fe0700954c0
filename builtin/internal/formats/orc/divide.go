package orc

import (
	"context"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

func (f *file) Divide(_ context.Context, _ format.Request, size func(int64) int64) ([][]byte, error) {
	sizes := make([]int64, len(f.stripes))
	for i, s := range f.stripes {
		sizes[i] = s.streams.length
	}
	return parts.Runs(sizes, size), nil
}

func (f *file) Part(_ context.Context, part []byte) (format.Dataset, error) {
	within, err := parts.RangeOf(part, 0, int64(len(f.stripes)))
	return stripeRange{f, int(within.From), int(within.To)}, err
}

// stripeRange is the rows of some of a file's stripes.
type stripeRange struct {
	file     *file
	from, to int
}

func (r stripeRange) Schema() vec.Schema { return r.file.Schema() }

func (r stripeRange) EstimateRows() int64 { return -1 }

func (r stripeRange) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return r.file.scanStripes(ctx, request, r.from, r.to)
}
