package job

import (
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
)

// Job is one run of a plan on a cluster.
type Job struct{ step.Job }

// New returns a job. It touches neither Spark nor the staging folder until it must.
func New(options Options) *Job { return &Job{} }

// Stats returns the figures of every operator, inputs first. Any goroutine may call it at any time.
func (j *Job) Stats() []engine.OpStats { return nil }

// Steps returns what the job has had Spark do so far.
func (j *Job) Steps() []Step { return nil }

// Close removes the staging folder.
func (j *Job) Close() error { return nil }
