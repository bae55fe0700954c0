// Package lists holds what the functions of arrays and maps share: reading rows in place, and building results from
// the positions of elements.
package lists

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Binder is a function's Bind.
type Binder = func(b *expr.Binding) (*expr.Expr, error)

// Family is the heading of some functions.
type Family string

// Declare returns a function under the name that its signatures, parted by "; ", start with.
func (f Family) Declare(signatures string, least, most int, summary string, bind Binder, aliases ...string) expr.Function {
	name, _, _ := strings.Cut(signatures, "(")
	return expr.Function{
		Name: name, Aliases: aliases, Family: string(f), Signatures: strings.Split(signatures, "; "), Summary: summary,
		MinArgs: least, MaxArgs: most, Bind: bind,
	}
}

// MaxElements bounds what a function that multiplies its input makes for one batch.
const MaxElements = 50_000_000

// CheckRoom refuses more elements than a batch that already has some may hold.
func CheckRoom(name string, have int, more uint64) error {
	if have > MaxElements || more > uint64(MaxElements-have) {
		return fmt.Errorf("%s: the result is too long: the limit is %d elements for a batch of rows", name, MaxElements)
	}
	return nil
}

// Reader finds the elements of an array or map column without laying out a constant or a view.
type Reader struct {
	// Base is the flat column whose children hold the elements.
	Base *vec.Column

	offsets  []int
	valid    vec.Bitmap
	picks    []int32
	constant bool
}

// Read returns a reader of c.
func Read(c *vec.Column) *Reader {
	r := &Reader{Base: c}
	if one, ok := c.Constant(); ok {
		r.Base, r.constant = one, true
	} else if base, picks, ok := c.Encoded(); ok {
		r.Base, r.picks = base, picks
	}
	r.offsets, r.valid = r.Base.Offsets(), r.Base.Valid()
	return r
}

// Span returns where a row starts and ends in Base's children, and false for NULL, which is empty.
func (r *Reader) Span(row int) (from, to int, ok bool) {
	if r.constant {
		row = 0
	} else if r.picks != nil {
		if row = int(r.picks[row]); row < 0 {
			return 0, 0, false
		}
	}
	return r.offsets[row], r.offsets[row+1], r.valid.Has(row)
}

// Valid marks the rows that are not NULL, in a bitmap that the caller may change.
func (r *Reader) Valid(rows int) vec.Bitmap {
	valid := vec.AllValid(rows)
	for row := range rows {
		if _, _, ok := r.Span(row); !ok {
			valid.Clear(row)
		}
	}
	return valid
}

// Picker appends to picks the positions of a row's elements, with -1 for a NULL element.
type Picker func(picks []int32, row int) ([]int32, error)

// Pick calls pick for each row that valid marks, and returns the rows' offsets and all the positions.
func Pick(rows int, valid vec.Bitmap, pick Picker) (offsets []int, picks []int32, err error) {
	offsets, picks = make([]int, rows+1), make([]int32, 0, rows)
	for row := range rows {
		if valid.Has(row) {
			if picks, err = pick(picks, row); err != nil {
				return nil, nil, err
			}
		}
		offsets[row+1] = len(picks)
	}
	return offsets, picks, nil
}

// Gather returns the arrays or maps whose elements pick chooses from the children.
func Gather(t vec.Type, rows int, valid vec.Bitmap, pick Picker, children ...*vec.Column) (*vec.Column, error) {
	offsets, picks, err := Pick(rows, valid, pick)
	if err != nil {
		return nil, err
	}
	taken := make([]*vec.Column, len(children))
	for i, child := range children {
		taken[i] = child.Take(picks)
	}
	return vec.NewList(t, offsets, valid, taken...), nil
}

// AppendRange appends the positions from to to-1.
func AppendRange(picks []int32, from, to int) []int32 {
	for at := from; at < to; at++ {
		picks = append(picks, int32(at))
	}
	return picks
}

// Keep returns the arrays or maps of c with only the elements at the positions that keep accepts.
func Keep(c *vec.Column, keep func(at, row int) bool) (*vec.Column, error) {
	offsets, children := c.Offsets(), []*vec.Column{c.Child(0)}
	if c.Type.Kind == vec.Map {
		children = append(children, c.Child(1))
	}
	return Gather(c.Type, c.Len(), c.Valid(), func(picks []int32, row int) ([]int32, error) {
		for at := offsets[row]; at < offsets[row+1]; at++ {
			if keep(at, row) {
				picks = append(picks, int32(at))
			}
		}
		return picks, nil
	}, children...)
}

// Interleave returns the first row of each column, then the second of each, and so on, with the offsets of those groups.
func Interleave(t vec.Type, columns []*vec.Column, rows int) (offsets []int, elements *vec.Column) {
	offsets = make([]int, rows+1)
	for row := range offsets {
		offsets[row] = row * len(columns)
	}
	picks, parts, start := make([]int32, offsets[rows]), make([]*vec.Column, len(columns)), 0
	for i, column := range columns {
		step := 1
		if one, ok := column.Constant(); ok {
			column, step = one, 0
		}
		for row := range rows {
			picks[offsets[row]+i] = int32(start + row*step)
		}
		parts[i], start = column, start+column.Len()
	}
	return offsets, vec.Concat(t, parts...).Take(picks)
}

// Align pairs the elements of arrays by position: it returns offsets as long as each row's longest array, and each
// column's elements padded with NULLs. A row that valid does not mark is empty.
func Align(arrays []*vec.Column, rows int, valid vec.Bitmap) (offsets []int, elements []*vec.Column) {
	offsets = make([]int, rows+1)
	for row := range rows {
		longest := 0
		for _, array := range arrays {
			if own := array.Offsets(); valid.Has(row) {
				longest = max(longest, own[row+1]-own[row])
			}
		}
		offsets[row+1] = offsets[row] + longest
	}
	for _, array := range arrays {
		own, picks := array.Offsets(), make([]int32, 0, offsets[rows])
		for row := range rows {
			picks = AppendRange(picks, own[row], min(own[row+1], own[row]+offsets[row+1]-offsets[row]))
			for len(picks) < offsets[row+1] {
				picks = append(picks, -1)
			}
		}
		elements = append(elements, array.Child(0).Take(picks))
	}
	return offsets, elements
}

// Sort returns the arrays with their elements in the order of compare, and equal ones as they were.
func Sort(array *vec.Column, compare func(i, j int32) int) *vec.Column {
	offsets, elements := array.Offsets(), array.Child(0)
	picks := AppendRange(make([]int32, 0, elements.Len()), 0, elements.Len())
	stable := func(i, j int32) int { return cmp.Or(compare(i, j), int(i-j)) }
	for row := range array.Len() {
		slices.SortFunc(picks[offsets[row]:offsets[row+1]], stable)
	}
	return vec.NewList(array.Type, offsets, array.Valid(), elements.Take(picks))
}
