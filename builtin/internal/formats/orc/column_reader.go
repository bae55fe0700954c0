package orc

import (
	"errors"
	"fmt"

	"github.com/weft/weft/host/vec"
)

// columnReader reads one column of one stripe. A child holds no rows where its parent is NULL.
type columnReader struct {
	*node
	stripe   *stripeReader
	in       *source
	encoding uint64
	present  *flagRuns
	seekers  []seeker // in the order of the row index
	children []*columnReader
	// values reads rows that are not NULL. Its result means nothing after a failure.
	values func(count int) *vec.Column
}

func (r *stripeReader) newColumnReader(n *node) *columnReader {
	c := &columnReader{node: n, stripe: r, in: r.in, encoding: at(r.encodings, n.id).uint(1)}
	defer c.takeBlame()
	if n.id >= len(r.encodings) || c.encoding > encodingDictionaryV2 || (c.hasDictionary() && !n.t.IsBytes()) {
		r.in.fail(damaged("its encoding is missing or unknown"))
	}
	if r.in.err != nil {
		return c
	}
	if _, ok := r.extents[streamKey{uint64(n.id), streamPresent}]; ok {
		c.present = seekable(c, newFlagRuns(c.stream(streamPresent)))
	}
	c.values = c.valueReader()
	for _, child := range n.children {
		if r.in.err == nil {
			c.children = append(c.children, r.newColumnReader(child))
		}
	}
	return c
}

func (c *columnReader) takeBlame() {
	if c.in.err != nil && c.stripe.culprit == nil {
		c.stripe.culprit = c.node
	}
}

func (c *columnReader) hasDictionary() bool {
	return c.encoding == encodingDictionary || c.encoding == encodingDictionaryV2
}

func (c *columnReader) stream(kind uint64) *stream {
	return c.in.stream(c.stripe.extents[streamKey{uint64(c.id), kind}])
}

func seekable[T seeker](c *columnReader, s T) T {
	c.seekers = append(c.seekers, s)
	return s
}

func (c *columnReader) integers(kind uint64, signed bool) *runs[int64] {
	return seekable(c, integerRuns(c.stream(kind), c.encoding, signed))
}

func (c *columnReader) seek(group int) {
	if len(c.seekers) > 0 {
		p := positions(at(c.stripe.index(c.node, streamRowIndex), group).uints(1))
		for _, s := range c.seekers {
			s.seek(&p)
		}
		c.takeBlame()
	}
	for _, child := range c.children {
		child.seek(group)
	}
}

// read returns the next rows, or nil after a failure.
func (c *columnReader) read(rows int) *vec.Column {
	if c.in.err != nil {
		return nil
	}
	defer c.takeBlame()
	count := rows
	var places []int32
	if c.present != nil {
		places, count = placesOf(c.present.read(rows))
	}
	values := c.values(count)
	if c.in.err != nil {
		return nil
	}
	if count == rows {
		return values
	}
	if _, _, encoded := values.Encoded(); encoded {
		return values.View(places)
	}
	return values.Take(places)
}

// placesOf numbers the rows that are present, and gives the others -1.
func placesOf(present []bool) (places []int32, count int) {
	places = make([]int32, len(present))
	for row, is := range present {
		places[row] = -1
		if is {
			places[row] = int32(count)
			count++
		}
	}
	return places, count
}

// offsetsOf adds up lengths, and fails past a limit.
func (c *columnReader) offsetsOf(lengths []int64, limit int, unit string) []int {
	offsets := make([]int, len(lengths)+1)
	for i, length := range lengths {
		if length < 0 || length > int64(limit-offsets[i]) {
			c.in.fail(fmt.Errorf("%d rows hold more than the limit of %d %s", len(lengths), limit, unit))
			return []int{0}
		}
		offsets[i+1] = offsets[i] + int(length)
	}
	return offsets
}

func (c *columnReader) readChildren(rows int) []*vec.Column {
	columns := make([]*vec.Column, len(c.children))
	for i, child := range c.children {
		columns[i] = child.read(rows)
	}
	return columns
}

func (c *columnReader) readStructs(count int) *vec.Column {
	if fields := c.readChildren(count); c.in.err == nil {
		return vec.NewStruct(c.t, count, nil, fields)
	}
	return nil
}

func (c *columnReader) listReader() func(int) *vec.Column {
	lengths := c.integers(streamLength, false)
	return func(count int) *vec.Column {
		offsets := c.offsetsOf(lengths.read(count), maxBatchElements, "elements")
		children := c.readChildren(offsets[len(offsets)-1])
		if c.in.err == nil && c.kind == kindMap && children[0].NullCount() > 0 {
			c.in.fail(errors.New("a map has a NULL key"))
		}
		if c.in.err != nil {
			return nil
		}
		for i, child := range children {
			children[i] = child.Flat()
		}
		return vec.NewList(c.t, offsets, nil, children...)
	}
}
