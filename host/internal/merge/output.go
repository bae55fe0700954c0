package merge

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

const (
	// A file ends at so many bytes or rows. A merge rewrites whole files, so narrow ones do not grow to the full size.
	fileBytes      = 128 << 20
	tableFileRows  = 2 << 20
	memoryFileRows = 256 << 10
	// mostOpenFiles slots are written as their rows come. The rows of the others wait, and may spill.
	mostOpenFiles = 32
)

// output writes rows to the files of their slots.
type output struct {
	w       *Writer
	layout  *layout
	sortBy  []expr.SortKey
	waiting *spill.Store
	files   *encoder
	// fileRows and chunkBytes bound a file, and what is encoded at once.
	fileRows, chunkBytes int64

	slots map[string]*slot
	order []*slot
	// latest is the one slot whose chunk may hold rows between calls. More of its rows go straight there.
	latest *slot
	open   int
	rows   int64
	// adopted are the files that tasks wrote.
	adopted []table.File
}

type slot struct {
	table.Slot
	waiting *spill.Buffer
	file    *openFile
	// chunk is rows on their way to the file.
	chunk                 []vec.Batch
	chunkRows, chunkBytes int64
	views                 spill.Views
}

type creator = func(context.Context, table.Slot) (table.FileWriter, error)

func (w *Writer) newOutput(waiting *spill.Store, l *layout, sortBy []expr.SortKey, fileRows int64, create creator) *output {
	return &output{
		w: w, layout: l, sortBy: sortBy, waiting: waiting, files: newEncoder(w.ctx, w.cancel, w.space.Workers, create),
		fileRows: fileRows, chunkBytes: min(max(w.space.Floor(), 64<<10), fileBytes), slots: map[string]*slot{},
	}
}

// encode is a flow.Encode.
func (o *output) encode(batches []vec.Batch) (func() error, error) {
	hands, err := o.layout.deal(o.w.ctx, batches)
	return func() error {
		for _, h := range hands {
			if err := o.add(h); err != nil {
				return err
			}
		}
		return nil
	}, err
}

func (o *output) add(h hand) error {
	s := o.slots[h.name]
	if s == nil {
		s = &slot{Slot: h.slot, waiting: o.waiting.NewBuffer()}
		o.slots[h.name], o.order = s, append(o.order, s)
	}
	o.rows += int64(h.rows.Rows)
	if s == o.latest || (len(o.order) == 1 && len(o.sortBy) == 0) {
		o.latest = s
		return o.write(s, h.rows)
	}
	if err := o.parkLatest(); err != nil {
		return err
	}
	if err := s.waiting.Add(h.rows); err != nil {
		return err
	}
	enough := int64(flow.ChunkRows)
	if s.file != nil {
		enough = s.file.chunkRows
	}
	if len(o.sortBy) > 0 || (s.waiting.Rows < enough && s.waiting.Bytes < o.chunkBytes) || (s.file == nil && o.open >= mostOpenFiles) {
		return nil
	}
	o.latest = s
	return o.drain(s)
}

// parkLatest puts what does not fill a chunk back under the budget.
func (o *output) parkLatest() error {
	s := o.latest
	if o.latest = nil; s == nil {
		return nil
	}
	for _, batch := range s.takeChunk() {
		if err := s.waiting.Add(batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *slot) takeChunk() []vec.Batch {
	chunk := s.chunk
	s.chunk, s.chunkRows, s.chunkBytes, s.views = nil, 0, 0, spill.Views{}
	return chunk
}

// drain moves a slot's waiting rows to its files, but for a last part of a chunk.
func (o *output) drain(s *slot) error {
	defer s.waiting.Drop()
	write := func(batch vec.Batch) error { return o.write(s, batch) }
	var err error
	if len(o.sortBy) == 0 || s.waiting.Rows < 2 {
		err = s.waiting.Each(write)
	} else {
		sorted := plan.NewSort(flow.Scan(o.layout.schema, s.waiting), o.sortBy)
		err = flow.Run(o.w.ctx, sorted, o.w.job.Engine, flow.ChunkRows, flow.InOrder(write))
	}
	s.waiting.Rows, s.waiting.Bytes = 0, 0
	return err
}

func (o *output) write(s *slot, batch vec.Batch) (err error) {
	for from := 0; from < batch.Rows; {
		if s.file == nil {
			if s.file, err = o.files.start(s.Slot); err != nil {
				return err
			}
			o.open++
		}
		part := batch.Slice(from, from+int(min(int64(batch.Rows-from), s.file.chunkRows-s.chunkRows)))
		from += part.Rows
		s.chunk, s.chunkRows, s.chunkBytes = append(s.chunk, part), s.chunkRows+int64(part.Rows), s.chunkBytes+s.views.Size(part)
		if s.chunkRows < s.file.chunkRows && s.chunkBytes < o.chunkBytes {
			continue
		}
		if err = o.send(s); err == nil && (s.file.rows >= o.fileRows || s.file.size.Load() >= fileBytes) {
			err = o.endFile(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *output) send(s *slot) error {
	s.file.rows += s.chunkRows
	return o.files.send(s.file, s.takeChunk())
}

func (o *output) endFile(s *slot) error {
	file := s.file
	s.file, o.open = nil, o.open-1
	return o.files.end(file)
}

// end writes all that a slot has so far, and ends its file.
func (o *output) end(name string) error {
	s := o.slots[name]
	if s == nil {
		return nil
	}
	err := o.drain(s)
	if err == nil && s.chunkRows > 0 {
		err = o.send(s)
	}
	if err == nil && s.file != nil {
		err = o.endFile(s)
	}
	return err
}

// close returns every file, once all are durable.
func (o *output) close() ([]table.File, error) {
	for _, s := range o.order {
		if err := o.end(o.layout.name(s.Slot)); err != nil {
			return nil, err
		}
	}
	files, err := o.files.wait()
	return append(files, o.adopted...), err
}

// adopt counts a task's file as written here.
func (o *output) adopt(file table.File) {
	o.adopted, o.rows = append(o.adopted, file), o.rows+file.Rows
	o.slots[o.layout.slotOf(file)] = &slot{}
}
