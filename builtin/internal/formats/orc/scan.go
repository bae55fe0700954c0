package orc

import (
	"context"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

type scan struct {
	*file
	request   format.Request
	opened    store.File
	picked    *node     // the root, with the requested columns alone
	summaries []message // the statistics of each stripe
	next, end int
}

func (f *file) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return f.scanStripes(ctx, request, 0, len(f.stripes))
}

func (f *file) scanStripes(ctx context.Context, request format.Request, from, to int) (_ format.Scan, err error) {
	if request.BatchRows <= 0 {
		request.BatchRows = vec.DefaultBatchRows
	}
	picked := &node{id: f.root.id, kind: kindStruct, t: vec.StructOf(f.Schema().Pick(request.Columns)...)}
	for _, position := range request.Columns {
		picked.children = append(picked.children, f.root.children[position])
	}
	picked.walk(func(n *node) {
		if n.refusal != nil && err == nil {
			err = fmt.Errorf("%s: column %s: %w", f.Name, n.path, n.refusal)
		}
	})
	if err != nil {
		return nil, err
	}
	s := &scan{file: f, request: request, picked: picked, next: from, end: to}
	if s.opened, err = f.Store.Open(ctx, f.Location); err != nil {
		return nil, err
	}
	in := f.source(s.opened)
	if s.opened.Size() != f.size {
		in.fail(damaged("it changed while it was being read"))
	} else if len(request.Filters) > 0 {
		s.summaries = in.message(f.stripeStatistics).children(1)
	}
	if in.err != nil {
		_ = s.opened.Close() // it was only read
		return nil, fmt.Errorf("%s: %w", f.Name, in.err)
	}
	if len(s.summaries) != len(f.stripes) {
		s.summaries = nil
	}
	return s, nil
}

func (s *scan) Next() (format.Split, error) {
	if s.next == s.end {
		return nil, io.EOF
	}
	r := &stripeReader{scan: s, number: s.next, stripe: s.stripes[s.next], in: s.source(s.opened)}
	s.next++
	return r.run, nil
}

func (s *scan) Close() error { return s.opened.Close() }

// rowsPerBatch is fewer than requested if the file's statistics show that rows are large.
func (s *scan) rowsPerBatch() int64 {
	const usualBatchBytes = 8 << 20
	bytes := 1.0
	s.picked.walk(func(n *node) {
		m := at(s.statistics, n.id)
		bytes += 8*float64(m.uint(1)) + float64(max(0, protowire.DecodeZigZag(m.child(statsString).uint(3)|m.child(statsBinary).uint(1))))
	})
	return int64(max(1, min(float64(s.request.BatchRows), usualBatchBytes*float64(s.rows)/bytes)))
}

type streamKey struct{ column, kind uint64 }

// stripeReader reads one stripe.
type stripeReader struct {
	*scan
	number    int
	stripe    stripe
	in        *source
	extents   map[streamKey]extent
	encodings []message
	zone      string
	indexes   map[streamKey][]message
	culprit   *node // the column that failed
}

func (r *stripeReader) run(ctx context.Context, emit func(vec.Batch) error) error {
	if r.stripe.rows == 0 {
		return nil
	}
	r.readFooter()
	if r.in.err == nil && !r.stripeMayMatch(ctx) {
		r.skip(r.stripe.rows)
	} else if err := r.readGroups(ctx, emit); err != nil {
		return err
	}
	switch {
	case r.in.err == nil:
		return nil
	case r.culprit != nil && r.culprit.path != "":
		return fmt.Errorf("%s: stripe %d: column %s: %w", r.Name, r.number, r.culprit.path, r.in.err)
	}
	return fmt.Errorf("%s: stripe %d: %w", r.Name, r.number, r.in.err)
}

func (r *stripeReader) readFooter() {
	footer := r.in.message(r.stripe.footer)
	r.extents, r.indexes = map[streamKey]extent{}, map[streamKey][]message{}
	r.encodings, r.zone = footer.children(2), string(footer.child(3))
	left := r.stripe.streams
	for info := range footer.each(1) {
		length := info.data.uint(3)
		if length > uint64(left.length) || !info.data.wellFormed() {
			r.in.fail(damaged("a stream lies outside the stripe"))
			return
		}
		r.extents[streamKey{info.data.uint(2), info.data.uint(1)}] = extent{left.offset, int64(length)}
		left = extent{left.offset + int64(length), left.length - int64(length)}
	}
}

func (r *stripeReader) skip(rows int64) {
	if r.request.Skipped != nil {
		r.request.Skipped(rows)
	}
}

// readGroups returns the errors of emit and ctx, and leaves those of the file in the source.
func (r *stripeReader) readGroups(ctx context.Context, emit func(vec.Batch) error) error {
	stride, batchRows := r.stripe.rows, r.rowsPerBatch()
	if len(r.request.Filters) > 0 && r.indexed() {
		stride = r.stride
	}
	var root *columnReader
	var reached int64
	for group, from := 0, int64(0); from < r.stripe.rows && r.in.err == nil; group, from = group+1, from+stride {
		rows := min(stride, r.stripe.rows-from)
		if stride == r.stride && !r.groupMayMatch(ctx, group, rows) {
			r.skip(rows)
			continue
		}
		if root == nil {
			root = r.newColumnReader(r.picked)
		}
		if reached != from {
			root.seek(group)
		}
		for reached = from; reached < from+rows; {
			count := min(batchRows, from+rows-reached)
			all := root.read(int(count))
			if r.in.err != nil || ctx.Err() != nil {
				return ctx.Err()
			}
			batch := vec.Batch{Columns: make([]*vec.Column, len(root.children)), Rows: int(count)}
			for i := range batch.Columns {
				batch.Columns[i] = all.Child(i)
			}
			if err := emit(batch); err != nil {
				return err
			}
			reached += count
		}
	}
	return nil
}

// index returns a column's row index or bloom filters, an entry for each row group, or else nothing.
func (r *stripeReader) index(n *node, kind uint64) []message {
	key := streamKey{uint64(n.id), kind}
	entries, read := r.indexes[key]
	if !read {
		entries = r.in.message(r.extents[key]).children(1)
		if int64(len(entries)) != (r.stripe.rows+r.stride-1)/r.stride {
			entries = nil
		}
		r.indexes[key] = entries
	}
	return entries
}

// indexed reports whether every requested column can move to a row group.
func (r *stripeReader) indexed() bool {
	all := r.stride > 0
	r.picked.walk(func(n *node) {
		_, nullable := r.extents[streamKey{uint64(n.id), streamPresent}]
		all = all && ((n.kind == kindStruct && !nullable) || r.index(n, streamRowIndex) != nil)
	})
	return all
}
