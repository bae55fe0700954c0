package target

import (
	"cmp"
	"context"

	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/merge"
	"github.com/weft/weft/host/internal/profile"
	"github.com/weft/weft/host/plan"
)

// Report is what one attempt of a task tells the Spread.
type Report struct {
	merge.Report
	Statistics []profile.Column `json:",omitempty"`
}

// Spread is a version whose rows are written by tasks in other processes.
type Spread struct {
	*merge.Lead
	stage *stage
}

// Writes reports whether an operator is one that Plan returned, or a copy of it.
func Writes(op *plan.Op) bool { return targetOf(op) != nil }

func targetOf(op *plan.Op) (t *target) {
	if write, ok := op.Spec.(*plan.Write); ok {
		t, _ = write.Own.(*target)
	}
	return t
}

// OpenSpread starts the version of an operator that Writes.
func OpenSpread(ctx context.Context, op *plan.Op) (*Spread, error) {
	opened, err := targetOf(op).open(ctx)
	if err != nil {
		return nil, err
	}
	s := opened.(*stage)
	lead, err := s.Lead(s.table.Format.Name)
	if err != nil {
		s.Abort()
		return nil, err
	}
	return &Spread{lead, s}, nil
}

// ShapeOf refuses what OpenSpread would, and writes nothing.
func ShapeOf(ctx context.Context, op *plan.Op) (merge.Shape, error) {
	t := targetOf(op)
	w, err := merge.Open(ctx, t.job())
	if err != nil {
		return merge.Shape{}, err
	}
	defer w.Abort()
	lead, err := w.Lead(t.table.Format.Name)
	if err != nil {
		return merge.Shape{}, err
	}
	return lead.Shape(), nil
}

// Stage is for the host to commit or abort.
func (s *Spread) Stage() plan.Stage { return s.stage }

// Accept takes the reports of one step, in the order of its tasks, and returns the merge's part of them.
func (s *Spread) Accept(reports []Report) ([]merge.Report, error) {
	merged := make([]merge.Report, len(reports))
	for i, r := range reports {
		if merged[i] = r.Report; r.Statistics != nil {
			s.stage.statistics.AddPart(r.Statistics)
		}
	}
	return merged, s.Lead.Accept(merged)
}

// Close takes the error of the steps, if any. A task's error does not tell whether a file went under a later version,
// but after such a version the run must start again in any case.
func (s *Spread) Close(ctx context.Context, err error) error {
	if err = s.Lead.Close(err); err != nil && ctx.Err() == nil {
		return cmp.Or(s.stage.overtaken(), err)
	}
	return err
}

// DoShare does one attempt of a task, for an operator that Writes.
func DoShare(ctx context.Context, op *plan.Op, options engine.Options, brief merge.Brief, step func(*merge.Share) error) (r Report, err error) {
	t := targetOf(op)
	job, statistics := t.job(), t.gatherer()
	job.Engine = options
	share, err := merge.OpenShare(ctx, job, brief)
	if err != nil {
		return r, err
	}
	if statistics != nil {
		share.Watch = statistics.Add
	}
	if r.Report, err = share.Close(step(share)); statistics != nil && r.Rows > 0 {
		r.Statistics = statistics.Part(t.Hide)
	}
	return r, err
}
