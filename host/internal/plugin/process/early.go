package process

import (
	"context"
	"strings"

	"github.com/weft/weft/abi"
)

// StartEarly implements plugin.EarlyStarter. It reports nothing: the first child meets the same faults, and logs the same.
func (m *module) StartEarly(ctx context.Context, class string, more int) {
	ctx, m.stopEarly = context.WithCancel(ctx)
	for range min(more, m.ports.last-m.ports.first) {
		m.early.Go(func() {
			in := &instance{module: m, log: func(abi.Log) {}}
			if strings.Contains(class, ".") {
				_, _ = in.DescribeClass(ctx, class) // which imports its code
			} else {
				_, _ = in.Describe(ctx)
			}
		})
	}
}
