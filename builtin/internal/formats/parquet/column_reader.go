package parquet

import (
	"errors"
	"slices"

	"github.com/weft/weft/host/vec"
)

// columnReader reads one column chunk, some rows at a time.
type columnReader struct {
	pageStream
	convert converter
	row     int64 // the next, in the row group

	// entries is the dictionary in the column's type. It stays nil if an entry, which no row may use, does not fit that.
	entries      *vec.Column
	triedEntries bool

	// The rows being gathered. Their values are those in taken, then those that picks finds in the dictionary.
	rep, def      []byte
	levels, count int // count is of values
	taken         values
	picks         []int32
	room          int
}

var (
	errRowCount = errors.New("it does not have as many rows as its row group")
	errLevels   = errors.New("its repetition or definition levels are damaged")
)

func (r *columnReader) exhausted() bool { return r.page.levels == 0 && r.valuesLeft == 0 }

// seek passes the rows before one. Of a column that is not repeated, whole pages are not even fetched.
func (r *columnReader) seek(row int64) (err error) {
	for r.row < row && err == nil {
		switch left := row - r.row; {
		case r.node.rep > 0:
			const step = 256
			err = r.advance(int(min(left, step)), nil)
		case r.exhausted():
			err = errRowCount
		case r.page.levels == 0:
			left, err = r.nextPage(left)
			r.row += left
		case left >= int64(r.page.levels):
			r.row, r.page = r.row+int64(r.page.levels), page{}
		default:
			_, count := r.page.pass(int(left), r.node.def)
			r.row, err = row, r.page.skipValues(r.node.leaf.width, count)
		}
	}
	return err
}

// advance passes the next rows, and gathers the levels and values of those that are chosen, or with nil, of all.
// Rows cannot be chosen from a repeated column.
func (r *columnReader) advance(rows int, chosen []int32) error {
	r.rep, r.def, r.picks, r.levels, r.count, r.room = r.rep[:0], r.def[:0], r.picks[:0], 0, 0, rows
	if r.taken = (values{width: r.node.leaf.width}); chosen != nil {
		r.room = len(chosen)
	}
	done := 0
	// A repeated row may go on in the next page, so it ends only where another starts.
	for (done < rows || r.node.rep > 0) && !r.exhausted() {
		if r.page.levels == 0 {
			if _, err := r.nextPage(0); err != nil {
				return err
			}
			continue
		}
		levels, started := r.levelsOf(rows - done)
		var err error
		if chosen == nil {
			err = r.takeAll(levels)
		} else {
			within, _ := slices.BinarySearch(chosen, int32(done+levels))
			err, chosen = r.takeSome(levels, chosen[:within], int32(done)), chosen[within:]
		}
		if err != nil {
			return err
		}
		if done += started; r.page.levels > 0 {
			break
		}
	}
	if r.row += int64(done); done < rows {
		return errRowCount
	}
	if len(r.rep) > 0 && r.rep[0] != 0 {
		return errLevels
	}
	return nil
}

// levelsOf counts the page's levels up to the start of the row after the given number, and the rows that start in them.
func (r *columnReader) levelsOf(rows int) (levels, started int) {
	if r.node.rep == 0 {
		return min(rows, r.page.levels), min(rows, r.page.levels)
	}
	for i, rep := range r.page.rep {
		if rep == 0 {
			if started == rows {
				return i, started
			}
			started++
		}
	}
	return r.page.levels, started
}

func (r *columnReader) takeAll(levels int) error {
	if r.node.rep > 0 {
		r.rep = append(r.rep, r.page.rep[:levels]...)
	}
	def, count := r.page.pass(levels, r.node.def)
	if def == nil {
		r.addDefined(levels)
	}
	r.def, r.levels, r.count = append(r.def, def...), r.levels+levels, r.count+count
	switch {
	case count == 0:
		return nil
	case r.page.indexed:
		return r.page.readIndexes(r.morePicks(count), r.dictionary.len())
	}
	r.resolvePicks(count >= r.room)
	return r.page.copyPlain(&r.taken, count, nil, &r.shared.text)
}

// takeSome passes levels of a column that is not repeated, of which the first is that of the row numbered first.
func (r *columnReader) takeSome(levels int, rows []int32, first int32) error {
	def, count := r.page.pass(levels, r.node.def)
	places := r.placesOf(rows, first, def)
	r.levels, r.count = r.levels+len(rows), r.count+len(places)
	switch {
	case len(places) == 0:
		return r.page.skipValues(r.node.leaf.width, count)
	case r.page.indexed:
		r.shared.indexes = resize(r.shared.indexes, count)
		err := r.page.readIndexes(r.shared.indexes, r.dictionary.len())
		vec.Gather(r.morePicks(len(places)), r.shared.indexes, places)
		return err
	}
	r.resolvePicks(false)
	return r.page.copyPlain(&r.taken, count, places, &r.shared.text)
}

// placesOf gathers the levels of some rows, and returns the places among the values of those that have one.
func (r *columnReader) placesOf(rows []int32, first int32, def []byte) []int32 {
	if def == nil {
		if r.addDefined(len(rows)); first == 0 {
			return rows
		}
	}
	r.shared.places = resize(r.shared.places, len(rows))
	places := r.shared.places
	if def == nil {
		for i, row := range rows {
			places[i] = row - first
		}
		return places
	}
	r.shared.ranks = resize(r.shared.ranks, len(def))
	ranks, rank, highest := r.shared.ranks, int32(0), int32(r.node.def)
	present := func(level byte) int32 { return 1 + (int32(level)-highest)>>31 }
	for i, level := range def {
		ranks[i] = rank
		rank += present(level)
	}
	var levels []byte
	r.def, levels = extendUnset(r.def, len(rows))
	count := int32(0)
	for i, row := range rows {
		levels[i], places[count] = def[row-first], ranks[row-first]
		count += present(levels[i])
	}
	return places[:count]
}

// addDefined gathers the levels of values that are present.
func (r *columnReader) addDefined(count int) {
	if r.node.def == 0 || count == 0 {
		return
	}
	var added []byte
	r.def, added = extendUnset(r.def, count)
	added[0] = r.node.def
	for done := 1; done < count; {
		done += copy(added[done:], added[:done])
	}
}

func (r *columnReader) morePicks(count int) (added []int32) {
	r.picks, added = extendUnset(vec.Grow(r.picks, max(count, r.room-len(r.picks))), count)
	return added
}

func (r *columnReader) tookNothing() bool { return r.taken.data == nil && r.taken.offsets == nil }

// resolvePicks moves the picked values to taken, and makes room there for the batch. When one copy will fill it,
// that copy makes the room.
func (r *columnReader) resolvePicks(whole bool) {
	switch width := r.taken.width; {
	case !r.tookNothing():
	case width == 0:
		r.taken.offsets = append(vec.Unset[int](r.room + 1)[:0], 0)
	case !whole:
		r.taken.data = vec.Unset[byte](r.room * width)[:0]
	}
	if len(r.picks) > 0 {
		r.taken.gather(r.dictionary, r.picks)
		r.picks = r.picks[:0]
	}
}

// smallDictionary is the most entries for which a function is computed on them, and not on the rows of a batch.
const smallDictionary = vec.DefaultBatchRows / 2

// column returns the gathered rows of the leaf. Those from a dictionary are a view of it if it is small, holds strings,
// or is asked for.
func (r *columnReader) column(asView bool) (*vec.Column, error) {
	rows, valid := r.rowsOf(r.node)
	if r.dictionary == nil || !r.tookNothing() || !r.hasEntries() {
		if r.resolvePicks(false); valid != nil {
			r.taken.spread(valid, rows)
		}
		return r.finish(r.taken, valid)
	}
	asView = asView || r.node.t.IsBytes() || r.entries.Len() <= smallDictionary
	picks, _ := extendUnset(r.picks, rows-len(r.picks))
	if !asView {
		if valid != nil {
			spread(picks, len(r.picks), valid, 0)
		}
		return r.entries.Take(picks).Masked(valid), nil
	}
	if valid != nil {
		spread(picks, len(r.picks), valid, -1)
	}
	r.picks = nil
	return r.entries.View(picks), nil
}

func (r *columnReader) hasEntries() bool {
	if !r.triedEntries {
		r.triedEntries = true
		own := *r.dictionary
		if own.width > 0 {
			own.data = slices.Clone(own.data) // converting may change it
		}
		if entries, err := r.finish(own, nil); err == nil {
			r.entries = entries.Flat()
		}
	}
	return r.entries != nil
}

func (r *columnReader) finish(v values, valid vec.Bitmap) (*vec.Column, error) {
	c, err := r.convert.column(v, valid)
	if err != nil {
		return nil, err
	}
	return promote(c, r.node.t)
}
