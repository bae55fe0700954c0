package marks

import (
	"context"

	"github.com/weft/weft/host/plan"
)

// Receipts holds the marks that a run proposed, for the sources that wait to hear of them. It spans all the run's attempts,
// since a target that committed in an early one has an early mark.
type Receipts struct{ byNode map[string]receipt }

type receipt struct {
	source *plan.Resumable
	marks  [][]byte
}

func (r *Receipts) add(from *plan.Op, mark []byte) {
	source, ok := from.Spec.(*plan.Resumable)
	if r == nil || !ok || source.Committed == nil {
		return
	}
	if r.byNode == nil {
		r.byNode = map[string]receipt{}
	}
	r.byNode[from.Node] = receipt{source, append(r.byNode[from.Node].marks, mark)}
}

// Deliver tells the sources that every target has committed.
func (r *Receipts) Deliver(ctx context.Context) {
	for _, receipt := range r.byNode {
		receipt.source.Committed(ctx, receipt.marks)
	}
}
