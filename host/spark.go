package host

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/internal/spark"
	"github.com/weft/weft/host/internal/spark/bundle"
	"github.com/weft/weft/host/internal/spark/compile"
	"github.com/weft/weft/host/internal/spark/driver"
	sparkjob "github.com/weft/weft/host/internal/spark/job"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
)

// onSpark is a session's state on that engine.
type onSpark struct {
	// cluster is nil on the native engine.
	cluster *config.Cluster
	goal    bundle.Goal
	// sparks is set before the plan runs. The sessions of a crew share it.
	sparks *spark.Sessions
	// job is the latest attempt's, and driver its Spark. Progress reports read them.
	job    atomic.Pointer[sparkjob.Job]
	driver atomic.Pointer[spark.Session]
	// undo holds what ends the attempt.
	undo []func()
}

func (s *session) compiling() compile.Options {
	isSecret := func(literal *expr.Expr) bool { return s.secrets.Covers(literal.Span) }
	return compile.Options{Printer: sparksql.Printer{Settings: s.run.Env.Settings, Secret: isSecret}, Hide: s.secrets.Text}
}

// rehearse returns the steps that an optimised plan takes on Spark, and none on the native engine.
func (s *session) rehearse(roots []*plan.Op) (steps []sparkjob.Step, err error) {
	if s.cluster == nil {
		return nil, nil
	}
	err = s.step(Planning, func() error {
		steps, err = spark.Rehearse(s.ctx, roots, s.run.Env, s.run.Engine, s.compiling())
		return err
	})
	return steps, s.failure(err, s.ctx.Err() == nil)
}

// vet refuses what a lowered plan cannot do on its engine. Roots that are not known yet are nil.
func (s *session) vet(roots []*plan.Op) error {
	if s.cluster == nil {
		return nil
	}
	if _, err := s.staging(); err != nil {
		return s.failure(err, true)
	}
	roots = slices.DeleteFunc(slices.Clone(roots), func(op *plan.Op) bool { return op == nil })
	err := s.step(Planning, func() (err error) {
		roots, err = marks.NewDry(s.run.Env, s.run.Pins).Bind(roots)
		return err
	})
	if err != nil {
		return s.failure(err, false) // as for a native run, a mark that does not suit is no fault of the file
	}
	_, err = s.rehearse(s.optimize(roots))
	return err
}

// staging returns the store that holds the cluster's staging path.
func (s *session) staging() (store.Store, error) {
	files, err := s.run.Lake.TrustedStore(context.WithoutCancel(s.ctx), s.cluster.Staging)
	if err != nil {
		return nil, fmt.Errorf("the cluster's staging: %w", err)
	}
	return files, nil
}

// startSpark returns at once, and Spark starts while the plan is made ready.
func (s *session) startSpark() (store.Store, error) {
	files, err := s.staging()
	if err != nil {
		return nil, err
	}
	started, err := s.sparks.Open(s.ctx, driver.Options{
		Cluster: *s.cluster, Session: sparksql.Session(s.run.Env.Settings), Name: "weft " + s.graph.File.Name, Hide: s.secrets.Text,
		LogFile: spark.LogFile(filepath.Join(s.workspace.Root(), catalog.Folder, "logs"), s.run.ID),
	}, files)
	s.driver.Store(started)
	return files, err
}

// runOnSpark is engine.Run there.
func (s *session) runOnSpark(roots []*plan.Op) ([]plan.Stage, error) {
	options := sparkjob.Options{
		Ops: spark.Ops(roots), Env: s.run.Env, Engine: s.run.Engine, Binary: s.cluster.WorkerBinary, Memory: s.cluster.WorkerMemory,
		Warn: s.run.Warn, Log: s.run.Extensions.Log, Context: s.ctx,
	}
	var err error
	if options.Binary == "" {
		if options.Binary, err = os.Executable(); err != nil {
			return nil, fmt.Errorf("cannot find this program, to send it to the executors: %w", err)
		}
	}
	if options.Staging, err = s.startSpark(); err != nil {
		return nil, err
	}
	started := s.driver.Load()
	options.Driver, options.Location = started.Session, store.Join(started.Folder, uuid.NewString())
	if options.Bundle, options.Files, err = s.pack(options.Location); err != nil {
		return nil, err
	}
	job := sparkjob.New(options)
	s.job.Store(job)
	s.undo = append(s.undo, func() { _ = job.Close() }) // what it leaves goes with the session's folder
	stages, err := compile.Run(s.ctx, job, roots, s.compiling())
	if err != nil {
		if s.sparks.Discard(); s.ctx.Err() != nil {
			err = context.Cause(s.ctx)
		}
	}
	return stages, err
}

// pack seals the bundle, and returns the files that go with it.
func (s *session) pack(staging string) (data []byte, files map[string]string, err error) {
	b := bundle.Bundle{
		Goal: s.goal, RunID: s.run.ID, Now: s.run.Env.Now, FullRefresh: s.options.FullRefresh, NoOptimize: s.options.NoOptimize,
		Workers: s.options.Workers, BatchRows: s.options.BatchRows, Pins: s.run.Pins.Found(), Staging: staging,
	}
	if b.Pipeline, err = s.graph.File.Portable(s.run.Databases.Opened()); err != nil {
		return nil, nil, err
	}
	archives, err := os.MkdirTemp("", "weft-plugins-")
	if err != nil {
		return nil, nil, err
	}
	s.undo = append(s.undo, func() { _ = os.RemoveAll(archives) })
	if b.Extensions, files, err = s.run.Extensions.Pack(archives); err != nil {
		return nil, nil, err
	}
	data, err = b.Encode()
	return data, files, err
}

// endJob removes what an attempt kept for its tasks.
func (s *session) endJob() {
	for _, undo := range s.undo {
		undo()
	}
	s.undo = nil
}
