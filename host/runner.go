package host

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/schedule"
	"github.com/weft/weft/host/vec"
)

// Why a Runner refuses to start a run.
var (
	ErrRunning = errors.New("the pipeline is already running")
	ErrStopped = errors.New("the server is stopping")
)

// Clock tells the time, and waits.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now().Round(0) } // by the wall, also across sleep
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// RunnerOptions say how a Runner works. The zero value suits most programs.
type RunnerOptions struct {
	// Options are those of every run. All runs together stay within their Memory.
	Options Options
	// Concurrency is how many pipelines may run at once. By default it follows from Workers and Memory, as in RunAll.
	Concurrency int
	// Logger is told of starts, ends and broken files. By default nothing is.
	Logger *slog.Logger
	// Clock times schedules, retries and the grace period. By default it is the system's.
	Clock Clock
}

// Runner runs a workspace's pipelines in the background, on request and by their schedules. It is safe for concurrent use.
type Runner struct {
	workspace *Workspace
	options   Options
	width     int
	log       *slog.Logger
	clock     Clock
	budget    *vec.Budget
	events    sync.Mutex
	scheduler schedule.Scheduler
	// stopping is closed by Stop, which then waits for busy.
	stopping chan struct{}
	busy     sync.WaitGroup

	mutex sync.Mutex
	// tasks stand in the order of their coming, until their last attempts are over.
	tasks []*task
	// catalogs are by URL, since weft.toml may change. Waiting runs share their connections.
	catalogs map[string]*catalog.Catalog
	figures  RunnerFigures
}

// NewRunner returns a runner, which does nothing until it is asked. Stop it when it is no longer needed.
func (w *Workspace) NewRunner(options RunnerOptions) *Runner {
	r := &Runner{
		workspace: w, options: options.Options.complete(), width: options.Concurrency, stopping: make(chan struct{}),
		log: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), clock: options.Clock, catalogs: map[string]*catalog.Catalog{},
	}
	if r.budget, r.scheduler.Log = budgetOf(r.options.Memory), r.log; r.width <= 0 {
		r.width = widthWithin(min(maxSideBySide, r.options.Workers), r.options.Memory)
	}
	if r.clock == nil {
		r.clock = systemClock{}
	}
	return r
}

func (r *Runner) catalogOf(w *Workspace) *catalog.Catalog {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.catalogs[w.config.Catalog] == nil {
		r.catalogs[w.config.Catalog] = catalog.Open(w.config.Root, w.config.Catalog)
	}
	return r.catalogs[w.config.Catalog]
}

// Start records a run of a pipeline of the runner's workspace, and returns it at once. The context gives only the actor,
// and of the pipeline's options only Params and FullRefresh count. The error is ErrRunning if the pipeline has a run
// anywhere that shares its catalog. A retry that is pending is dropped.
func (r *Runner) Start(ctx context.Context, p *Pipeline) (RecordedRun, error) {
	if err := p.faults(); err != nil {
		return RecordedRun{}, err
	}
	return r.start(r.newTask(ctx, p))
}

// faults returns what is wrong with the file on its own, whatever its sources hold.
func (p *Pipeline) faults() error {
	return invalid(p.workspace.config.Secrets.Diagnostics(p.graph.Faults()).Err())
}

// Progress returns one of the runner's own runs as it stands, if it is waiting or at work.
func (r *Runner) Progress(id string) (RecordedRun, bool) {
	if _, run := r.find(id); run.Unfinished() {
		return recalled(run), true
	}
	return RecordedRun{}, false
}

// Cancel stops one of the runner's own runs, and reports whether it was waiting or at work. It is not tried again.
func (r *Runner) Cancel(ctx context.Context, id string) bool {
	t, run := r.find(id)
	if run.Unfinished() {
		t.cancel(errors.New("cancelled by " + Actor(ctx)))
	}
	return run.Unfinished()
}

func (r *Runner) find(id string) (*task, catalog.Run) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, t := range r.tasks {
		if run := t.journal.shown(); run.ID == id {
			return t, run
		}
	}
	return nil, catalog.Run{}
}

// Stop starts no more runs, gives those at work a grace period, cancels the rest, and returns when all are recorded.
// The end of the context cuts the grace period short.
func (r *Runner) Stop(ctx context.Context, grace time.Duration) {
	r.mutex.Lock()
	if !r.isStopping() {
		close(r.stopping)
	}
	r.mutex.Unlock()
	r.cancelAll(func(t *task) bool { return t.stage != atWork })
	over := make(chan struct{})
	go func() { r.busy.Wait(); close(over) }()
	select {
	case <-over:
	case <-ctx.Done():
	case <-r.clock.After(grace):
	}
	r.cancelAll(func(*task) bool { return true })
	<-over
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, c := range r.catalogs {
		c.Close()
	}
}

func (r *Runner) isStopping() bool {
	select {
	case <-r.stopping:
		return true
	default:
		return false
	}
}

// enter counts work that Stop waits for, unless it is too late.
func (r *Runner) enter() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.isStopping() {
		return false
	}
	r.busy.Add(1)
	return true
}

func (r *Runner) cancelAll(chosen func(*task) bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, t := range r.tasks {
		if chosen(t) {
			t.cancel(ErrStopped)
		}
	}
}

// admit gives their turns to the waiting tasks that have room, and stand behind none that they read from or take turns
// with. The caller holds the mutex.
func (r *Runner) admit() {
	room := r.width - r.count(atWork)
	for i, t := range r.tasks {
		if t.stage != waiting || room <= 0 || r.isStopping() {
			continue
		}
		follows := func(other *task) bool {
			return t.job.readsFrom(other.job) || (other.stage != resting && t.job.takesTurnsWith(other.job))
		}
		meets := func(other *task) bool { return other.stage == atWork && t.job.takesTurnsWith(other.job) }
		if !slices.ContainsFunc(r.tasks[:i], follows) && !slices.ContainsFunc(r.tasks[i+1:], meets) {
			t.stage, room = atWork, room-1
			close(t.turn)
		}
	}
}

func (r *Runner) count(wanted stage) (tasks int) {
	for _, t := range r.tasks {
		if t.stage == wanted {
			tasks++
		}
	}
	return tasks
}
