// Package texttest reads and writes text formats in memory, for their tests.
package texttest

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

type memory struct {
	store.Store
	text string
}

type file struct{ *strings.Reader }

func (file) Close() error { return nil }

func (m memory) Open(context.Context, string) (store.File, error) {
	return file{strings.NewReader(m.text)}, nil
}

// File returns a file with the given content.
func File(name, text string) format.File {
	return format.File{Store: memory{text: text}, Location: "/" + name, Name: name}
}

// Schema parses "a int, b string". The text "" is no schema.
func Schema(t testing.TB, text string) vec.Schema {
	if text == "" {
		return nil
	}
	schema, err := vec.ParseSchema(text)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// Read returns all of a file. BadRow may be nil.
func Read(f format.Format, file format.File, options format.ReadOptions, badRow func(format.BadRow) error) (vec.Schema, []vec.Batch, error) {
	options.Workers = 3
	dataset, err := f.Open(context.Background(), file, options)
	if err != nil {
		return nil, nil, err
	}
	var batches []vec.Batch
	request := format.Request{Columns: format.AllColumns(dataset.Schema()), BadRow: badRow}
	err = format.Each(context.Background(), dataset, request, func(batch vec.Batch) error {
		batches = append(batches, batch)
		return nil
	})
	return dataset.Schema(), batches, err
}

// Show returns a file as "a bigint, b string | 1, 'x' | 2, NULL", or its error. With quarantine, bad rows follow.
func Show(f format.Format, text string, options format.ReadOptions, quarantine bool) string {
	var bad []string
	var badRow func(format.BadRow) error
	if quarantine {
		badRow = func(row format.BadRow) error {
			bad = append(bad, fmt.Sprintf("bad %d: %s", row.Line, row.Raw))
			return nil
		}
	}
	schema, batches, err := Read(f, File("in", text), options, badRow)
	if err != nil {
		return "error: " + err.Error()
	}
	join := func(cell func(i int) string) string {
		cells := make([]string, len(schema))
		for i := range cells {
			cells[i] = cell(i)
		}
		return strings.Join(cells, ", ")
	}
	lines := []string{join(func(i int) string { return schema[i].Name + " " + schema[i].Type.String() })}
	for _, batch := range batches {
		for row := range batch.Rows {
			lines = append(lines, join(func(i int) string { return batch.Columns[i].Text(row) }))
		}
	}
	return strings.Join(append(lines, bad...), " | ")
}

// Write returns a file with a chunk for each batch.
func Write(f format.Format, schema vec.Schema, options format.WriteOptions, batches ...vec.Batch) (string, error) {
	var out bytes.Buffer
	w, err := f.Create(&out, schema, options)
	if err != nil {
		return "", err
	}
	for _, batch := range batches {
		add, err := w.Encode([]vec.Batch{batch})
		if err == nil {
			err = add()
		}
		if err != nil {
			return "", err
		}
	}
	err = w.Close()
	return out.String(), err
}
