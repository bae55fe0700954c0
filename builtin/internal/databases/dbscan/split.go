package dbscan

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

const (
	// MaxParts bounds Split.Parts.
	MaxParts = 256
	// leastReaders may run even with fewer workers, since they mostly wait for the database.
	leastReaders = 4
)

// Split cuts rows into parts, so that each is in exactly one.
type Split struct {
	Column database.Column
	Parts  int
	// Function is "range", "mod", "year", "month" or "day".
	Function string
}

// Check says why the function does not suit the column.
func (s *Split) Check() error {
	t := s.Column.Type
	isTime := t.Kind == vec.Date || t.Kind == vec.Timestamp || t.Kind == vec.TimestampNTZ
	suits, needs := isTime, "dates or times"
	switch s.Function {
	case "range":
		suits, needs = isTime || t.IsNumeric(), "numbers, dates or times"
	case "mod":
		suits, needs = t.IsInteger() || (t.Kind == vec.Decimal && t.Scale == 0), "whole numbers"
	}
	if !suits {
		return fmt.Errorf("a split by %s needs a column of %s, and %q is %s", s.Function, needs, s.Column.Name, t)
	}
	return nil
}

// conditions returns one for each part, or none if the rows cannot be cut. The first part takes NULL.
func (s *Split) conditions(ctx context.Context, of *scan, from database.Reader) (parts []string, _ error) {
	key := of.Database.Quote(s.Column.Name)
	switch s.Function {
	case "range":
		cuts, err := s.cuts(ctx, of, from)
		if err != nil || len(cuts) == 0 {
			return nil, err
		}
		return s.ranges(key, cuts), nil
	case "year", "month", "day":
		key = of.Database.DatePart(s.Function, key)
	}
	return numbered(fmt.Sprintf("COALESCE(ABS((%s) %% %d), 0)", key, s.Parts), s.Parts), nil
}

// numbered cuts by an expression that is never NULL. The first part takes whatever is no other's number.
func numbered(number string, count int) []string {
	parts := []string{fmt.Sprintf("%s NOT BETWEEN 1 AND %d", number, count-1)}
	for i := 1; i < count; i++ {
		parts = append(parts, fmt.Sprintf("%s = %d", number, i))
	}
	return parts
}

// ranges are open at both ends.
func (s *Split) ranges(key string, cuts []string) []string {
	if s.Column.Comparisons < database.Ordering { // the database may put the cuts in another order
		var number strings.Builder
		for i, cut := range slices.Backward(cuts) {
			fmt.Fprintf(&number, " WHEN %s >= %s THEN %d", key, cut, i+1)
		}
		return numbered("CASE"+number.String()+" ELSE 0 END", len(cuts)+1)
	}
	parts := []string{fmt.Sprintf("(%s < %s OR %[1]s IS NULL)", key, cuts[0])}
	for i, cut := range cuts {
		part := key + " >= " + cut
		if i+1 < len(cuts) {
			part += " AND " + key + " < " + cuts[i+1]
		}
		parts = append(parts, part)
	}
	return parts
}

// cuts returns ascending literals, evenly spaced between the least and the greatest value.
func (s *Split) cuts(ctx context.Context, of *scan, from database.Reader) (literals []string, _ error) {
	columns, key := []database.Column{s.Column}, of.Database.Quote(s.Column.Name)
	rest := of.fromWhere(slices.Concat(of.conditions, s.ordinary(of.Database)))
	both := fmt.Sprintf("SELECT MIN(%s) AS %[1]s%[2]s UNION ALL SELECT MAX(%[1]s)%[2]s", key, rest)
	query := database.Query{SQL: "SELECT " + database.SelectList(of.Database, columns) + " FROM " + Subquery(both), Columns: columns}
	var ends []any
	err := from.Read(ctx, query, func(batch vec.Batch) error {
		for row := range batch.Rows {
			ends = append(ends, batch.Columns[0].Value(row))
		}
		return nil
	})
	if err != nil || len(ends) != 2 {
		return nil, err
	}
	low, high := ratOf(ends[0]), ratOf(ends[1])
	if low == nil || high == nil {
		return nil, nil
	}
	if low.Cmp(high) > 0 {
		low, high = high, low
	}
	for i := 1; i < s.Parts; i++ {
		cut := new(big.Rat).Sub(high, low)
		cut.Add(low, cut.Mul(cut, big.NewRat(int64(i), int64(s.Parts))))
		if literal, err := of.Database.Literal(valueOf(s.Column.Type, cut)); err == nil {
			literals = append(literals, literal)
		}
	}
	return slices.Compact(literals), nil
}

// ordinary keeps infinity, NaN and zero dates, which cannot be read, from being the least or the greatest value.
func (s *Split) ordinary(dialect database.Dialect) (conditions []string) {
	const firstDay, lastDay, microsPerDay = -719162, 2932896, textual.MicrosPerDay // 0001-01-01 and 9999-12-31
	var low, high *big.Rat
	switch t := s.Column.Type; {
	case s.Column.Comparisons < database.Ordering:
		return nil
	case t.Kind == vec.Date:
		low, high = big.NewRat(firstDay, 1), big.NewRat(lastDay, 1)
	case t.Kind == vec.Timestamp || t.Kind == vec.TimestampNTZ:
		low, high = big.NewRat(firstDay*microsPerDay, 1), big.NewRat(lastDay*microsPerDay, 1)
	case t.Kind == vec.Decimal:
		high, _ = new(big.Rat).SetString(strings.Repeat("9", t.Precision))
		low = new(big.Rat).Neg(high)
	default:
		return nil
	}
	least, lowErr := dialect.Literal(valueOf(s.Column.Type, low))
	greatest, highErr := dialect.Literal(valueOf(s.Column.Type, high))
	if lowErr != nil || highErr != nil {
		return nil
	}
	return []string{dialect.Quote(s.Column.Name) + " BETWEEN " + least + " AND " + greatest}
}

// ratOf returns a stored value as a number, and nil for NULL, NaN and infinity.
func ratOf(value any) *big.Rat {
	switch v := value.(type) {
	case int8:
		return big.NewRat(int64(v), 1)
	case int16:
		return big.NewRat(int64(v), 1)
	case int32:
		return big.NewRat(int64(v), 1)
	case int64:
		return big.NewRat(v, 1)
	case vec.Int128:
		return new(big.Rat).SetInt(v.Big())
	case float32:
		return new(big.Rat).SetFloat64(float64(v))
	case float64:
		return new(big.Rat).SetFloat64(v)
	}
	return nil
}

// valueOf is the reverse of ratOf, rounded. The number lies between two values of the type.
func valueOf(t vec.Type, number *big.Rat) *vec.Column {
	whole := new(big.Int).Quo(number.Num(), number.Denom())
	switch {
	case t.Kind == vec.Float32:
		nearest, _ := number.Float32()
		return vec.Of(t, nearest)
	case t.Kind == vec.Float64:
		nearest, _ := number.Float64()
		return vec.Of(t, nearest)
	case t.IsWide():
		wide, _ := vec.Int128FromBig(whole)
		return vec.Of(t, wide)
	}
	return vec.Of(t, int(whole.Int64()))
}

func isNaN(c *vec.Column) bool {
	switch v := c.Value(0).(type) {
	case float32:
		return math.IsNaN(float64(v))
	case float64:
		return math.IsNaN(v)
	}
	return false
}
