package orc

import (
	"fmt"

	"github.com/weft/weft/host/vec"
)

// section is a stripe's index or its data.
type section struct {
	bytes     []byte
	directory message // its streams, as the stripe's footer lists them
}

// stripeEncoder encodes the columns of one stripe, in the order of their ids. Edges, wherever they appear, are the rows
// of a column at which the row groups start, and then its length.
type stripeEncoder struct {
	*compressor
	index, data section
	encodings   message
	summaries   []summary
	raw         []byte

	// These are of the column at hand.
	column    *node
	positions [][]int // for each row group
	err       error
}

// add encodes a column and those within it.
func (e *stripeEncoder) add(n *node, c *vec.Column, edges []int, indexed bool) error {
	valueEdges := edges
	var present []bool
	if c.NullCount() > 0 {
		present, valueEdges = make([]bool, c.Len()), make([]int, len(edges))
		valid, rows := c.Valid(), make([]int32, 0, c.Len())
		for group := range len(edges) - 1 {
			for row := edges[group]; row < edges[group+1]; row++ {
				if present[row] = valid.Has(row); present[row] {
					rows = append(rows, int32(row))
				}
			}
			valueEdges[group+1] = len(rows)
		}
		c = c.Take(rows)
	}
	if err := e.addOwn(n, c, edges, valueEdges, present, indexed); err != nil {
		return fmt.Errorf("column %s: %w", n.path, err)
	}
	childEdges := valueEdges
	if n.kind == kindList || n.kind == kindMap {
		childEdges = make([]int, len(edges))
		for i, edge := range valueEdges {
			childEdges[i] = c.Offsets()[edge]
		}
	}
	for i, child := range n.children {
		if err := e.add(child, c.Child(i), childEdges, indexed); err != nil {
			return err
		}
	}
	return nil
}

// addOwn encodes a column's own streams from its values that are not NULL.
func (e *stripeEncoder) addOwn(n *node, values *vec.Column, edges, valueEdges []int, present []bool, indexed bool) error {
	e.column, e.positions = n, make([][]int, len(edges)-1)
	if present != nil {
		e.addFlags(streamPresent, present, edges)
	}
	encoding := e.addValues(values, valueEdges)
	if e.err != nil {
		return e.err
	}
	var total summary
	var index, filters message
	for group, positions := range e.positions {
		part := values.Slice(valueEdges[group], valueEdges[group+1])
		s := summarise(n, part, part.Len() < edges[group+1]-edges[group])
		total.merge(&s)
		index = index.with(1, message{}.withPacked(1, positions...).with(2, s.encodeForIndex(n)))
		if indexed && !n.t.IsNested() && n.kind != kindBoolean {
			filters = filters.with(1, bloomOf(n, part, &s))
		}
	}
	e.addStream(&e.index, streamRowIndex, index)
	if filters != nil {
		e.addStream(&e.index, streamBloom, filters)
		encoding = encoding.withUint(3, 1) // timestamps are hashed in UTC
	}
	e.encodings, e.summaries = e.encodings.with(2, encoding), append(e.summaries, total)
	return e.err
}

func (e *stripeEncoder) addStream(to *section, kind int, raw []byte) (blockStarts []int) {
	if e.err != nil {
		return nil
	}
	before := len(to.bytes)
	to.bytes, blockStarts, e.err = e.appendStream(to.bytes, raw)
	to.directory = to.directory.with(1, message{}.withCount(1, kind).withCount(2, e.column.id).withCount(3, len(to.bytes)-before))
	return blockStarts
}

// addGroups writes a stream a row group at a time, and notes where each starts. In a stream of runs, each starts a run.
func (e *stripeEncoder) addGroups(kind int, edges []int, inRuns bool, encode func(dst []byte, from, to int) []byte) {
	starts := make([]int, len(e.positions))
	e.raw = e.raw[:0]
	for group := range starts {
		starts[group] = len(e.raw)
		e.raw = encode(e.raw, edges[group], edges[group+1])
	}
	blocks := e.addStream(&e.data, kind, e.raw)
	for group, start := range starts {
		if blocks == nil {
			e.positions[group] = append(e.positions[group], start)
		} else {
			e.positions[group] = append(e.positions[group], blocks[start/blockBytes], start%blockBytes)
		}
		if inRuns {
			e.positions[group] = append(e.positions[group], 0)
		}
	}
}

func (e *stripeEncoder) addBytes(kind int, values []byte, edges []int) {
	e.addGroups(kind, edges, true, func(dst []byte, from, to int) []byte { return appendByteRuns(dst, values[from:to]) })
}

func (e *stripeEncoder) addFlags(kind int, flags []bool, edges []int) {
	packed := make([]byte, (len(flags)+7)/8)
	for i, flag := range flags {
		if flag {
			packed[i>>3] |= 0x80 >> (i & 7)
		}
	}
	byteEdges := make([]int, len(edges))
	for i, edge := range edges {
		byteEdges[i] = edge / 8
	}
	byteEdges[len(edges)-1] = len(packed)
	e.addBytes(kind, packed, byteEdges)
	for group := range e.positions {
		e.positions[group] = append(e.positions[group], edges[group]%8)
	}
}

func (e *stripeEncoder) addIntegers(kind int, values []int64, edges []int, signed bool) {
	runs := integerEncoder{signed: signed}
	e.addGroups(kind, edges, true, func(dst []byte, from, to int) []byte { return runs.append(dst, values[from:to]) })
}
