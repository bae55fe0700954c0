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
	binder := marks.Binder{Env: s.run.Env, Budget: s.run.Budget, Receipts: &s.receipts}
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

// runPlan optimises and runs a plan whose marks are bound.
func (s *session) runPlan(roots []*plan.Op) ([]plan.Stage, error) {
	options := s.run.Engine
	options.Stats = &s.stats
	roots = s.optimize(roots)
	if s.options.BeforeLargePlan != nil && optimize.LargestScan(roots) >= largePlanRows {
		s.options.BeforeLargePlan()
	}
	defer timed(&s.phases.Execution)()
	return engine.Run(s.ctx, roots, options)
}
