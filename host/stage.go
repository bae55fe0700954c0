package host

import (
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/internal/optimize"
	"github.com/weft/weft/host/plan"
)

const largePlanRows = 200_000

// stage runs each Write operator under its own marks, and returns the stages, which hold the new marks too.
func (s *session) stage(roots []*plan.Op) ([]plan.Stage, error) {
	binder := s.binder()
	roots, err := binder.Bind(roots)
	if err != nil {
		return nil, err
	}
	stages, err := s.runPlan(roots)
	if err == nil {
		err = binder.Propose()
	}
	if err != nil {
		for _, stage := range stages {
			stage.Abort()
		}
		return nil, err
	}
	return stages, nil
}

func (s *session) binder() *marks.Binder {
	return &marks.Binder{Env: s.run.Env, Budget: s.run.Budget, Receipts: &s.receipts, Pins: s.run.Pins}
}

// figures returns what each operator of the plan has done so far, inputs first.
func (s *session) figures() []engine.OpStats {
	if job := s.job.Load(); job != nil {
		return job.Stats()
	}
	return s.stats.Snapshot()
}

// runPlan optimises and runs a plan whose marks are bound.
func (s *session) runPlan(roots []*plan.Op) ([]plan.Stage, error) {
	options := s.run.Engine
	options.Stats = &s.stats
	if roots = s.optimize(roots); s.cluster != nil {
		return s.runOnSpark(roots)
	}
	if s.options.BeforeLargePlan != nil && optimize.LargestScan(roots) >= largePlanRows {
		s.options.BeforeLargePlan()
	}
	defer timed(&s.phases.Execution)()
	return engine.Run(s.ctx, roots, options)
}
