package sorter

import (
	"github.com/weft/weft/host/vec"
)

// scratchPerRow is the bytes that an orderer needs for each row, ties included.
const scratchPerRow = 72

// workbench is the memory in which one worker lays rows end to end and sorts them. Each use overwrites the last.
type workbench struct {
	orderer
	columns map[int]*vec.Column
	codes   map[int][]int32
}

// stretch is rows from to to-1 of a batch.
type stretch struct {
	vec.Batch
	from, to int
}

// join lays stretches end to end. The columns that have a dictionary become codes, and their stretches must be whole.
func (w *workbench) join(parts []stretch, dictionaries map[int]*dictionary) vec.Batch {
	if w.columns == nil {
		w.columns, w.codes = map[int]*vec.Column{}, map[int][]int32{}
	}
	all := vec.Batch{Columns: make([]*vec.Column, len(parts[0].Columns))}
	for _, p := range parts {
		all.Rows += p.to - p.from
	}
	for i, c := range parts[0].Columns {
		switch d := dictionaries[i]; {
		case d != nil:
			codes := w.codes[i][:0]
			for _, p := range parts {
				codes = d.encode(codes, p.Columns[i])
			}
			w.codes[i], all.Columns[i] = codes, vec.New(vec.Int32.Type(), codes, nil)
		case c.Type.Width() > 0:
			all.Columns[i] = w.joinFixed(parts, i, all.Rows)
		default:
			pieces := make([]*vec.Column, len(parts))
			for j, p := range parts {
				pieces[j] = p.Columns[i].Slice(p.from, p.to)
			}
			all.Columns[i] = vec.Concat(c.Type, pieces...)
		}
	}
	return all
}

func (w *workbench) joinFixed(parts []stretch, column, rows int) *vec.Column {
	t := parts[0].Columns[column].Type
	if old := w.columns[column]; old == nil || old.Len() < rows {
		w.columns[column], _ = vec.NewRaw(t, rows+rows/4, nil)
	}
	raw, width, at := w.columns[column].Raw(), t.Width(), 0
	var valid vec.Bitmap
	for _, p := range parts {
		c := p.Columns[column].Flat()
		copy(raw[at*width:], c.Raw()[p.from*width:p.to*width])
		if marks := c.Valid(); marks != nil {
			if valid == nil {
				valid = vec.AllValid(rows)
			}
			for row := p.from; row < p.to; row++ {
				to := at + row - p.from
				valid[to>>6] &^= (^marks[row>>6] >> (row & 63) & 1) << (to & 63)
			}
		}
		at += p.to - p.from
	}
	return w.columns[column].Slice(0, rows).Masked(valid)
}
