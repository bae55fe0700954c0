package avro

import (
	"bytes"
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// Divide cuts after the file's markers. One that only stands in a value fails the scan of the part before it.
func (d *dataset) Divide(ctx context.Context, _ format.Request, size func(int64) int64) (divided [][]byte, _ error) {
	in, err := d.file.Store.Open(ctx, d.file.Location)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	each := parts.Even(d.size-d.start, size(d.size))
	for from := d.start; from < d.size; {
		to := d.size
		if d.size-from > each+each/2 {
			if to, err = d.blockAfter(in, from+each); err != nil {
				return nil, fmt.Errorf("%s: %w", d.file.Name, err)
			}
		}
		divided, from = append(divided, parts.Range{From: from, To: to}.Part()), to
	}
	return divided, nil
}

// blockAfter returns where the first marker from a place on ends, or else the file does.
func (d *dataset) blockAfter(in store.File, at int64) (int64, error) {
	buffer := make([]byte, splitBytes)
	for ; at+syncBytes <= d.size; at += splitBytes - syncBytes {
		data := buffer[:min(splitBytes, d.size-at)]
		if n, err := in.ReadAt(data, at); n < len(data) {
			return 0, err
		}
		if i := bytes.Index(data, d.sync[:]); i >= 0 {
			return at + int64(i) + syncBytes, nil
		}
	}
	return d.size, nil
}

func (d *dataset) Part(_ context.Context, part []byte) (format.Dataset, error) {
	within, err := parts.RangeOf(part, d.start, d.size)
	return blockRange{d, within.From, within.To}, err
}

// blockRange is the rows of the blocks between two places in a file.
type blockRange struct {
	whole    *dataset
	from, to int64
}

func (r blockRange) Schema() vec.Schema { return r.whole.Schema() }

func (r blockRange) EstimateRows() int64 { return -1 }

func (r blockRange) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return r.whole.scanBlocks(ctx, request, r.from, r.to)
}
