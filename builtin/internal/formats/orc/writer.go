package orc

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

const (
	groupRows  = 10_000
	stripeRows = 25 * groupRows
)

// writer is a format.Writer whose chunks are stripes.
type writer struct {
	w           io.Writer
	options     format.WriteOptions
	codec       int
	root        *node
	nodes       []*node // by id
	compressors sync.Pool

	written, rows    int
	footer, metadata message
	totals           []summary
}

func create(out io.Writer, schema vec.Schema, options format.WriteOptions) (_ format.Writer, err error) {
	w := &writer{w: out, options: options}
	if w.codec, err = codecNamed(options.Compression); err != nil {
		return nil, err
	}
	var types typeWriter
	if w.root, err = types.add("", vec.StructOf(schema...), 0); err != nil {
		return nil, err
	}
	w.root.walk(func(n *node) {
		w.nodes, w.footer = append(w.nodes, n), w.footer.with(4, types.types[n.id])
	})
	w.totals = make([]summary, len(w.nodes))
	w.compressors.New = func() any { return &compressor{codec: w.codec} }
	return w, nil
}

func (w *writer) ChunkRows() int { return stripeRows }

func (w *writer) Encode(batches []vec.Batch) (add func() error, err error) {
	rows := 0
	for _, batch := range batches {
		rows += batch.Rows
	}
	if rows == 0 {
		return func() error { return nil }, nil
	}
	e := &stripeEncoder{compressor: w.compressors.Get().(*compressor)}
	defer w.compressors.Put(e.compressor)
	var edges []int
	for row := 0; row < rows; row += groupRows {
		edges = append(edges, row)
	}
	edges = append(edges, rows)
	if err := e.addOwn(w.root, vec.NewStruct(vec.StructOf(), rows, nil, nil), edges, edges, nil, false); err != nil {
		return nil, err
	}
	parts := make([]*vec.Column, len(batches))
	for i, n := range w.root.children {
		for j, batch := range batches {
			parts[j] = batch.Columns[i]
		}
		if err := e.add(n, vec.Concat(n.t, parts...), edges, slices.Contains(w.options.BloomFilters, i)); err != nil {
			return nil, err
		}
	}
	footer, _, err := e.appendStream(nil, slices.Concat(e.index.directory, e.data.directory, e.encodings).withText(3, "UTC"))
	if err != nil {
		return nil, err
	}
	return func() error { return w.addStripe(e, footer, rows) }, nil
}

func (w *writer) addStripe(e *stripeEncoder, footer []byte, rows int) error {
	w.footer = w.footer.with(3, message{}.withCount(1, max(w.written, len(magic))).withCount(2, len(e.index.bytes)).
		withCount(3, len(e.data.bytes)).withCount(4, len(footer)).withCount(5, rows))
	var statistics message
	for id, n := range w.nodes {
		statistics = statistics.with(1, e.summaries[id].encode(n))
		w.totals[id].merge(&e.summaries[id])
	}
	w.metadata, w.rows = w.metadata.with(1, statistics), w.rows+rows
	return w.write(e.index.bytes, e.data.bytes, footer)
}

func (w *writer) write(parts ...[]byte) error {
	if w.written == 0 {
		parts = slices.Insert(parts, 0, []byte(magic))
	}
	for _, part := range parts {
		if _, err := w.w.Write(part); err != nil {
			return err
		}
		w.written += len(part)
	}
	return nil
}

func (w *writer) Close() error {
	m := w.footer.withCount(1, len(magic)).withCount(2, max(w.written, len(magic))).withCount(6, w.rows)
	for _, key := range slices.Sorted(maps.Keys(w.options.Metadata)) {
		m = m.with(5, message{}.withText(1, key).withText(2, w.options.Metadata[key]))
	}
	for id, n := range w.nodes {
		m = m.with(7, w.totals[id].encode(n))
	}
	m = m.withUint(8, groupRows).withUint(9, writerWeft).withUint(11, calendarProleptic).withText(12, "weft 1")
	if max(len(m), len(w.metadata)) > maxMetadataBytes {
		return fmt.Errorf("the file's metadata is larger than the limit of %d bytes", maxMetadataBytes)
	}
	c := w.compressors.Get().(*compressor)
	metadata, _, err := c.appendStream(nil, w.metadata)
	if err != nil {
		return err
	}
	footer, _, err := c.appendStream(nil, m)
	if err != nil {
		return err
	}
	script := message{}.withCount(1, len(footer)).withCount(2, w.codec).withUint(3, blockBytes).withPacked(4, 0, 12).
		withCount(5, len(metadata)).withUint(6, versionFirstShared).withText(8000, magic)
	return w.write(metadata, footer, script, []byte{byte(len(script))})
}
