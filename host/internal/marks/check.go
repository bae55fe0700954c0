package marks

import (
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// Check refuses the targets that would lose earlier rows to an incremental input, and warns of the operators that may
// lose or repeat new ones.
func Check(roots []*plan.Op) (problems diag.List) {
	// under holds the first operator with a mark that each one reads.
	under := map[*plan.Op]*plan.Op{}
	add := func(node string, d *diag.Diagnostic) { d.Node, problems = node, append(problems, d) }
	plan.Walk(roots, func(op *plan.Op) {
		for _, input := range op.Inputs {
			if under[op] == nil {
				under[op] = under[input]
			}
		}
		if op.HasMark() {
			under[op] = op
		}
		mark := under[op]
		if mark == nil {
			return
		}
		switch spec := op.Spec.(type) {
		case *plan.Write:
			if spec.Marks == nil {
				add(mark.Node, dropsRows(mark, op))
			} else if isAppend(spec) && !isSide(op) {
				for _, late := range watermarksAfterJoins(op) {
					add(late.Node, diag.Warningf(late.Span, "a row at the mark is appended again if a column that was joined to it changes").
						WithHint("put the watermark before the join, or merge"))
				}
			}
		case *plan.Limit:
			add(op.Node, diag.Warningf(op.Span, "the %s of %q moves past the rows that this limit leaves out, so no later run loads them",
				kindOf(mark), mark.Node))
		case *plan.Join, *plan.Lookup:
			if partial := partialSide(op, under); partial != nil {
				add(op.Node, diag.Warningf(op.Span, "rows are matched only with those of %q that are new in the same run", partial.Node).
					WithHint("load it into a table, and match with that table"))
			}
		}
	})
	return problems
}

func kindOf(mark *plan.Op) string {
	if _, ok := mark.Spec.(*plan.Watermark); ok {
		return "watermark"
	}
	return "mark"
}

func isAppend(write *plan.Write) bool { return write.Sync != nil && write.Sync.Mode == table.Append }

func dropsRows(mark, target *plan.Op) *diag.Diagnostic {
	return diag.Errorf(mark.Span, "the %s feeds the target %q, which would drop the rows of earlier runs: "+
		"an overwrite, delete_missing and a single file all take their input for the whole", kindOf(mark), target.Node).
		WithHint(`write a table with sync = "append" or "merge", without delete_missing; or read the whole source`)
}

// partialSide returns the mark under an input in which the other's rows may miss a match that an earlier run was given.
func partialSide(op *plan.Op, under map[*plan.Op]*plan.Op) *plan.Op {
	left, right := under[op.Inputs[0]], under[op.Inputs[1]]
	kind := plan.Left
	if join, ok := op.Spec.(*plan.Join); ok {
		kind = join.Kind
	}
	switch {
	case left == right: // a run's rows, matched with themselves
		return nil
	case right != nil && (left != nil || kind == plan.Left || kind == plan.Full || kind == plan.Anti):
		return right
	case kind == plan.Right || kind == plan.Full:
		return left
	}
	return nil
}

// watermarksAfterJoins finds those whose rows hold columns of several inputs. All must count in a row's hash, since they
// alone may tell two matches of one row apart.
func watermarksAfterJoins(root *plan.Op) (found []*plan.Op) {
	joined := map[*plan.Op]bool{}
	plan.Walk([]*plan.Op{root}, func(op *plan.Op) {
		joined[op] = slices.ContainsFunc(op.Inputs, func(input *plan.Op) bool { return joined[input] })
		switch spec := op.Spec.(type) {
		case *plan.Join:
			joined[op] = joined[op.Inputs[0]] || (spec.Kind != plan.Semi && spec.Kind != plan.Anti)
		case *plan.Watermark:
			if joined[op] {
				found = append(found, op)
			}
		}
	})
	return found
}
