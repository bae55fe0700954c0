package host

import (
	"cmp"
	"fmt"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/pin"
)

// Engine is what computes a pipeline's rows. Both give the same.
type Engine string

// The engines.
const (
	Native Engine = "native"
	Spark  Engine = "spark"
)

// engine returns the one that the options choose, or else the pipeline.
func (p *Pipeline) engine() Engine {
	if p.options.Engine == "" && p.clusterName() != "" {
		return Spark
	}
	return cmp.Or(p.options.Engine, Native)
}

func (p *Pipeline) clusterName() string {
	return cmp.Or(p.options.Cluster, p.graph.File.ComputeCluster)
}

// chooseEngine readies a session whose plan is to run, or to be judged as if it were.
func (s *session) chooseEngine() error {
	switch engine := s.engine(); {
	case engine == Native:
		return nil
	case engine != Spark:
		return invalid(fmt.Errorf("there is no engine %q: the engines are %s and %s", engine, Native, Spark))
	case s.options.Profile:
		return s.untimed("a profile")
	}
	return s.chooseSpark()
}

func (s *session) chooseSpark() error {
	cluster, err := s.graph.File.Cluster(s.options.Cluster)
	if err != nil {
		return s.failure(err, true)
	}
	s.cluster = &cluster
	return nil
}

func (p *Pipeline) untimed(what string) error {
	return invalid(diag.Errorf(diag.Span{}, "%s needs the native engine, and %s would run on Spark", what, p.file).
		WithHint("add --engine native, or see the times of a run in Spark's own UI"))
}

// pin makes the plans that follow find what the pins hold.
func (s *session) pin(pins *pin.Set) { s.run.Pins, s.run.Lake = pins, s.run.Lake.Pinned(pins) }
