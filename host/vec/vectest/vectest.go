// Package vectest makes seeded random types and columns, for testing code that must handle every type.
package vectest

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/weft/weft/host/vec"
)

// Type returns a random type that files can store, nested at most depth deep.
func Type(r *rand.Rand, depth int) vec.Type {
	if depth > 0 {
		switch r.IntN(6) {
		case 0:
			return vec.ArrayOf(Type(r, depth-1))
		case 1:
			return vec.MapOf([]vec.Kind{vec.String, vec.Int32}[r.IntN(2)].Type(), Type(r, depth-1))
		case 2:
			return vec.StructOf(Schema(r, 1+r.IntN(3), depth-1)...)
		}
	}
	kind := vec.Bool + vec.Kind(r.IntN(int(vec.TimestampNTZ)))
	if kind == vec.Decimal {
		precision := 1 + r.IntN(vec.MaxPrecision)
		return vec.DecimalOf(precision, r.IntN(precision+1))
	}
	return kind.Type()
}

// Schema returns random fields whose names are not in alphabetical order.
func Schema(r *rand.Rand, fields, depth int) vec.Schema {
	schema := make(vec.Schema, fields)
	for i := range schema {
		schema[i] = vec.Field{Name: fmt.Sprintf("%c%d", 'z'-i%26, i), Type: Type(r, depth)}
	}
	return schema
}

// Batch returns random rows of a schema.
func Batch(r *rand.Rand, schema vec.Schema, rows int) vec.Batch {
	batch := vec.Batch{Rows: rows}
	for _, field := range schema {
		batch.Columns = append(batch.Columns, Column(r, field.Type, rows))
	}
	return batch
}

// Column returns random values with NULLs and extremes among them, as a flat column, a slice, a view or a constant.
func Column(r *rand.Rand, t vec.Type, rows int) *vec.Column {
	nulls := []float64{0, 0.2}[r.IntN(2)]
	flat := func(rows int) *vec.Column {
		b := vec.NewBuilder(t)
		for range rows {
			b.AppendValue(value(r, t, nulls))
		}
		return b.Finish()
	}
	switch r.IntN(8) {
	case 0:
		return flat(1).Repeat(0, rows)
	case 1, 2:
		picks := make([]int32, rows)
		for i := range picks {
			picks[i] = r.Int32N(6) - 1
		}
		return flat(5).View(picks)
	case 3:
		return flat(rows+5).Slice(3, rows+3)
	}
	return flat(rows)
}

// Rows shows each row of the batches as one exact string, for comparing results.
func Rows(batches ...vec.Batch) []string {
	rows := []string{}
	for _, batch := range batches {
		for row := range batch.Rows {
			cells := make([]string, len(batch.Columns))
			for i, c := range batch.Columns {
				cells[i] = fmt.Sprintf("%#v", c.Value(row))
			}
			rows = append(rows, strings.Join(cells, " "))
		}
	}
	return rows
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func value(r *rand.Rand, t vec.Type, nulls float64) any {
	if t.Kind == vec.Void || r.Float64() < nulls {
		return nil
	}
	if t.IsNested() {
		return nested(r, t, nulls)
	}
	small := r.Int64N(7) - 3
	float := oneOf(r, float64(small), r.NormFloat64()*1e6, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1e-30)
	text := oneOf(r, "", "a", "b", " a ", "é東😀", "a,\"b\"\n", strings.Repeat("long ", 9), fmt.Sprint("k", r.IntN(1000)))
	const firstDay, days, microsPerDay = -719162, 3652059, 86400e6 // the years 1 to 9999
	switch t.Kind {
	case vec.Bool:
		return small > 0
	case vec.Int8:
		return int8(oneOf(r, small, math.MinInt8, math.MaxInt8))
	case vec.Int16:
		return int16(oneOf(r, small, math.MinInt16, math.MaxInt16))
	case vec.Int32, vec.YearMonth:
		return int32(oneOf(r, small, r.Int64(), math.MinInt32, math.MaxInt32))
	case vec.Float32:
		return float32(float)
	case vec.Float64:
		return float
	case vec.Decimal:
		return decimal(r, t)
	case vec.String:
		return text
	case vec.Binary:
		return []byte(oneOf(r, text, "\x00", "\xff\x00\x01"))
	case vec.Date:
		return int32(oneOf(r, small, firstDay+r.Int64N(days)))
	case vec.Timestamp, vec.TimestampNTZ:
		return oneOf(r, small, firstDay*microsPerDay+r.Int64N(days*microsPerDay))
	case vec.Calendar:
		return vec.Interval{Months: int32(small), Days: r.Int32N(3), Micros: r.Int64N(3)}
	}
	return oneOf(r, small, r.Int64(), math.MinInt64, math.MaxInt64)
}

func decimal(r *rand.Rand, t vec.Type) any {
	digits := []byte(strings.Repeat("9", oneOf(r, 1, t.Precision)))
	for i := r.IntN(2) * len(digits); i < len(digits); i++ {
		digits[i] = '0' + byte(r.IntN(10))
	}
	unscaled, _ := new(big.Int).SetString(oneOf(r, "", "-")+string(digits), 10)
	if !t.IsWide() {
		return unscaled.Int64()
	}
	wide, _ := vec.Int128FromBig(unscaled)
	return wide
}

func nested(r *rand.Rand, t vec.Type, nulls float64) any {
	items := []any{}
	switch t.Kind {
	case vec.Array:
		for range r.IntN(4) {
			items = append(items, value(r, t.Element(), nulls))
		}
	case vec.Struct:
		for _, field := range t.Fields {
			items = append(items, value(r, field.Type, nulls))
		}
	default:
		entries := []vec.Entry{}
		for i := range r.IntN(4) {
			var key any = i
			if t.Key().IsBytes() {
				key = fmt.Sprint("k", i)
			}
			entries = append(entries, vec.Entry{Key: key, Value: value(r, t.Element(), nulls)})
		}
		return entries
	}
	return items
}
