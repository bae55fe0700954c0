package host

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/target"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

const (
	// Each round of runs that meet on a table has a winner, so this many may do so at once.
	maxAttempts = 12
	firstPause  = 20 * time.Millisecond
	maxPause    = 2 * time.Second
)

// build runs the targets. When another writer gets to a table first, it plans and runs again those that are not committed.
func (s *session) build(roots []*plan.Op) error {
	for attempt := 1; ; attempt++ {
		err := s.execute(roots)
		if err == nil {
			s.receipts.Deliver(s.ctx)
		}
		if !errors.Is(err, table.ErrConflict) || attempt == maxAttempts {
			return err
		}
		pause := min(firstPause<<attempt, maxPause)
		select {
		case <-s.ctx.Done():
			return s.failure(context.Cause(s.ctx), false)
		case <-time.After(pause/2 + rand.N(pause/2)): //nolint:gosec // it only spreads the retries
		}
		if roots, err = s.lower(s.graph.Targets); err != nil {
			return afterWriting(err)
		}
		roots, s.goal.Committed = without(roots, s.committed), slices.Clone(s.committed)
	}
}

// without leaves out the Write operators that have one of some labels.
func without(roots []*plan.Op, labels []string) []*plan.Op {
	return slices.DeleteFunc(roots, func(root *plan.Op) bool { return slices.Contains(labels, labelOf(root)) })
}

// afterWriting makes an error a failed run's, since it is too late to say that nothing was written.
func afterWriting(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Invalid = false
	}
	return err
}

func labelOf(root *plan.Op) string {
	write, _ := root.Spec.(*plan.Write)
	return write.Label
}

func (s *session) commit(ctx context.Context, roots []*plan.Op, stages []plan.Stage) error {
	for _, stage := range stages {
		defer stage.Abort()
	}
	for i, stage := range stages {
		if err := stage.Commit(ctx); err != nil {
			d := diag.Errorf(roots[i].Span, "cannot commit: %w", err)
			if d.Node = roots[i].Node; len(s.committed) > 0 {
				d.Hint = "these targets were already written: " + strings.Join(s.committed, ", ")
			}
			return d
		}
		s.committed = append(s.committed, labelOf(roots[i]))
		if o, isTable := target.OutcomeOf(stage); isTable {
			s.auditCommit(ctx, o)
			s.tables.Store(new(append(s.tableReports(), TableReport{
				Node: roots[i].Node, Table: o.Table, Version: o.Version, Changed: o.Changed, SchemaChanges: o.SchemaChanges,
				Inserted: o.Inserted, Updated: o.Updated, Deleted: o.Deleted, Unchanged: o.Unchanged,
			})))
		}
	}
	return nil
}

func (s *session) tableReports() []TableReport {
	if reports := s.tables.Load(); reports != nil {
		return slices.Clone(*reports)
	}
	return nil
}
