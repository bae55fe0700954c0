package nodes

import (
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func expect() plan.Node {
	return plan.Node{
		Type:    "expect",
		Summary: "Passes rows on, and tests them against rules.",
		Options: []plan.Option{
			inputOption(),
			{Name: "rules", Kind: plan.Expression, Keyed: true, Summary: "Conditions, under their names. One fails where it is false or NULL."},
			{Name: "unique", Kind: plan.ColumnName, List: true, Summary: "The columns of one key. A row fails if an earlier one has its key."},
			{
				Name: "on_fail", Choices: []string{"fail", "warn", "drop", "quarantine"}, Default: "fail",
				Summary: "Whether a failing row stops the run, is kept, is dropped, or goes to the node's quarantine table.",
			},
		},
		Build: buildExpect,
	}
}

func buildExpect(b plan.Builder) (*plan.Op, error) {
	input, scope, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	var errs diag.List
	actions := map[string]plan.OnFail{"fail": plan.FailRun, "warn": plan.KeepRow, "drop": plan.DropRow, "quarantine": plan.SetRowAside}
	check := plan.Check{OnFail: actions[b.Options().Get("on_fail").String()], Warn: b.Warn}
	for _, member := range b.Options().Get("rules").Items() {
		condition, err := b.BindCondition(member.Text(), scope)
		errs.Add(err)
		check.Rules = append(check.Rules, plan.Rule{Name: member.Key, Span: member.Span, Condition: condition})
	}
	if list := b.Options().Get("unique"); list.IsSet() {
		rule, err := uniqueRule(b, list, input.Schema)
		errs.Add(err)
		check.Rules = append(check.Rules, rule)
	}
	if len(check.Rules) == 0 {
		return nil, b.Options().Errorf("an expect node needs rules, unique or both")
	}
	op := plan.NewCheck(input, check)
	errs.Add(quarantine(b, op, b.Options().Get("on_fail")))
	return op, errs.Err()
}

func uniqueRule(b plan.Builder, list plan.Value, schema vec.Schema) (plan.Rule, error) {
	columns, err := listedColumns(list, schema)
	if err == nil {
		err = checkComparable(columns)
	}
	rule := plan.Rule{Name: "unique(" + strings.Join(refNames(columns), ", ") + ")", Span: list.Span}
	chain := callChain{env: b.Env(), span: list.Span, err: err}
	for i, column := range columns {
		at := func(position int) *expr.Expr { return column.Remap(func(int) int { return position }) }
		rule.Unique, rule.Same = append(rule.Unique, column.Index), append(rule.Same, chain.call("<=>", at(i), at(len(columns)+i)))
	}
	return rule, chain.err
}
