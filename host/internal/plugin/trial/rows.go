package trial

import (
	"strings"

	"github.com/weft/weft/host/vec"
)

const madeUpRows = 8

// madeUp returns rows of everyday values, which a plugin has little reason to refuse.
func madeUp(schema vec.Schema) vec.Batch {
	batch := vec.Batch{Rows: madeUpRows}
	for _, field := range schema {
		batch.Columns = append(batch.Columns, madeUpColumn(field.Type))
	}
	return batch
}

func madeUpColumn(t vec.Type) *vec.Column {
	const day, microseconds = 20_000, 1_750_000_000_000_000
	switch t.Kind {
	case vec.Bool:
		return vec.Of(t, true, false, false, true, true, true, false, true)
	case vec.Int8:
		return series[int8](t, 1, 1)
	case vec.Int16:
		return series[int16](t, 1, 1)
	case vec.Int32:
		return series[int32](t, 1, 1)
	case vec.Int64:
		return series[int64](t, 1, 1)
	case vec.Float32:
		return series[float32](t, 0.5, 1.25)
	case vec.Float64:
		return series[float64](t, 0.5, 1.25)
	case vec.Date:
		return series[int32](t, day, 1)
	case vec.Timestamp, vec.TimestampNTZ:
		return series[int64](t, microseconds, 600_000_000)
	case vec.Decimal:
		column, raw := vec.NewRaw(t, madeUpRows, nil)
		for i := range madeUpRows {
			raw[i*len(raw)/madeUpRows] = byte(i + 1)
		}
		return column
	case vec.String, vec.Binary:
		return vec.Of(vec.String.Type(), "ada", "Grace Hopper", "", "ada@example.com", "Zoë 東京", "42", "u4pruy", strings.Repeat("long ", 20)).Retype(t)
	case vec.Struct:
		return vec.NewStruct(t, madeUpRows, nil, madeUp(t.Fields).Columns)
	case vec.Array, vec.Map:
		return vec.NewList(t, []int{0, 1, 1, 3, 4, 4, 6, 7, madeUpRows}, nil, madeUp(t.Fields).Columns...)
	}
	return vec.Nulls(t, madeUpRows)
}

func series[T int8 | int16 | int32 | int64 | float32 | float64](t vec.Type, first, step T) *vec.Column {
	values := make([]T, madeUpRows)
	for i := range values {
		values[i] = first + T(i)*step
	}
	return vec.New(t, values, nil)
}

func repeated(batch vec.Batch, rows int) vec.Batch {
	picks := make([]int32, rows)
	for i := range picks {
		picks[i] = int32(i % batch.Rows)
	}
	return batch.Take(picks)
}

// withNulls has rows with each column NULL in turn, rows with all of them NULL, and rows as they were.
func withNulls(schema vec.Schema, batch vec.Batch) vec.Batch {
	out, period := vec.Batch{Rows: batch.Rows}, len(schema)+2
	for i, column := range batch.Columns {
		picks := make([]int32, batch.Rows)
		for row := range picks {
			if picks[row] = int32(row); row%period == i || row%period == len(schema) {
				picks[row] = int32(batch.Rows)
			}
		}
		out.Columns = append(out.Columns, vec.Concat(schema[i].Type, column, vec.Nulls(schema[i].Type, 1)).Take(picks))
	}
	return out
}

func cut(batch vec.Batch, size int) (parts []vec.Batch) {
	for from := 0; from < batch.Rows; from += size {
		parts = append(parts, batch.Slice(from, min(from+size, batch.Rows)))
	}
	return parts
}

func texts(batches []vec.Batch) (rows []string) {
	for _, batch := range batches {
		values := make([]string, len(batch.Columns))
		for row := range batch.Rows {
			for i, column := range batch.Columns {
				values[i] = column.Text(row)
			}
			rows = append(rows, "("+strings.Join(values, ", ")+")")
		}
	}
	return rows
}
