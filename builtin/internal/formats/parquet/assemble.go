package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/weft/weft/host/vec"
)

// rowsOf counts the gathered rows of the leaf or of a node above it, and marks those that are not NULL.
func (r *columnReader) rowsOf(n *node) (rows int, valid vec.Bitmap) {
	if r.node.rep == 0 {
		if n.def == 0 || r.count == r.levels {
			return r.levels, nil
		}
		if r.node.def == 1 {
			return r.levels, packBits(r.def)
		}
	}
	valid = vec.NoneValid(r.levels)
	for i, def := range r.def {
		if def >= n.exists && (r.node.rep == 0 || r.rep[i] <= n.rep) {
			if def >= n.def {
				valid.Set(rows)
			}
			rows++
		}
	}
	if valid.Count(rows) == rows {
		return rows, nil
	}
	return rows, valid[:(rows+63)/64]
}

// packBits packs bytes that are 0 or 1.
func packBits(flags []byte) vec.Bitmap {
	const gatherLowBits = 0x0102040810204080
	packed := vec.NoneValid(len(flags))
	out, whole := cast[byte](packed), len(flags)/8
	for i := range whole {
		out[i] = byte(binary.LittleEndian.Uint64(flags[8*i:]) * gatherLowBits >> 56)
	}
	for i, flag := range flags[8*whole:] {
		out[whole] |= flag << i
	}
	return packed
}

// offsetsOf returns where each gathered row of a list above the leaf starts among its elements.
func (r *columnReader) offsetsOf(list *node, rows int) ([]int, error) {
	offsets, elements, open := make([]int, 0, rows+1), 0, false
	for i, def := range r.def {
		switch rep := r.rep[i]; {
		case rep <= list.rep:
			if def >= list.exists {
				offsets = append(offsets, elements)
			}
			if open = def > list.def; open {
				elements++
			}
		case !open || def <= list.def:
			return nil, errLevels
		case rep == list.rep+1:
			elements++
		}
	}
	return append(offsets, elements), nil
}

// assemble returns the gathered rows of a node, of which its parent has counted so many.
func (g *groupReader) assemble(n *node, rows int) (*vec.Column, error) {
	first := n.firstLeaf()
	if first == nil {
		return vec.Nulls(n.t, rows), nil
	}
	r := g.readerOf(first)
	if n.leaf != nil {
		c, err := g.leafColumn(r)
		if err == nil && c.Len() != rows {
			err = errLevels
		}
		return c, err
	}
	count, valid := r.rowsOf(n)
	if count != rows {
		return nil, errLevels
	}
	if n.t.Kind == vec.Struct {
		fields, err := g.assembleAll(n.children, rows)
		if err != nil {
			return nil, err
		}
		return vec.NewStruct(n.t, rows, valid, fields), nil
	}
	offsets, err := r.offsetsOf(n, rows)
	if err != nil {
		return nil, err
	}
	children, err := g.assembleAll(n.children, offsets[rows])
	if err != nil {
		return nil, err
	}
	if n.t.Kind == vec.Map && children[0].NullCount() > 0 {
		return nil, errors.New("a map has a NULL key")
	}
	return vec.NewList(n.t, offsets, valid, children...), nil
}

func (g *groupReader) assembleAll(nodes []*node, rows int) (_ []*vec.Column, err error) {
	columns := make([]*vec.Column, len(nodes))
	for i, n := range nodes {
		if columns[i], err = g.assemble(n, rows); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (g *groupReader) leafColumn(r *columnReader) (*vec.Column, error) {
	c, err := r.column(g.sifting)
	if err != nil {
		return nil, err
	}
	if r.convert.cutNanos {
		g.file.warnOnce(r.node, "nanoseconds are cut to microseconds")
	}
	if g.file.usesJulianDates(r.node.leaf) {
		err = checkModern(c)
	}
	return c, err
}
