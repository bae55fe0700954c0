package jointable

import (
	"context"

	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/vec"
)

// Gather returns one or more batches end to end, and empties them. A column that is only passed on becomes a dictionary
// if it has few different values, so that what comes after the join works on codes. The others are flat.
func Gather(crew Crew, batches []vec.Batch, passedOn func(column int) bool) (vec.Batch, error) {
	out := vec.Batch{Columns: make([]*vec.Column, len(batches[0].Columns))}
	for _, batch := range batches {
		out.Rows += batch.Rows
	}
	parts := make([][]*vec.Column, len(out.Columns))
	for _, batch := range batches {
		for i, c := range batch.Columns {
			parts[i] = append(parts[i], c)
		}
	}
	clear(batches)
	return out, crew.Run(len(parts), func(ctx context.Context, i int) error {
		t := parts[i][0].Type
		if mostEntries(t, out.Rows) > 0 && passedOn(i) {
			out.Columns[i] = asDictionary(t, parts[i], out.Rows)
		}
		if out.Columns[i] == nil {
			out.Columns[i] = vec.Concat(t, parts[i]...)
		}
		parts[i] = nil
		return ctx.Err()
	})
}

func mostEntries(t vec.Type, rows int) int {
	switch {
	case t.IsBytes():
		return min(rows/2, 16<<10)
	case IsInteger(t) && rows <= 64<<10: // codes are no cheaper than integers unless they stay in the cache
		return min(rows/8, 256)
	}
	return 0
}

// asDictionary returns nil if the values are too many or too long.
func asDictionary(t vec.Type, parts []*vec.Column, rows int) *vec.Column {
	const mostBytes = 1 << 20
	table, entries, bytes := keys.NewTable([]vec.Type{t}), []*vec.Column(nil), int64(0)
	cursor, codes := table.NewCursor(), make([]int32, 0, rows)
	for _, part := range parts {
		numbers, fresh := cursor.Insert(vec.Batch{Columns: []*vec.Column{part}, Rows: part.Len()})
		if table.Len() > mostEntries(t, rows) {
			return nil
		}
		if codes = append(codes, numbers...); len(fresh) > 0 {
			added := part.Take(fresh)
			if entries, bytes = append(entries, added), bytes+added.Bytes(); bytes > mostBytes {
				return nil
			}
		}
	}
	return vec.Concat(t, entries...).View(codes)
}
