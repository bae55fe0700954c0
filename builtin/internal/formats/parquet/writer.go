package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/vec"
)

const rowGroupRows = 128 << 10

// WriteOptions say how to write a file.
type WriteOptions struct {
	// Compression names a codec; "" is snappy.
	Compression string
	// Mappings give field ids and physical names.
	Mappings []Mapping
	// BloomFilters are the positions of the columns to index. A nested column has a filter for each of its leaves;
	// booleans and binary values have none.
	BloomFilters []int
	// Metadata goes to the footer.
	Metadata map[string]string
}

// Writer is a format.Writer whose chunks are row groups.
type Writer struct {
	w       io.Writer
	written int64
	leaves  []outputLeaf
	codec   meta.CompressionCodec
	footer  meta.FileMetaData
	filters []pendingFilter
	// encoders and buffers hold the memory that row groups have finished with; lastBytes is the size of the latest.
	encoders  sync.Pool
	buffers   sync.Pool
	lastBytes atomic.Int64
}

// pendingFilter is a bloom filter that waits for the end of the file, where readers expect it.
type pendingFilter struct {
	chunk *meta.ColumnMetaData
	data  []byte
}

// NewWriter starts a file. It writes nothing before the first row group is added.
func NewWriter(w io.Writer, schema vec.Schema, options WriteOptions) (*Writer, error) {
	codec, err := codecNamed(options.Compression)
	if err != nil {
		return nil, err
	}
	l, err := newLayout(schema, options.Mappings)
	if err != nil {
		return nil, err
	}
	footer := meta.FileMetaData{Version: 1, Schema: l.elements, RowGroups: []meta.RowGroup{}, CreatedBy: createdBy}
	for i := range l.leaves {
		l.leaves[i].bloom = slices.Contains(options.BloomFilters, l.leaves[i].steps[0].child)
		footer.ColumnOrders = append(footer.ColumnOrders, meta.ColumnOrder{Value: &meta.TypeDefinedOrder{}})
	}
	for _, key := range slices.Sorted(maps.Keys(options.Metadata)) {
		footer.KeyValueMetadata = append(footer.KeyValueMetadata, meta.KeyValue{Key: key, Value: options.Metadata[key]})
	}
	return &Writer{w: w, leaves: l.leaves, codec: codec, footer: footer}, nil
}

// ChunkRows returns the rows of a full row group.
func (w *Writer) ChunkRows() int { return rowGroupRows }

// Size returns the number of bytes written so far. It must not be called while a chunk is being added.
func (w *Writer) Size() int64 { return w.written }

// Encode prepares a row group, and is safe for concurrent use.
func (w *Writer) Encode(batches []vec.Batch) (add func() error, err error) {
	return w.EncodeAndSummarise(batches, nil)
}

// EncodeAndSummarise is Encode that shares the statistics it finds anyway. Before it returns, it gives found the least
// and the greatest value and the NULLs of each column, unless that is nested, all NULL or has a NaN.
func (w *Writer) EncodeAndSummarise(batches []vec.Batch, found func(column int, ends *vec.Column, nulls int64)) (add func() error, err error) {
	group := meta.RowGroup{Columns: make([]meta.ColumnChunk, len(w.leaves))}
	for _, batch := range batches {
		group.NumRows += int64(batch.Rows)
	}
	if group.NumRows == 0 {
		return func() error { return nil }, nil
	}
	e, _ := w.encoders.Get().(*groupEncoder)
	if e == nil {
		e = &groupEncoder{codec: w.codec}
	}
	if spare, ok := w.buffers.Get().(*[]byte); ok {
		e.out = (*spare)[:0]
	} else {
		e.out = make([]byte, 0, w.lastBytes.Load()*9/8)
	}
	defer func() {
		e.chunk.release()
		e.out = nil
		w.encoders.Put(e)
	}()
	var filters []pendingFilter
	for i := range w.leaves {
		chunk := &group.Columns[i].MetaData
		var filter []byte
		if *chunk, filter, err = e.encodeColumn(&w.leaves[i], batches); err != nil {
			return nil, fmt.Errorf("column %s: %w", w.leaves[i].name, err)
		}
		if steps := w.leaves[i].steps; found != nil && len(steps) == 1 && chunk.Statistics.MinValue != nil {
			found(steps[0].child, e.chunk.ends(&chunk.Statistics), chunk.Statistics.NullCount)
		}
		if filter != nil {
			filters = append(filters, pendingFilter{chunk, filter})
		}
	}
	data := e.out
	w.lastBytes.Store(int64(len(data)))
	return func() error {
		defer w.buffers.Put(&data)
		w.filters = append(w.filters, filters...)
		return w.add(group, data)
	}, nil
}

func (w *Writer) add(group meta.RowGroup, data []byte) error {
	if err := w.write(data); err != nil {
		return err
	}
	start := w.written - int64(len(data))
	for i := range group.Columns {
		chunk := &group.Columns[i].MetaData
		chunk.DataPageOffset += start
		if slices.Contains(chunk.Encoding, meta.RLEDictionary) {
			chunk.DictionaryPageOffset += start
		}
		group.TotalByteSize += chunk.TotalUncompressedSize
	}
	group.FileOffset, group.TotalCompressedSize, group.Ordinal = start, int64(len(data)), int16(len(w.footer.RowGroups))
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += group.NumRows
	return nil
}

func (w *Writer) write(data []byte) error {
	if w.written == 0 {
		if _, err := io.WriteString(w.w, magic); err != nil {
			return err
		}
		w.written = int64(len(magic))
	}
	n, err := w.w.Write(data)
	w.written += int64(n)
	return err
}

// Close writes the bloom filters and the footer.
func (w *Writer) Close() error {
	for _, filter := range w.filters {
		filter.chunk.BloomFilterOffset, filter.chunk.BloomFilterLength = w.written, int32(len(filter.data))
		if err := w.write(filter.data); err != nil {
			return err
		}
	}
	tail, err := encodeFooter(&w.footer)
	if err != nil {
		return err
	}
	return w.write(tail)
}

func encodeFooter(footer *meta.FileMetaData) ([]byte, error) {
	data, err := encodeThrift(footer)
	if len(data) > maxFooterBytes {
		return nil, fmt.Errorf("the Parquet footer would be larger than the limit of %d bytes", maxFooterBytes)
	}
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...), err
}
