package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/internal/optimize"
	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const progressInterval = 100 * time.Millisecond

// session is one use of a pipeline, from lowering it to committing its output. All that leaves it is redacted.
type session struct {
	*Pipeline
	ctx     context.Context
	cancel  context.CancelCauseFunc
	secrets *config.Redactor
	run     pipeline.Run
	stats   engine.Stats
	started time.Time
	// spent is the time taken by finished steps. Waiting for another pipeline between them does not count.
	spent  time.Duration
	phases Phases
	// committed holds the labels of the targets that are written, and tables what that did to those that are tables.
	committed []string
	tables    atomic.Pointer[[]TableReport]
	receipts  marks.Receipts
	// noticed, which only a run has, waits until changes to its file are in the audit trail.
	noticed func()
	// events is held while the caller is told something.
	events *sync.Mutex
	// journal is set for a run.
	journal *journal
	onSpark
}

// budgetOf leaves some of the memory for batches in flight, and for garbage that awaits collection.
func budgetOf(memory int64) *vec.Budget { return vec.NewBudget(max(memory/3*2, 1)) }

func (p *Pipeline) begin(ctx context.Context) *session {
	return p.beginWithin(ctx, budgetOf(p.options.Memory), &sync.Mutex{})
}

func (p *Pipeline) beginWithin(ctx context.Context, budget *vec.Budget, events *sync.Mutex) *session {
	s := &session{Pipeline: p, secrets: p.workspace.config.Secrets, started: time.Now(), events: events}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	now := p.options.Now
	if now.IsZero() {
		now = s.started
	}
	settings := expr.Settings{
		ANSI: p.graph.File.Settings["ansi"].Bool(), Zone: p.graph.File.Zone, Now: now.UTC().Truncate(time.Microsecond),
	}
	s.run = pipeline.Run{
		ID:          uuid.Must(uuid.NewV7()).String(),
		Env:         expr.NewEnv(s.ctx, settings, p.workspace.registry.Functions),
		Workers:     p.options.Workers,
		Lake:        lake.New(p.workspace.config, p.workspace.registry, p.graph.File.Settings, settings),
		Databases:   &pipeline.Databases{Workspace: p.workspace.config, Drivers: p.workspace.registry.Databases},
		FullRefresh: p.options.FullRefresh,
		Budget:      budget,
		Inferred:    func(took time.Duration) { s.phases.Inference += took },
		Warn:        func(d *diag.Diagnostic) { s.tell(Event{Warning: s.secrets.Diagnostics(diag.List{d})[0]}) },
	}
	s.run.Engine = engine.Options{
		Workers: s.run.Workers, BatchRows: p.options.BatchRows, Budget: s.run.Budget, SpillDir: p.options.SpillDir,
	}
	s.run.Extensions, s.run.Trace = s.extensions(), &pipeline.Trace{}
	s.fence()
	return s
}

// anticipate lets what is slow to start do so while the plan is made, for a run that waits for no other.
func (s *session) anticipate() {
	s.run.Lake.Catalog().Warm(s.ctx)
	if s.engine() == Native {
		s.run.Extensions.Workers = s.run.Workers
	}
}

func (s *session) end() {
	s.cancel(nil)
	s.run.Extensions.Close()
	s.run.Lake.Close()
	s.run.Databases.Close()
}

func (s *session) tell(event Event) {
	s.journal.note(event)
	s.pass(event)
}

// pass tells the caller, and not the run's log.
func (s *session) pass(event Event) {
	if s.options.OnEvent != nil {
		s.events.Lock()
		defer s.events.Unlock()
		s.options.OnEvent(event)
	}
}

// timeoutError is the cause of a session that ran out of time.
type timeoutError struct {
	file  string
	limit time.Duration
}

func (e timeoutError) Error() string      { return fmt.Sprintf("%s timed out after %s", e.file, e.limit) }
func (timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }

// step does some work under the timeout, with progress reports.
func (s *session) step(status Status, work func() error) error {
	start, before, done := time.Now(), s.spent, make(chan struct{})
	if limit := cmp.Or(s.options.Timeout, s.graph.File.Timeout); limit > 0 {
		defer time.AfterFunc(limit-before, func() { s.cancel(timeoutError{s.file, limit}) }).Stop()
	}
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for ticks := time.Tick(progressInterval); s.options.OnEvent != nil || s.journal != nil; {
			select {
			case <-done:
				return
			case <-ticks:
				s.tell(Event{Progress: s.report(status, before+time.Since(start))})
			}
		}
	})
	defer reporter.Wait()
	defer close(done)
	err := work()
	s.spent += time.Since(start)
	return err
}

// failure returns err, which may be nil, as the caller may see it.
func (s *session) failure(err error, isInvalid bool) error {
	if err == nil {
		return nil
	}
	return &Error{Invalid: isInvalid, Diagnostics: s.secrets.Diagnostics(diag.At(diag.Span{}, err))}
}

func (s *session) lower(how func(pipeline.Run) ([]*plan.Op, error)) (roots []*plan.Op, err error) {
	if s.cluster != nil {
		s.pin(pin.Record()) // each attempt looks afresh
	}
	err = s.step(Planning, func() error {
		roots, err = how(s.run)
		return err
	})
	return roots, s.failure(err, s.ctx.Err() == nil)
}

func (s *session) rows(node string) (rows *plan.Op, err error) {
	_, err = s.lower(func(run pipeline.Run) ([]*plan.Op, error) {
		rows, err = s.graph.Rows(run, node)
		return nil, err
	})
	return rows, err
}

func (s *session) optimize(roots []*plan.Op) []*plan.Op {
	if s.options.NoOptimize {
		return roots
	}
	return optimize.Plan(s.run.Env, roots)
}

// execute runs Write operators, and commits their stages only if all of them were written whole.
func (s *session) execute(roots []*plan.Op) error {
	return s.failure(s.step(Running, func() error {
		defer s.endJob()
		stages, err := s.stage(roots)
		if err != nil {
			return err
		}
		defer timed(&s.phases.Commit)()
		// Once the first is committed, stopping would leave the targets out of step.
		return s.commit(context.WithoutCancel(s.ctx), roots, stages)
	}), false)
}

// outcome returns the status of a session that ended with err.
func (s *session) outcome(err error) Status {
	switch {
	case err == nil:
		return Succeeded
	case s.ctx.Err() != nil && !errors.Is(context.Cause(s.ctx), context.DeadlineExceeded):
		return Cancelled
	}
	return Failed
}
