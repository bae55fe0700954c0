package host

import (
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/plan"
)

// stage runs each Write operator under its own marks, and returns the stages, which hold the new marks too.
func (s *session) stage(roots []*plan.Op) ([]plan.Stage, error) {
	binder := marks.Binder{Env: s.run.Env, Budget: s.run.Budget, Receipts: &s.receipts}
	roots, err := binder.Bind(roots)
	if err != nil {
		return nil, err
	}
	options := s.run.Engine
	options.Stats = &s.stats
	stages, err := engine.Run(s.ctx, s.optimize(roots), options)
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
