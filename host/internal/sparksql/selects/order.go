package selects

import (
	"math"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/vec"
)

// mostTopRows bounds ORDER BY with LIMIT, for which each task sets aside memory for twice the limit.
const mostTopRows = 100_000

// The methods here take keys that are columns, and are for a statement that selects All.

func (s *Select) keys(keys []expr.SortKey) string {
	terms := make([]string, len(keys))
	for i, key := range keys {
		terms[i] = s.keep(s.printer.SortKey(key, s.columns)).SQL
	}
	return strings.Join(terms, ", ")
}

func (s *Select) names(columns []int) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = s.columns[column]
	}
	return strings.Join(names, ", ")
}

// OrderBy sorts all rows.
func (s *Select) OrderBy(keys []expr.SortKey) *Select {
	if len(keys) > 0 {
		s.clause("ORDER BY ", s.keys(keys))
	}
	return s
}

// Distribute brings rows with equal values in the columns together, and sorts each partition. With inRanges the
// partitions are in ascending order too.
func (s *Select) Distribute(columns []int, inRanges bool, keys []expr.SortKey) *Select {
	hint := "REPARTITION"
	if inRanges {
		hint = "REPARTITION_BY_RANGE"
	}
	s.from = sparksql.Concat("(SELECT /*+ ", hint, "(", s.names(columns), ") */ * FROM ", s.from, ")")
	s.clause("SORT BY ", s.keys(keys))
	return s
}

// Shuffle deals the rows anew, so that what follows can read them twice without computing them twice.
func (s *Select) Shuffle() *Select {
	s.from = sparksql.Concat("(SELECT /*+ REPARTITION */ * FROM ", s.from, ")")
	s.where = sparksql.Concat(fence) // or else a sort would put its own shuffle in the place of this one
	return s
}

// Limit keeps the first rows by the keys, in order, in one partition.
func (s *Select) Limit(keys []expr.SortKey, rows int64) *Select {
	if rows <= mostTopRows || (len(keys) == 0 && rows <= math.MaxInt32) {
		s.OrderBy(keys).clause("LIMIT ", rows)
		return s
	}
	place := s.spare("place")[0]
	s.from = sparksql.Concat("(SELECT *, count(1) OVER (", s.window(nil, keys), " ROWS UNBOUNDED PRECEDING) AS ", place, " FROM ", s.from, ")")
	s.where = sparksql.Concat(place, " <= ", rows, "L")
	return s
}

func (s *Select) window(partition []int, keys []expr.SortKey) string {
	var parts []string
	if len(partition) > 0 {
		parts = append(parts, "PARTITION BY "+s.names(partition))
	}
	if len(keys) > 0 {
		parts = append(parts, "ORDER BY "+s.keys(keys))
	}
	return strings.Join(parts, " ")
}

// spare returns names like these that no input column has.
func (s *Select) spare(names ...string) []string {
	schema := append(vec.Schema{}, s.input...)
	for _, name := range names {
		schema = append(schema, vec.Field{Name: name})
	}
	return sparksql.Columns(schema)[len(s.input):]
}
