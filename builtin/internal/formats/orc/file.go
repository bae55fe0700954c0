package orc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// file is an ORC file whose tail has been read. It holds nothing open.
type file struct {
	format.File
	size, rows            int64
	codec, block          int
	root                  *node
	stripes               []stripe
	stride                int64 // rows in a row group, or 0 without indexes
	statistics            []message
	stripeStatistics      extent
	writer, writerVersion uint64
	hybrid                bool // days before 1582-10-15 are Julian
	warn                  func(message string)
	warned                sync.Map
}

type stripe struct {
	streams, footer extent
	rows            int64
}

func open(ctx context.Context, located format.File, options format.ReadOptions) (format.Dataset, error) {
	in, err := located.Store.Open(ctx, located.Location)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	located.Name = cmp.Or(located.Name, located.Location)
	f := &file{File: located, size: in.Size(), warn: options.Warn}
	if err := f.load(in); err != nil {
		return nil, fmt.Errorf("%s: cannot be read as ORC: %w", f.Name, err)
	}
	return f, nil
}

func (f *file) Schema() vec.Schema { return f.root.t.Fields }

func (f *file) EstimateRows() int64 { return f.rows }

func (f *file) source(in store.File) *source {
	return &source{in: in, decompressor: decompressor{codec: f.codec, block: f.block}}
}

func (f *file) warnOnce(n *node, text string) {
	if _, told := f.warned.LoadOrStore(n, true); !told && f.warn != nil {
		f.warn(fmt.Sprintf("%s: column %s: %s", f.Name, n.path, text))
	}
}

func (f *file) load(in store.File) error {
	script, err := f.readPostscript(in)
	if err != nil {
		return err
	}
	if version := script.uints(4); len(version) > 0 && version[0] != 0 {
		return fmt.Errorf("it has version %d of the format, and weft reads 0.11 and 0.12", version[0])
	}
	if script.uint(2) > codecZstd {
		return fmt.Errorf("it has the compression %d, and weft reads zlib, snappy, lzo, lz4 and zstd", script.uint(2))
	}
	f.codec, f.block, f.writerVersion = int(script.uint(2)), int(min(cmp.Or(script.uint(3), blockBytes), maxBlockBytes)), script.uint(6)
	end := uint64(f.size) - 1 - uint64(len(script))
	footerBytes, metadataBytes := script.uint(1), script.uint(5)
	if footerBytes > end || metadataBytes > end-footerBytes {
		return damaged("its footer is longer than the file")
	}
	f.stripeStatistics = extent{int64(end - footerBytes - metadataBytes), int64(metadataBytes)}
	s := f.source(in)
	footer := s.message(extent{int64(end - footerBytes), int64(footerBytes)})
	if s.err != nil {
		return s.err
	}
	return f.loadFooter(footer)
}

func (f *file) readPostscript(in store.File) (message, error) {
	if f.size <= int64(len(magic)) {
		return nil, fmt.Errorf("it has only %d bytes", f.size)
	}
	tail := make([]byte, min(f.size, 256))
	if err := readAt(in, tail, f.size-int64(len(tail))); err != nil {
		return nil, err
	}
	last := len(tail) - 1
	if start := last - int(tail[last]); start >= 0 && message(tail[start:last]).wellFormed() {
		script := message(tail[start:last])
		if bytes.HasSuffix(script, []byte(magic)) {
			return script, nil
		}
		// Hive 0.11 put the magic only at the start.
		head := make([]byte, len(magic))
		if readAt(in, head, 0) == nil && string(head) == magic && script.uint(1) > 0 {
			return script, nil
		}
	}
	return nil, errors.New("it does not end in a postscript, so it is cut short or of another format")
}

func (f *file) loadFooter(footer message) (err error) {
	if f.root, err = parseTypes(footer.children(4)); err != nil {
		return err
	}
	encrypted := map[uint64]bool{}
	for _, variant := range footer.child(10).children(3) {
		encrypted[variant.uint(1)] = true
	}
	if encrypted[0] {
		return errors.New("it is encrypted")
	}
	f.root.walk(func(n *node) {
		if encrypted[uint64(n.id)] {
			n.refusal = errors.New("it is encrypted; leave the column out")
		}
	})
	f.statistics, f.stride, f.writer = footer.children(7), int64(min(footer.uint(8), maxStripeRows)), footer.uint(9)
	f.hybrid = footer.uint(11) == calendarHybrid || (footer.uint(11) != calendarProleptic && f.writer == writerJava)
	var end uint64
	for info := range footer.each(3) {
		m, size := info.data, uint64(f.size)
		offset, streams, rows := m.uint(1), m.uint(2)+m.uint(3), m.uint(5)
		if !m.wellFormed() || offset < end || max(offset, m.uint(2), m.uint(3), m.uint(4)) > size || offset+streams+m.uint(4) > size {
			return damaged("stripe %d lies outside its place", len(f.stripes))
		}
		if rows > maxStripeRows {
			return fmt.Errorf("stripe %d has more than the limit of %d rows", len(f.stripes), maxStripeRows)
		}
		f.stripes = append(f.stripes, stripe{
			extent{int64(offset), int64(streams)}, extent{int64(offset + streams), int64(m.uint(4))}, int64(rows),
		})
		f.rows, end = f.rows+int64(rows), offset+streams+m.uint(4)
	}
	if footer.uint(6) != uint64(f.rows) {
		return damaged("its footer counts %d rows, and its stripes %d", footer.uint(6), f.rows)
	}
	return nil
}
