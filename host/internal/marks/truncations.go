package marks

import (
	"fmt"

	"github.com/weft/weft/host/plan"
)

// followTruncations tells a target when its source was emptied. If it cannot follow, it gets no next mark, and so
// nothing is committed.
func followTruncations(target, from *plan.Op, mark []byte, next func() ([]byte, error)) func() ([]byte, error) {
	source, ok := from.Spec.(*plan.Resumable)
	if !ok || source.Changes == nil || source.Changes.Truncated == nil {
		return next
	}
	times := func() []int64 { return source.Changes.Truncated(mark) }
	if write, ok := target.Spec.(*plan.Write); ok && write.Sync != nil && write.Sync.Truncations != nil && !write.Sync.Side {
		write.Sync.Truncations.Times = times
		return next
	}
	return func() ([]byte, error) {
		if len(times()) == 0 {
			return next()
		}
		return nil, fmt.Errorf("the table was truncated, and the log does not say which rows went, so only a plain merge of its rows can follow, "+
			"unlike what %q writes. Run with --full-refresh to load the table anew (a history table or a reference needs weft state reset), "+
			`or keep the rows with on_truncate = "ignore"`, target.Node)
	}
}
