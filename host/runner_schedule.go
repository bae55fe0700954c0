package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/schedule"
)

const (
	scheduleActor = "schedule"
	pruneInterval = time.Hour
)

// Schedule describes when a Runner starts the pipeline: "every 15 minutes", "cron 0 2 * * *", or "" for never.
func (p *Pipeline) Schedule() string {
	if timetable := p.graph.File.Schedule.Timetable; timetable != nil {
		return p.workspace.config.Secrets.Text(timetable.Text)
	}
	return ""
}

// NextRun returns when the schedule will next start a file, which is named by its path from the workspace. It is the
// zero time if it will not.
func (r *Runner) NextRun(file string) time.Time { return r.scheduler.Next(file) }

// Schedule starts pipelines as they fall due, tells of killed runs and prunes old ones, until the context ends or Stop is
// called. The runs go on until Stop. Call it once.
func (r *Runner) Schedule(ctx context.Context) {
	if !r.enter() {
		return
	}
	defer r.busy.Done()
	ctx = WithActor(ctx, scheduleActor)
	files := &watcher{Runner: r, current: r.workspace}
	r.scheduler.Work = files
	for pruned, recalling := (time.Time{}), true; ; {
		entries, now := files.scan(), r.clock.Now()
		files.mournKilled(ctx)
		wait, err := r.scheduler.Tick(ctx, r.catalogOf(files.current), entries, now)
		if ctx.Err() == nil {
			files.complain("schedules cannot be followed", err)
		}
		if recalling && err == nil {
			recalling = files.recallSuccesses(ctx) != nil // the next tick complains of a catalog that is out of reach
		}
		if now.Sub(pruned) >= pruneInterval {
			pruned = now
			r.prune(ctx, files.current, now)
		}
		select {
		case <-ctx.Done():
			return
		case <-r.stopping:
			return
		case <-r.clock.After(wait):
		}
	}
}

func (r *Runner) prune(ctx context.Context, w *Workspace, now time.Time) {
	if w.config.RunRetention == 0 {
		return
	}
	pruned, err := r.catalogOf(w).PruneRuns(ctx, now.Add(-w.config.RunRetention))
	if err != nil && ctx.Err() == nil {
		r.log.Warn("old runs cannot be pruned", "error", w.config.Secrets.Text(err.Error()))
	} else if pruned > 0 {
		r.log.Info("old runs pruned", "runs", pruned)
	}
}

// Idle implements schedule.Work.
func (w *watcher) Idle(ctx context.Context, entries []schedule.Entry) ([]schedule.Entry, error) {
	runs, err := w.catalogOf(w.current).UnfinishedRuns(ctx)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, t := range w.tasks { // those between attempts too
		runs = append(runs, t.journal.current())
	}
	return slices.DeleteFunc(entries, func(entry schedule.Entry) bool {
		info := w.files[entry.File].pipeline.Info()
		return slices.ContainsFunc(runs, func(run catalog.Run) bool { return run.IsOf(info.Domain, info.Name) })
	}), err
}

// Start implements schedule.Work. Of pipelines that read each other in a circle, the first in the workspace goes first.
func (w *watcher) Start(ctx context.Context, turns []schedule.Turn) {
	var due, started []*task
	for _, turn := range turns {
		// The file is read again for its secrets, which may have changed.
		if p := w.reload(turn.File); p != nil {
			t := w.newTask(ctx, p)
			t.giveBack, due = turn.GiveBack, append(due, t)
		} else {
			turn.GiveBack()
		}
	}
	for len(due) > 0 {
		at := max(slices.IndexFunc(due, func(t *task) bool {
			return !slices.ContainsFunc(due, func(other *task) bool { return other != t && t.job.readsFrom(other.job) })
		}), 0)
		t := due[at]
		due = slices.Delete(due, at, at+1)
		t.needs = slices.DeleteFunc(slices.Clone(started), func(other *task) bool { return !t.job.readsFrom(other.job) })
		_, err := w.start(t)
		if err == nil {
			started = append(started, t)
		} else if t.giveBack(); !errors.Is(err, ErrRunning) && !errors.Is(err, ErrStopped) {
			w.complain("a scheduled run cannot start", err)
		}
	}
}

// Broken implements schedule.Work. It records a failed run, so that the gap in the history has a reason.
func (w *watcher) Broken(ctx context.Context, entry schedule.Entry) {
	file := w.files[entry.File]
	p := file.pipeline
	j := p.newJournal(ctx, w.catalogOf(w.current), uuid.Must(uuid.NewV7()).String(), 1)
	j.logf("warning", "", "the file no longer loads, and its schedule rests until it does")
	w.endUnstarted(j, nil, file.fault)
	w.tally(recalled(j.current()))
	w.busy.Go(func() { w.announce(p, j) })
}
