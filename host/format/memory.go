package format

import (
	"context"
	"io"

	"github.com/weft/weft/host/vec"
)

// InMemory returns a dataset of batches, each of which is one split.
func InMemory(schema vec.Schema, batches ...vec.Batch) Dataset { return &memory{schema, batches} }

type memory struct {
	schema  vec.Schema
	batches []vec.Batch
}

func (m *memory) Schema() vec.Schema { return m.schema }

func (m *memory) EstimateRows() int64 {
	var rows int64
	for _, batch := range m.batches {
		rows += int64(batch.Rows)
	}
	return rows
}

func (m *memory) Scan(_ context.Context, request Request) (Scan, error) {
	return &memoryScan{request, m.batches}, nil
}

type memoryScan struct {
	request Request
	left    []vec.Batch
}

func (s *memoryScan) Next() (Split, error) {
	if len(s.left) == 0 {
		return nil, io.EOF
	}
	batch := s.left[0].Pick(s.request.Columns)
	s.left = s.left[1:]
	return func(_ context.Context, emit func(vec.Batch) error) error {
		for from := 0; from < batch.Rows; from += s.request.BatchRows {
			if err := emit(batch.Slice(from, min(from+s.request.BatchRows, batch.Rows))); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (s *memoryScan) Close() error { return nil }
