package merge

import (
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// memoryWriter writes a file of remembered rows.
type memoryWriter struct {
	format.Writer
	memory  *memory
	file    store.Writer
	columns []int
	about   memoryFile
	// ends has the extremes of each chunk, by key column.
	ends  map[int][]*vec.Column
	nulls map[int]int64
}

func newMemoryWriter(m *memory, name string) *memoryWriter {
	w := &memoryWriter{memory: m, about: memoryFile{Name: name}, ends: map[int][]*vec.Column{}, nulls: map[int]int64{}}
	spec := m.job.Rules
	for i, field := range spec.Schema {
		// The values of a row that was deleted for good must not live on here.
		if field.Type.Kind != vec.Void && (spec.History != nil || i == spec.Sequence || slices.Contains(spec.Keys, i)) {
			w.columns = append(w.columns, i)
		}
	}
	return w
}

func (w *memoryWriter) Write(data []byte) (int, error) {
	w.about.Size += int64(len(data))
	return w.file.Write(data)
}

func (w *memoryWriter) Encode(batches []vec.Batch) (func() error, error) {
	picked := make([]vec.Batch, len(batches))
	for i, batch := range batches {
		picked[i] = batch.Pick(w.columns)
	}
	add, err := w.Writer.Encode(picked)
	return func() error {
		for _, batch := range batches {
			w.about.Rows += int64(batch.Rows)
			for _, key := range w.memory.job.Rules.Keys {
				if c := batch.Columns[key]; hasBounds(c.Type) {
					w.ends[key], w.nulls[key] = append(w.ends[key], extremes(c)), w.nulls[key]+int64(c.NullCount())
				}
			}
		}
		return add()
	}, err
}

func (w *memoryWriter) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	w.about.Keys = map[string]bounds{}
	for key, ends := range w.ends {
		field := w.memory.job.Definition.Schema[key]
		w.about.Keys[field.Name] = boundsOf(extremes(vec.Concat(field.Type, ends...)), w.nulls[key])
	}
	return w.file.Commit()
}

func (w *memoryWriter) Size() int64      { return w.about.Size }
func (w *memoryWriter) File() table.File { return w.memory.describe(w.about) }

// bounds are the least and greatest value of a key column, if they are whole numbers inside or short texts.
type bounds struct {
	Type    string   `json:"type"`
	Nulls   int64    `json:"nulls"`
	Numbers []int64  `json:"numbers,omitempty"`
	Texts   []string `json:"texts,omitempty"`
}

func boundsOf(ends *vec.Column, nulls int64) bounds {
	const longest = 128
	b := bounds{Type: ends.Type.SQL(), Nulls: nulls}
	for row := range ends.Len() {
		switch value := ends.Value(row).(type) {
		case int32:
			b.Numbers = append(b.Numbers, int64(value))
		case int64:
			b.Numbers = append(b.Numbers, value)
		case string:
			if len(value) <= longest && utf8.ValidString(value) {
				b.Texts = append(b.Texts, value)
			}
		}
	}
	return b
}

func (b bounds) stats(t vec.Type) table.Stats {
	if b.Type != t.SQL() {
		return table.Stats{}
	}
	stats := table.Stats{Nulls: b.Nulls, NullsKnown: true}
	switch isNumber := len(b.Numbers) == 2 && hasBounds(t); {
	case len(b.Texts) == 2 && t.Kind == vec.String:
		stats.Min, stats.Max = vec.Of(t, b.Texts[0]), vec.Of(t, b.Texts[1])
	case isNumber && t.Width() == 8:
		stats.Min, stats.Max = vec.Of(t, b.Numbers[0]), vec.Of(t, b.Numbers[1])
	case isNumber && t.Width() == 4:
		stats.Min, stats.Max = vec.Of(t, int32(b.Numbers[0])), vec.Of(t, int32(b.Numbers[1]))
	}
	return stats
}
