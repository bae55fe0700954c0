package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/vec"
)

// arrangement is a query that gives each task its rows, and last the number of their partition.
type arrangement struct {
	sql    string
	schema vec.Schema
}

func partitionField() vec.Field { return vec.Field{Name: "weft_partition", Type: vec.Int32.Type()} }

// tasksOf gives one row to each of so many tasks. Spark takes the size of a worker's output to be that of its input, and
// would broadcast a terabyte that came from a few rows, so each task counts through about as many bytes as it will give.
func tasksOf(tasks int, bytes int64) arrangement {
	const most = 1 << 24
	stride := int64(1)
	for stride < most && (bytes < 0 || 8*stride*int64(tasks) < bytes) {
		stride *= 2
	}
	sql := fmt.Sprintf("SELECT CAST(id DIV %d AS int) FROM range(0, %d, 1, %d) WHERE id & %d = 0",
		stride, stride*int64(tasks), tasks, stride-1)
	return arrangement{sql, vec.Schema{partitionField()}}
}

// arrange deals the inputs of some work. The rows are tagged if it has several, or is Single.
func arrange(work step.Work) (a arrangement, err error) {
	tagged := isTagged(work)
	var selects, keys, order, given []string
	if tagged {
		given, a.schema = []string{"tag"}, vec.Schema{{Name: "weft_input", Type: vec.Int32.Type()}}
	}
	for i, input := range work.Inputs {
		selects = append(selects, selectInput(work, i))
		for c, field := range input.Schema {
			carried, err := toCarrier(column(i, c), field)
			if err != nil {
				return a, err
			}
			given = append(given, carried)
		}
		a.schema = append(a.schema, staging.Carriers(input.Schema)...)
		if work.Ordered {
			order = append(order, orderOf(work, i)...)
		}
	}
	for k := range work.Inputs[0].Keys {
		keys = append(keys, fmt.Sprintf("k%d", k))
	}
	if work.Single {
		// A row of no input makes sure that the task runs.
		selects = append(selects, selectInput(work, -1))
	}
	rows := strings.Join(selects, "\nUNION ALL ")
	sort := " SORT BY "
	switch {
	case work.Single:
		rows = "SELECT /*+ REPARTITION(1) */ * FROM (" + rows + ")"
	case len(keys) > 0:
		rows = "SELECT * FROM (" + rows + ") DISTRIBUTE BY " + strings.Join(keys, ", ")
	default:
		sort = " ORDER BY "
	}
	if len(order) > 0 {
		rows = "SELECT * FROM (" + rows + ")" + sort + strings.Join(order, ", ")
	}
	a.sql = "SELECT " + strings.Join(append(given, "spark_partition_id()"), ", ") + "\nFROM (" + rows + ")"
	a.schema = append(a.schema, partitionField())
	return a, nil
}

func isTagged(work step.Work) bool { return work.Single || len(work.Inputs) > 1 }

func shuffles(work step.Work) bool { return work.Single || len(work.Inputs[0].Keys) > 0 }

func column(input, position int) string { return fmt.Sprintf("c%d_%d", input, position) }

// byPosition reports whether an input's order is known only from where its rows stand, which a shuffle loses.
func byPosition(work step.Work, input int) bool {
	rows := work.Inputs[input]
	return work.Ordered && shuffles(work) && rows.Arranged && len(rows.Order) == 0
}

// selectInput gives the rows of one input, or for -1 a row of none, with NULL in the columns of all others.
func selectInput(work step.Work, own int) string {
	list, from := []string{fmt.Sprintf("%d AS tag", own)}, ""
	for i, input := range work.Inputs {
		add := func(value, name string) {
			if i != own {
				value = "NULL"
			}
			list = append(list, value+" AS "+name)
		}
		for c, name := range sparksql.Columns(input.Schema) {
			add(name, column(i, c))
		}
		if byPosition(work, i) {
			add("monotonically_increasing_id()", fmt.Sprintf("p%d", i))
		}
	}
	if own >= 0 {
		input := work.Inputs[own]
		names := sparksql.Columns(input.Schema)
		for k := 0; k < len(input.Keys) && !work.Single; k++ {
			list = append(list, fmt.Sprintf("%s AS k%d", names[input.Keys[k]], k))
		}
		from = " FROM " + input.View
	}
	return "SELECT " + strings.Join(list, ", ") + from
}

// orderOf returns the terms that sort an input. They are NULL in the rows of the others, which they leave as they are.
func orderOf(work step.Work, input int) (terms []string) {
	rows := work.Inputs[input]
	if byPosition(work, input) {
		return []string{fmt.Sprintf("p%d", input)}
	}
	if rows.Arranged && !shuffles(work) {
		return nil
	}
	for _, term := range rows.Order {
		direction, nulls := " ASC", " NULLS LAST"
		if term.Descending {
			direction = " DESC"
		}
		if term.NullsFirst {
			nulls = " NULLS FIRST"
		}
		terms = append(terms, column(input, term.Column)+direction+nulls)
	}
	return terms
}

func cast(sql string, types ...vec.Type) string {
	for _, t := range slices.CompactFunc(types, vec.Type.Equal) {
		sql = "CAST(" + sql + " AS " + sparksql.Type(t) + ")"
	}
	return sql
}

func toCarrier(sql string, field vec.Field) (string, error) {
	t := field.Type
	if carrier := staging.Carrier(t); !carrier.Equal(t) {
		sql = cast(sql, staging.Halfway(t), carrier)
	}
	return sql, refuseCalendar(field)
}

func fromCarrier(sql string, field vec.Field) (string, error) {
	switch t := field.Type; {
	case staging.Carrier(t).Equal(t):
		return sql, nil
	case t.Kind == vec.Map && t.Key().Kind == vec.Void:
		return "CASE WHEN " + sql + " IS NOT NULL THEN " + cast("map()", t) + " END", nil
	case holdsKeylessMap(t):
		return "", fmt.Errorf("column %q is %s, which weft's worker cannot give to Spark: cast its empty map to a type", field.Name, t)
	default:
		return cast(sql, staging.Halfway(t), t), refuseCalendar(field)
	}
}

func holdsKeylessMap(t vec.Type) bool {
	return t.Kind == vec.Map && t.Key().Kind == vec.Void ||
		slices.ContainsFunc(t.Fields, func(field vec.Field) bool { return holdsKeylessMap(field.Type) })
}

func refuseCalendar(field vec.Field) error {
	if field.Type.Contains(vec.Calendar) {
		return fmt.Errorf("column %q holds an interval of both months and days, which cannot pass between Spark and weft's worker", field.Name)
	}
	return nil
}
