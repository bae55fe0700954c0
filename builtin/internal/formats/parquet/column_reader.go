package parquet

import (
	"errors"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/vec"
)

// columnReader reads one column chunk, some rows at a time.
type columnReader struct {
	node    *node
	convert converter
	stream  pageStream
	pages   *pq.FilePages

	dictionary       *values
	dictionaryColumn *vec.Column

	page               pq.Page
	pageRep, pageDef   []byte // what is left of the page
	pageLevels, nextAt int    // the levels left, and the place of the next value
	pageData           pageValues

	// The rows being gathered. Their values are those in taken, then those that picks finds in the dictionary.
	rep, def []byte
	levels   int
	taken    values
	picks    []int32
	room     int
}

// pageValues is the decoded values of a page.
type pageValues struct {
	data    []byte
	offsets []uint32
	indexes []int32
	indexed bool
}

var (
	errRowCount = errors.New("it does not have as many rows as its row group")
	errLevels   = errors.New("its repetition or definition levels are damaged")
)

func (r *columnReader) close() {
	pq.Release(r.page)
	if r.pages != nil {
		_ = r.pages.Close() // it only returns buffers
	}
}

func (r *columnReader) exhausted() bool { return r.pageLevels == 0 && r.stream.valuesLeft == 0 }

func (r *columnReader) nextPage() (err error) {
	defer func() {
		// parquet-go panics on some damaged pages.
		if recover() != nil {
			err = errBadValues
		}
	}()
	pq.Release(r.page)
	r.page = nil
	page, err := r.pages.ReadPage()
	if r.stream.err != nil {
		return r.stream.err
	}
	if err != nil {
		return errBadValues
	}
	r.page, r.pageLevels, r.nextAt = page, int(page.NumValues()), 0
	r.pageRep, r.pageDef = page.RepetitionLevels(), page.DefinitionLevels()
	count := r.present(r.pageDef, r.pageLevels)
	if count > r.stream.page.held {
		return errBadValues
	}
	if count < r.pageLevels && highest(r.pageDef) > r.node.def || highest(r.pageRep) > r.node.rep {
		return errLevels
	}
	data := page.Data()
	if dictionary := page.Dictionary(); dictionary != nil {
		r.pageData = pageValues{indexes: data.Int32()[:count], indexed: true}
		return r.useDictionary(dictionary)
	}
	r.pageData = pageValues{}
	r.pageData.data, r.pageData.offsets = data.Data()
	if r.node.leaf.width == 0 && count > 0 && len(r.pageData.offsets) <= count {
		return errBadValues
	}
	return nil
}

func highest(levels []byte) (top uint8) {
	for _, level := range levels {
		top = max(top, level)
	}
	return top
}

// present counts the values that go with some levels.
func (r *columnReader) present(def []byte, levels int) int {
	if r.node.def == 0 {
		return levels
	}
	return countLevel(def, r.node.def)
}

func (r *columnReader) useDictionary(dictionary pq.Dictionary) error {
	if r.dictionary == nil {
		var source pageValues
		data, all := dictionary.Page().Data(), makeValues(r.node.leaf.width, dictionary.Len())
		source.data, source.offsets = data.Data()
		source.copyTo(&all, r.node.leaf, 0, dictionary.Len())
		r.dictionary = &all
	}
	if !allBelow(r.pageData.indexes, r.dictionary.len()) {
		return errors.New("a page is damaged: it points outside its dictionary")
	}
	return nil
}

// allBelow tests two indexes at a time: one that is negative or too great sets the top bit of its half.
func allBelow(indexes []int32, limit int) bool {
	const bothHalves, topBits = 1<<32 + 1, 1<<63 | 1<<31
	slack, seen := uint64(1<<31-limit)*bothHalves, uint64(0)
	for _, pair := range cast[uint64](indexes) {
		seen |= pair | (pair + slack)
	}
	return seen&topBits == 0 && (len(indexes) == 0 || uint32(indexes[len(indexes)-1]) < uint32(limit))
}

func (p *pageValues) copyTo(v *values, l *leaf, from, to int) {
	switch {
	case from == to:
	case l.physical == meta.Boolean:
		for i := from; i < to; i++ {
			v.data = append(v.data, p.data[i>>3]>>(i&7)&1)
		}
	case l.width > 0:
		v.data = append(v.data, p.data[from*l.width:to*l.width]...)
	default:
		var added []int
		shift := len(v.data) - int(p.offsets[from])
		v.offsets, added = extend(v.offsets, to-from)
		for i, end := range p.offsets[from+1 : to+1] {
			added[i] = int(end) + shift
		}
		v.data = append(v.data, p.data[p.offsets[from]:p.offsets[to]]...)
	}
}

// advance gathers the levels and values of the next rows.
func (r *columnReader) advance(rows int) error {
	r.rep, r.def, r.picks, r.levels, r.room = r.rep[:0], r.def[:0], r.picks[:0], 0, rows
	r.taken = values{width: r.node.leaf.width}
	// A repeated row may go on in the next page, so it ends only where another starts.
	for rows > 0 || r.node.rep > 0 {
		if r.exhausted() {
			break
		}
		if r.pageLevels == 0 {
			if err := r.nextPage(); err != nil {
				return err
			}
		}
		levels, started := r.levelsOf(rows)
		r.take(levels)
		if rows -= started; r.pageLevels > 0 {
			break
		}
	}
	if rows > 0 {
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
		return min(rows, r.pageLevels), min(rows, r.pageLevels)
	}
	for i, rep := range r.pageRep {
		if rep == 0 {
			if started == rows {
				return i, started
			}
			started++
		}
	}
	return r.pageLevels, started
}

func (r *columnReader) take(levels int) {
	var def []byte
	if r.node.def > 0 {
		def, r.pageDef = r.pageDef[:levels], r.pageDef[levels:]
		r.def = append(r.def, def...)
	}
	if r.node.rep > 0 {
		r.rep, r.pageRep = append(r.rep, r.pageRep[:levels]...), r.pageRep[levels:]
	}
	from := r.nextAt
	r.nextAt += r.present(def, levels)
	r.levels, r.pageLevels = r.levels+levels, r.pageLevels-levels
	if r.pageData.indexed {
		r.picks = append(slices.Grow(r.picks, r.room-min(r.room, len(r.picks))), r.pageData.indexes[from:r.nextAt]...)
	} else if from < r.nextAt {
		r.resolvePicks(r.nextAt-from >= r.room)
		r.pageData.copyTo(&r.taken, r.node.leaf, from, r.nextAt)
	}
}

// resolvePicks moves the picked values to taken, and makes room there for the batch. When one copy will fill it,
// that copy makes the room, which saves clearing the memory first.
func (r *columnReader) resolvePicks(whole bool) {
	if r.taken.data == nil && r.taken.offsets == nil && (!whole || r.taken.width <= 1) {
		r.taken = makeValues(r.taken.width, r.room)
	}
	if len(r.picks) > 0 {
		r.taken.gather(r.dictionary, r.picks)
		r.picks = r.picks[:0]
	}
}

// column returns the gathered rows of the leaf.
func (r *columnReader) column() (*vec.Column, error) {
	rows, valid := r.rowsOf(r.node)
	if r.node.t.IsBytes() && r.dictionary != nil && r.taken.data == nil && r.taken.offsets == nil {
		return r.view(rows, valid)
	}
	r.resolvePicks(false)
	if valid != nil {
		r.taken.spread(valid, rows)
	}
	return r.finish(r.taken, valid)
}

func (r *columnReader) finish(v values, valid vec.Bitmap) (*vec.Column, error) {
	c, err := r.convert.column(v, valid)
	if err != nil {
		return nil, err
	}
	return promote(c, r.node.t)
}

func (r *columnReader) view(rows int, valid vec.Bitmap) (_ *vec.Column, err error) {
	if r.dictionaryColumn == nil {
		if r.dictionaryColumn, err = r.finish(*r.dictionary, nil); err != nil {
			return nil, err
		}
	}
	picks, _ := extend(r.picks, rows-len(r.picks))
	if valid != nil {
		spread(picks, len(r.picks), valid, -1)
	}
	r.picks = nil
	return r.dictionaryColumn.View(picks), nil
}
