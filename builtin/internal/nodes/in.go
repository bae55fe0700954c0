package nodes

import (
	"fmt"
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func in() plan.Node {
	return membership("in", "Keeps the rows whose value is in a column of another node.", plan.Semi)
}

func notIn() plan.Node {
	return membership("not_in", "Keeps the rows whose value is known not to be in a column of another node.", plan.Anti)
}

func membership(name, summary string, kind plan.JoinKind) plan.Node {
	return plan.Node{
		Type:    name,
		Summary: summary,
		Options: []plan.Option{
			inputOption(), innerOption(),
			{Name: "column", Kind: plan.ColumnName, Required: true, Summary: "The input's column."},
			{Name: "inner_column", Kind: plan.ColumnName, Summary: "The inner node's column. By default it has the same name."},
		},
		Build: func(b plan.Builder) (*plan.Op, error) { return buildIn(b, kind) },
	}
}

func buildIn(b plan.Builder, kind plan.JoinKind) (*plan.Op, error) {
	input, _, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	inner, err := b.Input(b.Options().Get("inner"))
	if err != nil {
		return nil, err
	}
	name, innerName := b.Options().Get("column"), b.Options().Get("inner_column")
	if !innerName.IsSet() {
		innerName = name
	}
	var errs diag.List
	column, err := columnAt(name.Span, name.String(), input.Schema)
	errs.Add(err)
	member, err := columnAt(innerName.Span, innerName.String(), inner.Schema)
	if errs.Add(err); len(errs) > 0 {
		return nil, errs
	}
	chain := &callChain{env: b.Env(), span: name.Span}
	common, ok := coerce.Common(b.Env().ANSI, column.Type, member.Type)
	if !ok || !coerce.IsOrderable(common) {
		return nil, innerName.Errorf("cannot compare %q, of type %s, with %q, of type %s", column.Name, column.Type, member.Name, member.Type)
	}
	if column, err = b.Env().Cast(column, common); err != nil {
		return nil, err
	}
	if member, err = b.Env().Cast(member, common); err != nil {
		return nil, err
	}
	members := plan.NewProject(inner, []string{bareName(innerName.String())}, []*expr.Expr{member})
	joined := plan.NewJoin(kind, input, members, chain.call("=", column, afterColumns(input, members, 0)))
	if kind == plan.Anti {
		joined = withoutUnknowns(b, chain, joined, column, members, innerName.Span)
	}
	return joined, chain.err
}

// afterColumns returns a column of a join's right side, as its condition sees it.
func afterColumns(left, right *plan.Op, position int) *expr.Expr {
	return expr.Ref(slices.Concat(left.Schema, right.Schema), len(left.Schema)+position)
}

// withoutUnknowns drops the unmatched rows for which NOT IN is NULL: all if a member is NULL, and otherwise those whose
// value is NULL, unless there are no members. One row of counts decides it, so no pairs are tried.
func withoutUnknowns(b plan.Builder, c *callChain, unmatched *plan.Op, column *expr.Expr, members *plan.Op, span diag.Span) *plan.Op {
	counts := plan.NewAggregate(members, []string{"members", "known"}, nil, []*expr.Expr{
		c.call("count", expr.Lit(vec.Int32.Type(), int32(1))), c.call("count", expr.Ref(members.Schema, 0)),
	})
	name := members.Schema[0].Name
	counts = plan.NewCheck(counts, plan.Check{OnFail: plan.KeepRow, Warn: b.Warn, Rules: []plan.Rule{{
		Name: "no NULL in " + name, Span: span, Condition: c.call("=", expr.Refs(counts.Schema)...),
		Warning: fmt.Sprintf("the inner column %q holds a NULL, so not_in gives no rows; filter the NULLs out, or use not_exists", name),
	}}})
	all, known := afterColumns(unmatched, counts, 0), afterColumns(unmatched, counts, 1)
	return plan.NewJoin(plan.Semi, unmatched, counts, c.call("and", c.call("=", all, known),
		c.call("or", c.call("isnotnull", column), c.call("=", all, expr.Lit(vec.Int64.Type(), int64(0))))))
}
