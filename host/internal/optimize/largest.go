package optimize

import "github.com/weft/weft/host/plan"

// LargestScan returns the estimated rows of the largest source under the roots, or 0 if none has an estimate.
func LargestScan(roots []*plan.Op) (rows int64) {
	plan.Walk(roots, func(op *plan.Op) {
		if scan, ok := op.Spec.(*plan.Scan); ok {
			rows = max(rows, scan.Dataset.EstimateRows())
		}
	})
	return rows
}
