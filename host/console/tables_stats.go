package console

import (
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/profile"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

const (
	// sampledRows, the first of a table that keeps no statistics, stand for it.
	sampledRows = 20_000
	topValues   = 10
)

type tableStatsJSON struct {
	Sampled bool              `json:"sampled"`
	Columns []columnStatsJSON `json:"columns"`
}

type columnStatsJSON struct {
	Name      string           `json:"name"`
	Type      string           `json:"type"`
	Rows      int64            `json:"rows"`
	Nulls     int64            `json:"nulls"`
	Min       *string          `json:"min"`
	Max       *string          `json:"max"`
	Top       []valueCountJSON `json:"top"`
	Estimated bool             `json:"estimated"`
}

type valueCountJSON struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
}

func getTableStats(r *request, t host.TableInfo) (any, error) {
	columns, err := r.server.keys.current().Profile(r.ctx, t.Name)
	stats := tableStatsJSON{Sampled: len(columns) == 0, Columns: []columnStatsJSON{}}
	if err == nil && stats.Sampled {
		columns, err = sampleTable(r, t.Name)
	}
	for _, c := range columns {
		shown := columnStatsJSON{Name: c.Name, Type: c.Type, Rows: c.Rows, Nulls: c.Nulls, Top: []valueCountJSON{}, Estimated: c.Estimated}
		if c.Min != nil && c.Max != nil {
			shown.Min, shown.Max = &c.Min.Text, &c.Max.Text
		}
		for _, value := range c.Top[:min(len(c.Top), topValues)] {
			shown.Top = append(shown.Top, valueCountJSON{value.Text, value.Count})
		}
		stats.Columns = append(stats.Columns, shown)
	}
	return stats, err
}

func sampleTable(r *request, name string) ([]profile.Column, error) {
	var sample sampler
	read := host.TableRead{Name: name, Version: table.Latest, Limit: sampledRows, Open: sample.open}
	if _, err := r.workspace.ReadTable(r.ctx, read); err != nil {
		return nil, err
	}
	return sample.Columns(time.Now(), r.config.Secrets.Text), nil
}

// sampler is a writer that keeps only the statistics of its rows.
type sampler struct{ *profile.Gatherer }

func (s *sampler) open(schema vec.Schema, _ expr.Settings) (format.Writer, error) {
	s.Gatherer = profile.New(schema)
	return s, nil
}

func (s *sampler) ChunkRows() int { return sampledRows }

func (s *sampler) Encode(batches []vec.Batch) (func() error, error) {
	for _, batch := range batches {
		s.Add([]vec.Batch{batch.Flat()})
	}
	return func() error { return nil }, nil
}

func (s *sampler) Close() error { return nil }
