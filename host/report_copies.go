package host

import (
	"slices"

	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/plan"
)

// withoutQuarantines leaves out the operators that carry set-aside rows, which their nodes count apart.
func withoutQuarantines(stats []engine.OpStats) []engine.OpStats {
	aside := map[*plan.Op]bool{}
	return slices.DeleteFunc(stats, func(op engine.OpStats) bool {
		_, rejected := op.Op.Spec.(*plan.Rejected)
		aside[op.Op] = rejected || slices.ContainsFunc(op.Op.Inputs, func(input *plan.Op) bool { return aside[input] })
		return aside[op.Op]
	})
}

// rowsOutOfCopies sums what each node gives under all marks, in an incremental plan, where a node may run once for each.
func rowsOutOfCopies(stats []engine.OpStats) map[string]int64 {
	rows, inner, incremental := map[string]int64{}, map[*plan.Op]bool{}, false
	for _, op := range slices.Backward(stats) {
		switch op.Op.Spec.(type) {
		case *plan.Sieve:
			incremental = true
		case *plan.Write:
			inner[op.Op] = true // targets are never copied
		}
		if !inner[op.Op] {
			rows[op.Op.Node] += op.RowsOut
		}
		for _, input := range op.Op.Inputs {
			if comesFrom(input, op.Op.Node) {
				for input.Node != op.Op.Node {
					input = input.Inputs[0]
				}
				inner[input] = true
			}
		}
	}
	if !incremental {
		return nil
	}
	return rows
}

func (n *NodeReport) countRule(name string, failed int64) {
	if i := slices.IndexFunc(n.Rules, func(r RuleReport) bool { return r.Name == name }); i >= 0 {
		n.Rules[i].Failed += failed
	} else {
		n.Rules = append(n.Rules, RuleReport{name, failed})
	}
}
