// Package json reads JSON Lines, sequences of objects and arrays of objects, and writes JSON Lines.
package json

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

const headBytes = 64 << 10

// Format returns the JSON format.
func Format() format.Format { return newFormat(textfile.DefaultChunkBytes) }

func newFormat(chunkBytes int) format.Format {
	return textfile.Format(format.Format{
		Name: "json", Extensions: []string{".json", ".jsonl", ".ndjson"}, Recognise: recognise, Create: create,
		OpenTogether: func(ctx context.Context, files []format.File, options format.ReadOptions) ([]format.Dataset, error) {
			return open(ctx, files, options, chunkBytes)
		},
	})
}

func recognise(head []byte) bool {
	compact := bytes.Join(bytes.Fields(head), nil)
	return string(compact) == "[]" || slices.ContainsFunc([]string{`{"`, `{}`, `[{"`, `[{}`}, func(start string) bool {
		return bytes.HasPrefix(compact, []byte(start))
	})
}

type dataset struct {
	source textfile.Source
	layout layout
	schema vec.Schema
	style  *textfile.Style
	rows   int64
}

func open(ctx context.Context, files []format.File, options format.ReadOptions, chunkBytes int) ([]format.Dataset, error) {
	style := &textfile.Style{Zone: textual.NewZone(options.Settings.Zone), Plain: true, Mark: '.'}
	datasets := make([]format.Dataset, len(files))
	var all shape
	var firstFault error
	for i, file := range files {
		d, err := detect(ctx, file, chunkBytes)
		if err != nil {
			return nil, err
		}
		d.style, datasets[i] = style, d
		if options.Schema == nil {
			fault, err := d.survey(ctx, options.Workers, &all)
			if err != nil {
				return nil, err
			}
			firstFault = cmp.Or(firstFault, fault)
		}
	}
	schema := options.Schema
	if schema == nil {
		if schema = all.schema(style, 0); len(schema) == 0 && firstFault != nil {
			return nil, firstFault
		}
		for _, field := range options.Types {
			if i := schema.Index(field.Name); i >= 0 {
				schema[i].Type = field.Type
			}
		}
	}
	for _, d := range datasets {
		d.(*dataset).schema = schema
	}
	return datasets, nil
}

func detect(ctx context.Context, file format.File, chunkBytes int) (*dataset, error) {
	head, err := textfile.ReadHead(ctx, file, "", headBytes)
	if err != nil {
		return nil, err
	}
	layout, skip := detectLayout(head)
	d := &dataset{layout: layout, source: textfile.Source{
		File: file, ChunkBytes: chunkBytes, Skip: int64(skip), SkipLines: textfile.CountLines(head.Text[:skip]),
		Cut: lastValueEnd, Unended: "is a bracket left open, or are the rows wrapped in one object?",
	}}
	if layout == lines {
		d.source.Cut = textfile.LastLineEnd
		d.rows = head.Estimate(textfile.CountLines(head.Text))
	} else {
		d.rows = head.Estimate(int64(bytes.Count(head.Text, []byte("{"))))
	}
	return d, nil
}

func (d *dataset) Schema() vec.Schema  { return d.schema }
func (d *dataset) EstimateRows() int64 { return d.rows }

func (d *dataset) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return d.source.Scan(ctx, func() textfile.ChunkParser {
		p := &parser{dataset: d, request: request, root: newCollector(vec.StructOf(d.schema...), "", d.style)}
		wanted := textfile.Wanted(request, len(d.schema))
		for i := range p.root.children {
			if !wanted[i] {
				p.root.children[i] = nil
			}
		}
		p.request.BatchRows = textfile.BatchRows(request, leaves(p.root.t))
		return p.parse
	})
}

func leaves(t vec.Type) int {
	count := 0
	for _, field := range t.Fields {
		count += leaves(field.Type)
	}
	return max(count, 1)
}

type parser struct {
	*dataset
	request format.Request
	root    *collector
	records records
	spans   []textfile.Span // of the batch's rows
	faults  textfile.Faults
}

func (p *parser) parse(chunk *textfile.Chunk, emit func(vec.Batch) error) error {
	r := &p.records
	p.faults.Reset()
	for r.reset(chunk, p.layout); r.advance(); {
		start := r.pos
		switch fault := r.finish(start, r.needObject() && p.root.readStruct(&r.scanner)); {
		case fault.Reason == "":
			p.spans = append(p.spans, fault.Record)
		case r.broken:
			p.root.truncate(len(p.spans))
		default:
			p.root.truncate(len(p.spans))
			p.faults.Add(fault)
		}
		if len(p.spans)+p.faults.Len() >= p.request.BatchRows {
			if err := p.flush(emit); err != nil {
				return err
			}
		}
	}
	if err := p.flush(emit); err != nil {
		return err
	}
	return r.failure(p.source.File.Name)
}

func (p *parser) flush(emit func(vec.Batch) error) error {
	batch := vec.Batch{Columns: make([]*vec.Column, len(p.schema)), Rows: len(p.spans)}
	for i, child := range p.root.children {
		if child != nil {
			batch.Columns[i] = child.column(p.records.cells, func(row int, reason string) {
				p.faults.Add(textfile.Fault{Record: p.spans[row], At: p.spans[row].Start, Reason: reason})
			})
		}
	}
	err := p.faults.Deliver(p.source.File.Name, p.records.chunk, batch.Pick(p.request.Columns), p.spans, p.request.BadRow, emit)
	p.root.truncate(0)
	p.spans, p.records.cells = p.spans[:0], p.records.cells[:len(p.records.text)]
	return err
}
