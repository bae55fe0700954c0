package rules

import (
	"time"

	"github.com/weft/weft/host/vec"
)

const second = int64(time.Second / time.Microsecond)

// periods places the rows of a batch in time. All times are microseconds from the epoch.
type periods struct {
	// now is the start of the run's period.
	now              int64
	starts, ends     []int64
	hasStart, hasEnd vec.Bitmap
	// sequences, if the sequence is a time, holds the start of the period of each.
	sequences   []int64
	hasSequence vec.Bitmap
}

func newPeriods(s *Spec, batch vec.Batch) periods {
	starts, ends := batch.Columns[s.History.Start], batch.Columns[s.History.End]
	p := periods{
		now:    periodOf(s.Now.In(s.Zone), s.History.Granularity),
		starts: vec.Values[int64](starts), hasStart: starts.Valid(), ends: vec.Values[int64](ends), hasEnd: ends.Valid(),
	}
	if !s.timed() {
		return p
	}
	sequence := batch.Columns[s.Sequence]
	p.sequences, p.hasSequence = make([]int64, batch.Rows), sequence.Valid()
	switch sequence.Type.Kind {
	case vec.Date:
		for row, days := range vec.Values[int32](sequence) {
			p.sequences[row] = periodOf(onWallClock(time.Unix(int64(days)*86400, 0).UTC(), s.Zone), s.History.Granularity)
		}
	case vec.TimestampNTZ:
		for row, micros := range vec.Values[int64](sequence) {
			p.sequences[row] = periodOf(onWallClock(time.UnixMicro(micros).UTC(), s.Zone), s.History.Granularity)
		}
	default:
		for row, micros := range vec.Values[int64](sequence) {
			p.sequences[row] = periodOf(time.UnixMicro(micros).In(s.Zone), s.History.Granularity)
		}
	}
	return p
}

// ofSequence returns the start of the period in which a row's sequence lies, if that is a time.
func (p *periods) ofSequence(row int32) (int64, bool) {
	if p.sequences == nil || !p.hasSequence.Has(int(row)) {
		return 0, false
	}
	return p.sequences[row], true
}

func (p *periods) endOf(row int32) int64 {
	if !p.hasEnd.Has(int(row)) {
		return EndOfTime
	}
	return p.ends[row]
}

func periodOf(t time.Time, granularity string) int64 {
	year, month, day := t.Date()
	switch granularity {
	case "year":
		month, day = time.January, 1
	case "month":
		day = 1
	case "day":
	case "hour":
		return (t.Unix() - int64(60*t.Minute()+t.Second())) * second
	case "minute":
		return (t.Unix() - int64(t.Second())) * second
	default:
		return t.Unix() * second
	}
	return onWallClock(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location()).UnixMicro()
}

// onWallClock returns when a zone's clocks show what wall shows in UTC. As in Spark, of two such moments it is the
// earlier, and a time that the clocks skip moves forward by the length of the gap.
func onWallClock(wall time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	at := func(near time.Time) (time.Time, bool) {
		_, offset := near.In(zone).Zone()
		moment := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, actual := moment.Zone()
		return moment, actual == offset
	}
	before, ok := at(wall.Add(-day))
	if after, later := at(wall.Add(day)); !ok && later {
		return after
	}
	return before
}
