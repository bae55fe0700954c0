// Package schedule decides when pipelines are due, and has them started.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const allHours = 1<<24 - 1

// Timetable is a pipeline's run_interval or cron.
type Timetable struct {
	// Text is such as "every 15 minutes" or "cron 0 2 * * *".
	Text     string
	interval time.Duration
	// fields match readings of a wall clock, which are held as times in UTC.
	fields *cron.SpecSchedule
}

// Every returns the timetable of an interval, which was written as text.
func Every(interval time.Duration, text string) (*Timetable, error) {
	if interval < time.Second {
		return nil, errors.New("it must be at least 1 second")
	}
	return &Timetable{Text: "every " + strings.TrimSpace(text), interval: interval}, nil
}

// Cron reads five fields, or a name such as @daily.
func Cron(text string) (*Timetable, error) {
	text = strings.Join(strings.Fields(text), " ")
	switch {
	case strings.HasPrefix(text, "TZ=") || strings.HasPrefix(text, "CRON_TZ="):
		return nil, errors.New("it takes no zone: set time_zone under [config] in weft.toml")
	case strings.HasPrefix(text, "@every"):
		return nil, errors.New("for a fixed time between runs, use run_interval")
	}
	parsed, err := cron.ParseStandard(text)
	fields, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return nil, fmt.Errorf("cannot read %q: %w", text, err)
	}
	if fields.Location = time.UTC; fields.Next(time.Unix(0, 0)).IsZero() {
		return nil, fmt.Errorf("%q names no day that exists", text)
	}
	return &Timetable{Text: "cron " + text, fields: fields}, nil
}

// Next returns the first time after another.
//
// A time of day that a change of clocks skips comes at that change, and one that it repeats comes only the first time.
// What runs in every hour keeps its pace instead.
func (t *Timetable) Next(after time.Time, zone *time.Location) time.Time {
	if t.fields == nil {
		return after.Add(t.interval)
	}
	at, hourly := after.In(zone), t.fields.Hour&allHours == allHours
	passed := wallClock(at)
	if change, _ := at.ZoneBounds(); !hourly && !change.IsZero() {
		passed = latest(passed, wallClock(change.Add(-time.Nanosecond)))
	}
	for {
		reading := t.fields.Next(passed)
		if reading.IsZero() { // the parser looks five years ahead, and leap days can be eight apart
			reading = t.fields.Next(passed.AddDate(4, 0, 0))
		}
		next := latest(at, at.Add(reading.Sub(wallClock(at))))
		_, change := at.ZoneBounds()
		if !change.IsZero() && !change.After(at) { // as on the last day of a leap year
			change = at.Add(24 * time.Hour)
		}
		if change.IsZero() || next.Before(change) {
			return next
		}
		if at = change; hourly {
			passed = wallClock(at).Add(-time.Nanosecond)
		}
	}
}

// served returns the time from which to count after a run that was due at one time has started at another. An interval
// keeps its beat unless it has missed a whole one.
func (t *Timetable) served(due, now time.Time) time.Time {
	if now.Sub(due) < t.interval {
		return due
	}
	return now
}

func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
