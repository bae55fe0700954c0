package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Poll is how often files are looked at.
const Poll = 2 * time.Second

// Entry is a pipeline file that has a schedule, or had one until it broke.
type Entry struct {
	// File is its path from the workspace, and Pipeline is "domain/name".
	File, Pipeline string
	// Timetable is nil if the file is broken.
	Timetable *Timetable
	Zone      *time.Location
}

// Names of documents are quoted, since a store takes no NUL and no bytes that are not UTF-8.
func (e Entry) stateName() string  { return strconv.Quote(e.Pipeline + " " + e.File) }
func (e Entry) brokenName() string { return "broken " + strconv.Quote(e.File) }

// Turn is a time of an entry, which this server has taken.
type Turn struct {
	Entry
	// GiveBack makes the entry due again, for a run that could not be had.
	GiveBack func()
}

// Work is what a scheduler has done.
type Work interface {
	// Idle returns the entries whose pipelines are not running anywhere.
	Idle(ctx context.Context, entries []Entry) ([]Entry, error)
	// Start starts pipelines that are due together, and does not wait for them.
	Start(ctx context.Context, turns []Turn)
	// Broken tells subscribers that an entry no longer loads.
	Broken(ctx context.Context, entry Entry)
}

// Scheduler remembers what it saw at the last Tick.
type Scheduler struct {
	Work Work
	Log  *slog.Logger

	// settled holds the entries, by file, whose stored state has been brought in line with their timetable.
	settled map[string]Entry
	// faults holds what was last logged of each file.
	faults map[string]string

	mutex sync.Mutex
	next  map[string]time.Time
}

// Next returns when a file is next due, or the zero time. It may be called at any time.
func (s *Scheduler) Next(file string) time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.next[file]
}

// tick is one look at the entries.
type tick struct {
	*Scheduler
	ctx    context.Context
	store  Store
	now    time.Time
	states map[string]string
}

// Tick starts the entries that are due, and returns how long to wait for the next tick. Calls must not overlap.
func (s *Scheduler) Tick(ctx context.Context, store Store, entries []Entry, now time.Time) (time.Duration, error) {
	states, err := store.ScheduleStates(ctx)
	if err != nil {
		return Poll, err
	}
	if s.settled == nil {
		s.settled, s.faults = map[string]Entry{}, map[string]string{}
	}
	t := &tick{s, ctx, store, now, states}
	t.forget(entries)
	var due []Entry
	next := map[string]time.Time{}
	for _, entry := range entries {
		at, err := t.examine(entry)
		if t.note(entry.File, err); err != nil || at.IsZero() {
			continue
		}
		if next[entry.File] = at; !at.After(now) {
			due = append(due, entry)
		}
	}
	err = t.start(due, next)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.next = next
	wait := Poll
	for _, at := range next {
		if at.After(now) {
			wait = min(wait, at.Sub(now))
		}
	}
	return wait, err
}

// note logs a fault once, and not at every tick.
func (t *tick) note(file string, err error) {
	switch {
	case err == nil || t.ctx.Err() != nil:
		delete(t.faults, file)
	case t.faults[file] != err.Error():
		t.faults[file] = err.Error()
		t.Log.Error("a schedule cannot be followed", "file", file, "error", err.Error())
	}
}

// swap reports false if another server came first.
func (t *tick) swap(name, document string) (bool, error) {
	if t.states[name] == document {
		return false, nil
	}
	done, err := t.store.SwapScheduleStates(t.ctx, Swap{name, t.states[name], document})
	if done {
		t.states[name] = document
	}
	return done, err
}

// forget drops the state of schedules that this server has seen go, so that one which returns owes no catch-up.
func (t *tick) forget(entries []Entry) {
	present := make(map[string]Entry, len(entries))
	for _, entry := range entries {
		present[entry.File] = entry
	}
	for file, old := range t.settled {
		entry, stays := present[file]
		if stays && (entry.Timetable == nil || entry.Pipeline == old.Pipeline) {
			continue
		}
		_, err := t.swap(old.stateName(), "")
		if err == nil {
			_, err = t.swap(old.brokenName(), "")
		}
		if t.note(file, err); err == nil {
			delete(t.settled, file)
		}
	}
}

// examine returns when an entry is due, or the zero time if that cannot be said.
func (t *tick) examine(entry Entry) (time.Time, error) {
	if entry.Timetable == nil {
		return time.Time{}, t.announceBroken(entry)
	}
	if _, err := t.swap(entry.brokenName(), ""); err != nil {
		return time.Time{}, err
	}
	name, timetable := entry.stateName(), entry.Timetable
	// Two servers with different versions of a file must not each keep resetting the other's state.
	old := t.settled[entry.File].Timetable
	changed := old == nil || old.Text != timetable.Text
	if t.states[name] != "" {
		stored, err := readState(t.states[name])
		if err != nil {
			return time.Time{}, err
		}
		if timetable.fields == nil || stored.Timetable == timetable.Text || !changed {
			t.settled[entry.File] = entry
			return timetable.Next(stored.Since, entry.Zone), nil
		}
	}
	if timetable.fields == nil {
		t.settled[entry.File] = entry
		return t.now, nil
	}
	if done, err := t.swap(name, document(timetable.Text, t.now)); !done {
		return time.Time{}, err
	}
	t.settled[entry.File] = entry
	return timetable.Next(t.now, entry.Zone), nil
}

func (t *tick) announceBroken(entry Entry) error {
	if _, known := t.settled[entry.File]; !known {
		t.settled[entry.File] = entry
	}
	if t.states[entry.brokenName()] != "" {
		return nil
	}
	first, err := t.swap(entry.brokenName(), document("", t.now))
	if first {
		t.Work.Broken(t.ctx, entry)
	}
	return err
}

// start takes all of the turns or none, so that pipelines which are due together run in one server, in order. An entry
// that is still running stays due.
func (t *tick) start(due []Entry, next map[string]time.Time) error {
	if len(due) == 0 {
		return nil
	}
	idle, err := t.Work.Idle(t.ctx, slices.Clone(due))
	if err != nil || len(idle) == 0 {
		return err
	}
	swaps, turns := make([]Swap, len(idle)), make([]Turn, len(idle))
	for i, entry := range idle {
		since := entry.Timetable.served(next[entry.File], t.now)
		swaps[i] = Swap{entry.stateName(), t.states[entry.stateName()], document(entry.Timetable.Text, since)}
		turns[i] = Turn{entry, func() { t.giveBack(entry, swaps[i]) }}
		next[entry.File] = entry.Timetable.Next(since, entry.Zone)
	}
	// A swap that is cut short may have been made, and then its turns would be lost.
	done, err := t.store.SwapScheduleStates(context.WithoutCancel(t.ctx), swaps...)
	if done {
		t.Work.Start(t.ctx, turns)
	} else if err != nil {
		return fmt.Errorf("starting what is due: %w", err)
	}
	return nil
}

func (t *tick) giveBack(entry Entry, taken Swap) {
	if _, err := t.store.SwapScheduleStates(context.WithoutCancel(t.ctx), Swap{taken.Name, taken.New, taken.Old}); err != nil {
		t.Log.Error("a scheduled run is lost", "file", entry.File)
	}
}
