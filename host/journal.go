package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/host/internal/catalog"
)

const (
	// The limits of a log, which docs/schedules.md states. What weft says of the run itself is always kept.
	maxLogEntries    = 1000
	maxLogEntryBytes = 4 << 10
	// saveInterval is how far the catalog may lag behind a run.
	saveInterval = time.Second
)

// journal is the record and the log of one run, on their way to the catalog. It is safe for concurrent use.
type journal struct {
	ctx     context.Context
	catalog *catalog.Catalog
	hide    func(string) string
	// stop ends the saving in the background, and waits for it.
	stop func()

	mutex   sync.Mutex
	run     catalog.Run
	unsaved []catalog.LogEntry
	changed bool
	// ending is the run as it last stood, while its end is being saved.
	ending *catalog.Run
	// entries counts those that were logged, and heard those that nodes and extensions offered.
	entries, heard int64
}

// newJournal touches nothing.
func (p *Pipeline) newJournal(ctx context.Context, c *catalog.Catalog, id string, attempt int) *journal {
	info, now := p.Info(), time.Now().UTC()
	j := &journal{ctx: context.WithoutCancel(ctx), catalog: c, hide: p.workspace.config.Secrets.Text, stop: func() {}, run: catalog.Run{
		ID: id, Domain: info.Domain, Pipeline: info.Name, File: p.pathInWorkspace(), Tags: info.Tags, Actor: Actor(ctx), Attempt: attempt,
		Status: catalog.Planning, Engine: string(p.engine()), RunTime: now, Started: now,
	}}
	if attempt > 1 {
		j.logf("info", "", "attempt %d, started by %s", attempt, j.run.Actor)
	} else {
		j.logf("info", "", "started by %s", j.run.Actor)
	}
	return j
}

func (j *journal) current() catalog.Run {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	run := j.run
	if run.Unfinished() {
		run.Elapsed = time.Since(run.Started)
	}
	return run
}

// shown is current, but unfinished until the catalog has the end, so that whoever then asks there sees no step back.
func (j *journal) shown() catalog.Run {
	run := j.current()
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.ending != nil {
		return *j.ending
	}
	return run
}

func (j *journal) setEnding(run *catalog.Run) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.ending = run
}

func (j *journal) logf(level, node, format string, args ...any) {
	entry := catalog.LogEntry{Time: time.Now().UTC(), Level: level, Node: j.hide(node), Text: j.hide(fmt.Sprintf(format, args...))}
	if len(entry.Text) > maxLogEntryBytes {
		entry.Text = strings.ToValidUTF8(entry.Text[:maxLogEntryBytes], "") + "…"
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.entries++
	entry.Number = j.entries
	j.unsaved, j.changed = append(j.unsaved, entry), true
}

// hasRoom counts an entry from a node or an extension.
func (j *journal) hasRoom() bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.heard++
	return j.heard <= maxLogEntries
}

// note takes in an event. The journal may be nil, as it is for a preview.
func (j *journal) note(event Event) {
	switch {
	case j == nil:
	case event.Progress != nil:
		j.update(event.Progress, nil)
	case event.Warning != nil && j.hasRoom():
		j.logf("warning", event.Warning.Node, "%s", event.Warning.Message)
	case event.Log != nil && j.hasRoom():
		levels := []string{"debug", "info", "warning", "error"}
		j.logf(levels[min(int(event.Log.Level), len(levels)-1)], event.Log.Node, "%s: %s", event.Log.Extension, event.Log.Text)
	}
}

func (j *journal) update(report *Report, failure error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.run, j.changed = remembered(j.run, report), true
	if failure != nil {
		j.run.Error = j.hide(failure.Error())
	}
}

// claim records the run, unless another of its pipeline stands in the way, and then keeps it up to date.
func (j *journal) claim(ctx context.Context) (rival *catalog.Run, err error) {
	if rival, err = j.catalog.BeginRun(ctx, j.current()); rival == nil && err == nil {
		j.keep(false)
	}
	return rival, err
}

// keep saves the run in the background until it ends.
func (j *journal) keep(atOnce bool) {
	stop := make(chan struct{})
	var saving sync.WaitGroup
	saving.Go(func() {
		if atOnce {
			_ = j.save() // the last save reports a catalog that is still out of reach
		}
		for ticks, saved := time.Tick(saveInterval), time.Now(); ; {
			select {
			case <-stop:
				return
			case <-ticks:
				if j.hasChanged() || time.Since(saved) >= catalog.Heartbeat {
					_, saved = j.save(), time.Now()
				}
			}
		}
	})
	j.stop = sync.OnceFunc(func() { close(stop); saving.Wait() })
}

func (j *journal) hasChanged() bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.changed
}

// save must not be called beside another save.
func (j *journal) save() error {
	j.mutex.Lock()
	entries := slices.Clone(j.unsaved)
	j.changed = false
	j.mutex.Unlock()
	if err := j.catalog.PutRun(j.ctx, j.current(), entries...); err != nil {
		return err
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.unsaved = slices.Delete(j.unsaved, 0, len(entries))
	return nil
}

// end records how the run ended. Without a report, it failed where it last stood.
func (j *journal) end(report *Report, failure error) error {
	j.stop()
	j.setEnding(new(j.current()))
	defer j.setEnding(nil)
	if report == nil {
		last := recalled(j.current()).Report
		report, last.Status = &last, Failed
	}
	j.update(report, failure)
	for _, table := range report.Tables {
		for _, change := range table.SchemaChanges {
			j.logf("info", table.Node, "the schema of %s changed: %s", table.Table, change)
		}
		if table.Changed {
			j.logf("info", table.Node, "%s is at version %d: %s", table.Table, table.Version, table.counts())
		}
	}
	j.mutex.Lock()
	dropped := j.heard - maxLogEntries
	j.mutex.Unlock()
	if dropped > 0 {
		j.logf("warning", "", "the log keeps %d entries from nodes and extensions, and left out %d more", maxLogEntries, dropped)
	}
	if took := report.Elapsed.Round(time.Millisecond); failure == nil {
		j.logf("info", "", "%s after %s", report.Status, took)
	} else {
		j.logf("error", "", "%s after %s: %v", report.Status, took, failure)
	}
	return j.save()
}

func (t TableReport) counts() string {
	return fmt.Sprintf("%d inserted, %d updated, %d deleted, %d unchanged", t.Inserted, t.Updated, t.Deleted, t.Unchanged)
}
