package scan

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// maxGroups bounds the branches of the query, which Spark plans one by one.
const maxGroups = 64

// plainParquet is what the built-in datasets offer if they may be local Parquet files that any reader reads alike. Each
// requested column of a file is a literal, or a column with the name that is stored. ValidText says that the file's
// writer lets only UTF-8 into strings.
type plainParquet interface {
	EachPlainParquet(ctx context.Context, request format.Request,
		visit func(location string, rows int64, columns []*expr.Expr, validText bool)) (bool, error)
}

// changeable is a dataset of files that others may write, as they may not a table's.
type changeable interface {
	CheckUnchanged(ctx context.Context, request format.Request) error
}

// recheck does for Spark's reader what weft's own does after each file.
func recheck(job step.Job, op *plan.Op) func(context.Context) error {
	spec := op.Spec.(*plan.Scan)
	files, ok := spec.Dataset.(changeable)
	if !ok || job.Dry() {
		return nil
	}
	request, _ := requestOf(job, spec)
	return func(ctx context.Context) error { return engine.Place(op, files.CheckUnchanged(ctx, request)) }
}

// group is the files that give the operator's columns in the same way.
type group struct {
	locations []string
	stored    vec.Schema
	list      string
}

// bySpark has Spark read the files itself, if it gives exactly weft's values.
func bySpark(ctx context.Context, job step.Job, op *plan.Op) (_ step.Relation, ok bool, _ error) {
	spec := op.Spec.(*plan.Scan)
	files, ok := spec.Dataset.(plainParquet)
	if !ok {
		return step.Relation{}, false, nil
	}
	var groups []*group
	var rows int64
	known, printer := map[string]*group{}, sparksql.Printer{Settings: job.Env().Settings}
	request, skipped := requestOf(job, spec)
	seen := map[string]bool{} // Spark reads a file once, however often it is named
	plain, err := files.EachPlainParquet(ctx, request, func(location string, count int64, columns []*expr.Expr, validText bool) {
		g, exact := groupOf(printer, columns, validText)
		if ok = ok && exact && isPlainPath(location) && !seen[location]; !ok {
			return
		}
		seen[location] = true
		key := g.list + "\x00" + strings.Join(g.stored.Names(), "\x00")
		if known[key] == nil {
			known[key], groups = g, append(groups, g)
		}
		known[key].locations, rows = append(known[key].locations, location), rows+count
	})
	if err != nil {
		return step.Relation{}, false, engine.Place(op, err)
	}
	if !plain || !ok || len(groups) == 0 || len(groups) > maxGroups {
		return step.Relation{}, false, nil
	}
	var branches []string
	for _, g := range groups {
		read, err := job.Parquet(ctx, op, g.locations, g.stored)
		if err != nil {
			return step.Relation{}, false, err
		}
		branches = append(branches, "SELECT "+g.list+" FROM "+read.View)
	}
	// Counting the rows as they pass would keep Spark from skipping any.
	job.Tally(op, step.Figures{RowsOut: rows, RowsSkipped: skipped.Load()})
	relation, err := job.Query(ctx, op, sparksql.Concat(strings.Join(branches, "\nUNION ALL ")), op.Schema)
	return relation, true, err
}

func groupOf(printer sparksql.Printer, columns []*expr.Expr, validText bool) (_ *group, exact bool) {
	g, places := &group{}, make([]int, len(columns))
	for i, column := range columns {
		if column.Op != expr.Column {
			continue
		}
		if places[i] = slices.Index(g.stored.Names(), column.Name); places[i] < 0 {
			places[i], g.stored = len(g.stored), append(g.stored, vec.Field{Name: column.Name, Type: column.Type})
		}
	}
	names, list := sparksql.Columns(g.stored), make([]string, len(columns))
	for i, column := range columns {
		switch {
		case column.Op != expr.Column:
			if printer.Inexact(column) != nil {
				return nil, false
			}
			text, err := printer.Expr(column, nil)
			if list[i] = text.SQL; err != nil {
				return nil, false
			}
		// Spark would skip row groups by statistics that leave NaN out and tell the zeros apart. A product stops that.
		case column.Type.Kind == vec.Float32:
			list[i] = names[places[i]] + " * 1F"
		case column.Type.Kind == vec.Float64:
			list[i] = names[places[i]] + " * 1D"
		case column.Type.Kind == vec.String && !validText: // Spark would pass on the bytes that weft refuses
			list[i] = "validate_utf8(" + names[places[i]] + ")"
		default:
			list[i] = names[places[i]]
		}
	}
	g.list = strings.Join(list, ", ")
	return g, len(g.stored) > 0
}

// isPlainPath reports whether Spark takes a location for just that file: not for a glob, a URL, or a file to ignore.
func isPlainPath(location string) bool {
	name := path.Base(location)
	return path.IsAbs(location) && utf8.ValidString(location) && !strings.ContainsAny(location, `*?[]{}\:`) &&
		!strings.ContainsFunc(location, unicode.IsControl) && name[0] != '_' && name[0] != '.' && !strings.HasSuffix(name, "._COPYING_")
}
