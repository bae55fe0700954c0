// Package failure turns an error that Spark raised into one of weft's.
package failure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
)

// Query is SQL that was sent for an operator. Its text is exactly what Spark was given.
type Query struct {
	Op   *plan.Op
	Text sparksql.Text
}

// Explain words a failure as the native engine would, at its place among the queries, which are in the order sent.
// The result is a *diag.Diagnostic, which has no place or node if Spark does not tell enough to find them.
func Explain(f *step.Failure, queries []Query) error {
	places := pointedAt(f, queries)
	// Spark may name no part of a query, or one that it has merged with the part at fault.
	if sure := slices.DeleteFunc(slices.Clone(places), func(p place) bool { return !canRaise(p.call, f) }); len(sure) > 0 {
		places = sure
	} else if others := suspects(f, queries); len(others) > 0 {
		places = others
	}
	call := &expr.Expr{}
	if len(places) > 0 && !slices.ContainsFunc(places, func(p place) bool { return !p.isLike(places[0]) }) {
		call = places[0].call
	}
	d := &diag.Diagnostic{}
	if d.Message, d.Hint = ofValues(f, call); d.Message == "" {
		d.Message, d.Hint = ofCluster(f)
	}
	var nodes []string
	for _, p := range places {
		if !slices.Contains(nodes, p.op.Node) {
			nodes = append(nodes, p.op.Node)
		}
	}
	switch {
	case len(nodes) > 1:
		d.Message += ", in one of the nodes " + strings.Join(nodes, ", ")
	case len(nodes) == 1:
		d.Node, d.Span = nodes[0], places[0].op.Span
		if !slices.ContainsFunc(places, func(p place) bool { return p.call.Span != places[0].call.Span }) {
			d.Span = cmp.Or(places[0].call.Span, d.Span)
		}
	}
	return d
}

// place is a call that may have failed.
type place struct {
	op   *plan.Op
	call *expr.Expr
}

func (p place) isLike(other place) bool {
	return p.call.Name == other.call.Name && p.call.Type.Equal(other.call.Type)
}

// pointedAt finds the innermost call around Spark's fragment, in each query that has it at the position.
func pointedAt(f *step.Failure, queries []Query) (places []place) {
	for _, query := range queries {
		from := offsetOf(query.Text.SQL, f.Start)
		if f.Fragment == "" || query.Op == nil || !strings.HasPrefix(query.Text.SQL[from:], f.Fragment) {
			continue
		}
		found, size := place{query.Op, &expr.Expr{}}, len(query.Text.SQL)+1
		for _, origin := range query.Text.Origins {
			if origin.From <= from && from+len(f.Fragment) <= origin.To && origin.To-origin.From < size {
				found.call, size = origin.Expr, origin.To-origin.From
			}
		}
		places = append(places, found)
	}
	return places
}

// offsetOf returns how many bytes the first characters of a text take.
func offsetOf(text string, characters int) int {
	for offset := range text {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(text)
}

// suspects finds the calls that can raise an error for which Spark names no place.
func suspects(f *step.Failure, queries []Query) (places []place) {
	for _, query := range queries {
		for _, origin := range query.Text.Origins {
			if query.Op != nil && canRaise(origin.Expr, f) {
				places = append(places, place{query.Op, origin.Expr})
			}
		}
	}
	return places
}
