package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"runtime/debug"
	"slices"

	"github.com/google/uuid"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/internal/spark"
)

// stage is where a task stands.
type stage int

const (
	waiting stage = iota
	atWork
	// resting is between two attempts.
	resting
	over
)

var errReplaced = errors.New("another run has taken its place")

// task is one wish to run a pipeline, through all of its attempts.
type task struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	// job says what it reads and writes. Each attempt has a copy.
	job *job
	// needs holds the tasks that were due with it, and whose output it reads.
	needs []*task
	// giveBack makes a scheduled run due again.
	giveBack func()

	// The runner's mutex guards these. Journal is of the latest attempt, whose turn comes when turn is closed.
	stage   stage
	journal *journal
	turn    chan struct{}
}

func (r *Runner) newTask(ctx context.Context, p *Pipeline) *task {
	own := *p
	own.options = r.options
	own.options.Params, own.options.FullRefresh = p.options.Params, p.options.FullRefresh
	t := &task{job: &job{pipeline: &own}, giveBack: func() {}}
	t.ctx, t.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	t.job.reads, t.job.writes = p.graph.Accesses()
	return t
}

func (t *task) isOf(domain, name string) bool { return t.journal.current().IsOf(domain, name) }

func (r *Runner) start(t *task) (RecordedRun, error) {
	if !r.enter() {
		return RecordedRun{}, &Error{Diagnostics: diag.At(diag.Span{}, ErrStopped)}
	}
	if err := r.enqueue(t, 1); err != nil {
		r.busy.Done()
		return RecordedRun{}, &Error{Diagnostics: t.job.pipeline.workspace.config.Secrets.Diagnostics(diag.At(diag.Span{}, err))}
	}
	first := recalled(t.journal.current())
	go r.drive(t)
	return first, nil
}

// enqueue records an attempt, which from then on keeps all other runs of its pipeline out.
func (r *Runner) enqueue(t *task, attempt int) error {
	p := t.job.pipeline
	j := p.newJournal(t.ctx, r.catalogOf(p.workspace), uuid.Must(uuid.NewV7()).String(), attempt)
	j.run.Sole = true
	rival, err := j.claim(j.ctx)
	if err != nil {
		return err
	} else if rival != nil {
		return fmt.Errorf("%w, as the run %s", ErrRunning, rival.ID)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	t.stage, t.journal, t.turn = waiting, j, make(chan struct{})
	if attempt == 1 {
		for _, other := range r.tasks {
			if other.stage == resting && other.isOf(j.run.Domain, j.run.Pipeline) {
				other.cancel(errReplaced)
			}
		}
		r.tasks = append(r.tasks, t)
	}
	if r.isStopping() {
		t.cancel(ErrStopped)
	}
	r.admit()
	return nil
}

func (r *Runner) move(t *task, to stage) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if t.stage = to; to == over {
		r.tasks = slices.DeleteFunc(r.tasks, func(other *task) bool { return other == t })
	}
	r.admit()
}

// drive makes a task's attempts, and tells its subscribers of the last.
func (r *Runner) drive(t *task) {
	defer r.busy.Done()
	defer t.cancel(nil)
	for attempt := 1; ; attempt++ {
		mayPass := r.attempt(t)
		r.tally(recalled(t.journal.current()))
		if !mayPass || attempt > t.job.pipeline.graph.File.Schedule.Retries || !r.retry(t, attempt+1) {
			break
		}
	}
	if t.journal.current().Status == string(Cancelled) && errors.Is(context.Cause(t.ctx), ErrStopped) {
		t.giveBack()
	}
	r.move(t, over)
	r.announce(t.job.pipeline, t.journal)
}

// retry waits out the delay, and reports whether another attempt follows.
func (r *Runner) retry(t *task, attempt int) bool {
	delay, failed := t.job.pipeline.graph.File.Schedule.RetryDelay, t.journal
	elapsed := r.clock.After(delay)
	failed.logf("info", "", "it will be tried again in %s", delay)
	_ = failed.save() // the run's own record has warned of a catalog that is out of reach
	r.move(t, resting)
	var err error
	select {
	case <-t.ctx.Done():
		err = context.Cause(t.ctx)
	case <-r.stopping:
		err = ErrStopped
	case <-elapsed:
		err = r.enqueue(t, attempt)
	}
	if err != nil {
		failed.logf("warning", "", "it is not tried again: %v", err)
		_ = failed.save()
	}
	return err == nil
}

// attempt waits for its turn, runs and is recorded. It reports whether it failed in a way that may pass.
func (r *Runner) attempt(t *task) (mayPass bool) {
	select {
	case <-t.turn:
	case <-t.ctx.Done():
		last := recalled(t.journal.current()).Report
		last.Status = Cancelled
		r.endUnstarted(t.journal, &last, context.Cause(t.ctx))
		return false
	}
	for _, other := range t.needs { // each is over, since this task stood behind it
		if run := other.journal.current(); run.Status != string(Succeeded) {
			r.endUnstarted(t.journal, nil, fmt.Errorf("it is skipped: it reads the output of %s, which did not succeed", run.File))
			return false
		}
	}
	return r.work(t)
}

func (r *Runner) endUnstarted(j *journal, report *Report, reason error) {
	if err := j.end(report, reason); err != nil {
		r.log.Warn("a run is not recorded", "run", j.current().ID, "error", j.hide(err.Error()))
	}
}

func (r *Runner) work(t *task) (mayPass bool) {
	j, run := *t.job, t.journal.current()
	r.log.Info("run started", "run", run.ID, "file", run.File, "actor", run.Actor, "attempt", run.Attempt)
	defer func() {
		if fault := recover(); fault != nil { // one pipeline must not end the server
			r.log.Error("a run met a fault in weft", "run", run.ID, "stack", string(debug.Stack()))
			r.endUnstarted(t.journal, nil, fmt.Errorf("a fault in weft: %v", fault))
		}
	}()
	s := j.pipeline.beginWithin(t.ctx, r.budget.Part(), &r.events)
	s.run.ID, s.run.Extensions.Context.RunID, s.journal, s.sparks = run.ID, run.ID, t.journal, &spark.Sessions{}
	j.session = s
	defer s.sparks.Close()
	defer j.rest()
	s.anticipate()
	report, err := j.run()
	s.pass(Event{Finished: report})
	failure, _ := errors.AsType[*Error](err)
	return report.Status == Failed && (!j.wrong || !slices.ContainsFunc(failure.Diagnostics, j.isOwnFault))
}

// isOwnFault reports whether an error in planning lies with the file, and not with a source that is missing or out of reach.
func (j *job) isOwnFault(d *diag.Diagnostic) bool {
	if _, network := errors.AsType[net.Error](d); network || errors.Is(d, fs.ErrNotExist) {
		return false
	}
	return !slices.ContainsFunc(j.reads, func(read pipeline.Access) bool { return read.Path.Span == d.Span })
}
