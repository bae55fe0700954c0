// Package parts holds what the datasets that are a format.Divisible have in common.
package parts

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
)

// ErrForeign says that a part was not made for the dataset that it is given to.
var ErrForeign = errors.New("the source is not as it was when the run was planned")

// Whole is a division into one part.
func Whole() [][]byte { return [][]byte{nil} }

// Divide divides any dataset.
func Divide(ctx context.Context, dataset format.Dataset, request format.Request, size func(int64) int64) ([][]byte, error) {
	if divisible, ok := dataset.(format.Divisible); ok {
		return divisible.Divide(ctx, request, size)
	}
	return Whole(), nil
}

// Of returns a part that Divide gave.
func Of(ctx context.Context, dataset format.Dataset, part []byte) (format.Dataset, error) {
	if len(part) == 0 {
		return dataset, nil
	}
	if divisible, ok := dataset.(format.Divisible); ok {
		return divisible.Part(ctx, part)
	}
	return nil, ErrForeign
}

// Encode keeps names that are not UTF-8 as they are, which JSON would not.
func Encode(value any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

// Decode is the reverse of Encode.
func Decode[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

// Range is the units of a file, or its bytes, from From up to To.
type Range struct {
	From, To int64
	// Line is the number of the first line, in a range of text.
	Line int64
}

// Part returns the range as a part.
func (r Range) Part() []byte {
	part := make([]byte, 0, binary.Size(r))
	for _, number := range []int64{r.From, r.To, r.Line} {
		part = binary.LittleEndian.AppendUint64(part, uint64(number))
	}
	return part
}

// RangeOf reads a part, which must end by end. An empty part reaches from start to end.
func RangeOf(part []byte, start, end int64) (r Range, _ error) {
	if len(part) == 0 {
		return Range{From: start, To: end}, nil
	}
	if _, err := binary.Decode(part, binary.LittleEndian, &r); err != nil || r.From < start || r.From > r.To || r.To > end {
		return r, ErrForeign
	}
	return r, nil
}

// Even returns the size nearest to the one wanted that leaves no small part at the end.
func Even(total, wanted int64) int64 {
	wanted = max(wanted, 1)
	return max(total/max((total+wanted/2)/wanted, 1), 1)
}

// Runs divides a file into runs of its units, such as row groups, which have these sizes.
func Runs(sizes []int64, size func(int64) int64) (parts [][]byte) {
	var total, passed, from int64
	for _, own := range sizes {
		total += own
	}
	each := Even(total, size(total))
	next := each
	for i, own := range sizes {
		// A unit belongs to the part that its middle lies in.
		if middle := passed + own/2; middle >= next && int64(i) > from {
			parts, from = append(parts, Range{From: from, To: int64(i)}.Part()), int64(i)
			next = (middle/each + 1) * each
		}
		passed += own
	}
	return append(parts, Range{From: from, To: int64(len(sizes))}.Part())
}

// Visit is told of a local Parquet file. Each requested column is a literal, or a column with the name that is stored.
// ValidText says that its writer lets only UTF-8 into strings.
type Visit = func(location string, rows int64, columns []*expr.Expr, validText bool)

// PlainParquet is a dataset that may be nothing but Parquet files which any reader, Spark's above all, reads as weft does.
type PlainParquet interface {
	// EachPlainParquet visits the files that the request's filters leave. If it reports false, the visits mean nothing.
	EachPlainParquet(ctx context.Context, request format.Request, visit Visit) (plain bool, err error)
}

// EachPlainParquet asks any dataset. Columns are over its schema, and visit is given them over each file's.
func EachPlainParquet(ctx context.Context, dataset format.Dataset, columns []*expr.Expr, request format.Request, visit Visit) (bool, error) {
	files, ok := dataset.(PlainParquet)
	if !ok {
		return false, nil
	}
	request.Columns = nil
	for _, column := range columns {
		if column.Op == expr.Column {
			request.Columns = append(request.Columns, column.Index)
		} else if column.Op != expr.Literal {
			return false, nil
		}
	}
	return files.EachPlainParquet(ctx, request, func(location string, rows int64, stored []*expr.Expr, validText bool) {
		all := make([]*expr.Expr, len(columns))
		for i, column := range columns {
			if all[i] = column; column.Op == expr.Column {
				all[i], stored = stored[0], stored[1:]
			}
		}
		visit(location, rows, all, validText)
	})
}
