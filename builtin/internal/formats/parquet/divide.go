package parquet

import (
	"context"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

func (d *dataset) Divide(_ context.Context, _ format.Request, size func(int64) int64) ([][]byte, error) {
	sizes := make([]int64, len(d.file.footer.RowGroups))
	for i, group := range d.file.footer.RowGroups {
		for _, chunk := range group.Columns {
			sizes[i] += min(max(chunk.Meta.CompressedSize, 0), d.file.size)
		}
	}
	return parts.Runs(sizes, size), nil
}

func (d *dataset) Part(_ context.Context, part []byte) (format.Dataset, error) {
	within, err := parts.RangeOf(part, 0, int64(len(d.file.footer.RowGroups)))
	return groupRange{d, int(within.From), int(within.To)}, err
}

// groupRange is the rows of some of a file's row groups.
type groupRange struct {
	whole    *dataset
	from, to int
}

func (r groupRange) Schema() vec.Schema { return r.whole.schema }

func (r groupRange) EstimateRows() int64 { return -1 }

func (r groupRange) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return r.whole.scanGroups(ctx, request, r.from, r.to)
}
