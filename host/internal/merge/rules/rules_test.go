package rules

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// event is an incoming row. Times are in seconds.
type event struct {
	key, seq    int
	value, note string
	gone        bool
}

// store holds a table and its memory, as rows of Go values.
type store struct {
	spec          Spec
	table, memory [][]any
}

func newStore(sequence vec.Kind, granularity string, change func(*Spec)) *store {
	spec := Spec{Keys: []int{0}, Sequence: 1, Deleted: 4, Flagged: true, Zone: time.UTC}
	for _, kind := range []vec.Kind{vec.Int64, sequence, vec.String, vec.String, vec.Bool, vec.Bool, vec.Timestamp, vec.Timestamp} {
		spec.Schema = append(spec.Schema, vec.Field{Name: fmt.Sprint("c", len(spec.Schema)), Type: kind.Type()})
	}
	if granularity != "" {
		spec.History = &History{Active: 5, Start: 6, End: 7, Granularity: granularity, InPlace: []int{3}}
	}
	if change != nil {
		change(&spec)
	}
	return &store{spec: spec}
}

func (s *store) run(now int, events ...event) (changed bool, err error) {
	type given struct {
		values []any
		origin Origin
		gone   bool
	}
	var all []given
	for origin, rows := range [][][]any{Stored: s.table, Remembered: s.memory} {
		for _, row := range rows {
			all = append(all, given{values: row, origin: Origin(origin)})
		}
	}
	for _, e := range events {
		all = append(all, given{[]any{int64(e.key), int64(e.seq) * second, e.value, e.note, nil, nil, nil, nil}, Incoming, e.gone})
	}
	slices.SortStableFunc(all, func(a, b given) int { return cmp.Compare(a.values[0].(int64), b.values[0].(int64)) })
	rows := Rows{Batch: vec.Batch{Rows: len(all)}}
	for i, field := range s.spec.Schema {
		b := vec.NewBuilder(field.Type)
		for _, g := range all {
			b.AppendValue(g.values[i])
		}
		rows.Columns = append(rows.Columns, b.Finish())
	}
	for _, g := range all {
		rows.Origins, rows.Deletes = append(rows.Origins, g.origin), append(rows.Deletes, g.gone)
	}
	s.spec.Now = time.Unix(int64(now), 0)
	result, err := s.spec.Apply(rows)
	if err != nil {
		return false, err
	}
	replaced := func(origin Origin, r Replacement) (kept [][]any) {
		changed = changed || len(r.Remove) > 0 || r.Add.Rows > 0
		for i, g := range all {
			if g.origin == origin && !slices.Contains(r.Remove, int32(i)) {
				kept = append(kept, g.values)
			}
		}
		for row := range r.Add.Rows {
			var values []any
			for _, c := range r.Add.Columns {
				values = append(values, c.Value(row))
			}
			kept = append(kept, values)
		}
		return kept
	}
	s.table, s.memory = replaced(Stored, result.Table), replaced(Remembered, result.Memory)
	return changed, nil
}

func show(e event, bounds ...int64) string {
	text := fmt.Sprintf("%d:%s%s@%d", e.key, e.value, e.note, e.seq)
	if e.gone {
		text += "†"
	}
	if len(bounds) > 0 {
		text += strings.Replace(fmt.Sprintf("[%d,%d)", bounds[0]/second, bounds[1]/second+1), fmt.Sprint(EndOfTime/second+1), "", 1)
	}
	return text
}

func (s *store) String() string {
	rows := slices.Clone(s.table)
	slices.SortStableFunc(rows, func(a, b []any) int { return cmp.Compare(a[0].(int64), b[0].(int64)) })
	var texts []string
	for _, r := range rows {
		e := event{int(r[0].(int64)), int(r[1].(int64) / second), r[2].(string), r[3].(string), r[4] == true}
		if s.spec.History == nil {
			texts = append(texts, show(e))
		} else if texts = append(texts, show(e, r[6].(int64), r[7].(int64))); r[5] != (r[7] == EndOfTime) {
			texts = append(texts, "wrongly active")
		}
	}
	return strings.Join(texts, " ")
}

// model gives the history of all events at once.
func model(events []event, period int) string {
	events = slices.SortedFunc(slices.Values(events), func(a, b event) int { return cmp.Or(a.key-b.key, a.seq-b.seq) })
	var last []event
	var starts []int
	for i, e := range events {
		if next := i + 1; next < len(events) && events[next].key == e.key && events[next].seq/period == e.seq/period {
			continue
		}
		if n := len(last) - 1; n >= 0 && last[n].key == e.key && last[n].value == e.value && last[n].gone == e.gone {
			last[n] = e
		} else {
			last, starts = append(last, e), append(starts, e.seq/period*period)
		}
	}
	var texts []string
	for i, e := range last {
		end := EndOfTime
		if i+1 < len(last) && last[i+1].key == e.key {
			end = int64(starts[i+1]-1) * second
		}
		texts = append(texts, show(e, int64(starts[i])*second, end))
	}
	return strings.Join(texts, " ")
}

func randomEvents(r *rand.Rand) (events []event) {
	for _, seq := range r.Perm(600)[:1+r.IntN(25)] {
		events = append(events, event{r.IntN(3), seq, string(rune('A' + r.IntN(2))), string(rune('x' + r.IntN(2))), r.IntN(6) == 0})
	}
	return events
}

func TestHistoryEqualsTheModelInAnyOrder(t *testing.T) {
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 1))
		granularity, period := "second", 1
		if seed%2 == 0 {
			granularity, period = "minute", 60
		}
		events, s := randomEvents(r), newStore(vec.Timestamp, granularity, nil)
		for done := 0; done < len(events); {
			from := r.IntN(done + 1) // some are sent again
			done += 1 + r.IntN(min(4, len(events)-done))
			if _, err := s.run(1000+done, events[from:done]...); err != nil {
				t.Fatal(err)
			}
			if got, want := s.String(), model(events[:done], period); got != want {
				t.Fatalf("seed %d:\n got %s\nwant %s", seed, got, want)
			}
		}
		if changed, _ := s.run(2000, events...); changed {
			t.Fatalf("seed %d: the same input changed something", seed)
		}
	}
}

func TestTheSameInputAgainChangesNothing(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 2))
		flagged := r.IntN(2) == 0
		s := newStore([]vec.Kind{vec.Timestamp, vec.Int64}[r.IntN(2)], []string{"", "second", "minute"}[r.IntN(3)], func(s *Spec) {
			s.DeleteMissing, s.Flagged = r.IntN(3) > 0, flagged
			if s.History == nil && r.IntN(2) == 0 {
				s.HardDelete, s.Deleted = true, None
			}
		})
		for now := 100; now < 800; now += 1 + r.IntN(150) {
			events := randomEvents(r)
			events = events[:min(len(events), r.IntN(4))]
			for i := range events {
				events[i].gone = events[i].gone && flagged
			}
			_, err := s.run(now, events...)
			before := s.String()
			if changed, _ := s.run(now+1, events...); changed || err != nil {
				t.Fatalf("seed %d, %v at %d: %v\nfirst %s\n then %s", seed, events, now, err, before, s)
			}
		}
	}
}

func TestCases(t *testing.T) {
	snapshots := func(s *Spec) { s.DeleteMissing, s.Flagged = true, false }
	hard := func(s *Spec) { s.HardDelete, s.Deleted = true, None }
	a, b := func(seq int) event { return event{key: 1, seq: seq, value: "A"} }, func(seq int) event { return event{key: 1, seq: seq, value: "B"} }
	gone := event{key: 1, seq: 20, value: "A", gone: true}
	for name, c := range map[string]struct {
		store *store
		runs  [][]event // at 100, 200 and so on
		want  string
	}{
		"a late row splits a version":   {newStore(vec.Timestamp, "second", nil), [][]event{{a(10)}, {a(30)}, {b(20)}}, "1:A@10[10,20) 1:B@20[20,30) 1:A@30[30,)"},
		"a number is not a time":        {newStore(vec.Int64, "second", nil), [][]event{{a(1), b(2)}, {a(1)}, {a(3)}}, "1:B@2[100,300) 1:A@3[300,)"},
		"missing once, then back":       {newStore(vec.Timestamp, "second", snapshots), [][]event{{a(10)}, {}, {}, {b(20)}, {b(20)}}, "1:A@10[10,200) 1:A@10†[200,400) 1:B@20[400,)"},
		"back within the period":        {newStore(vec.Int64, "hour", snapshots), [][]event{{a(1)}, {}, {a(1)}}, "1:A@1[0,)"},
		"missing before its own time":   {newStore(vec.Timestamp, "second", snapshots), [][]event{{a(10), b(900)}, {}}, "1:A@10[10,900) 1:B@900†[900,)"},
		"an older row never replaces":   {newStore(vec.Int64, "", nil), [][]event{{a(5)}, {b(4)}}, "1:A@5"},
		"an equal row does":             {newStore(vec.Int64, "", nil), [][]event{{a(5)}, {b(5), b(5)}}, "1:B@5"},
		"an older snapshot undeletes":   {newStore(vec.Int64, "", snapshots), [][]event{{a(5)}, {}, {b(4)}}, "1:A@5"},
		"a removed key stays removed":   {newStore(vec.Int64, "", hard), [][]event{{gone}, {a(10)}}, ""},
		"a newer row brings a key back": {newStore(vec.Int64, "", hard), [][]event{{a(10)}, {gone}, {b(30)}}, "1:B@30"},
		"a tie":                         {newStore(vec.Int64, "", nil), [][]event{{a(0), b(0), a(9)}}, "the key c0=1 has rows that differ but have the same sequence_by, c1=0"},
	} {
		got := ""
		for i, events := range c.runs {
			_, err := c.store.run(100*(i+1), events...)
			if got = c.store.String(); err != nil {
				got = err.Error()
			}
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestPeriodsStartInTheZone(t *testing.T) {
	for _, c := range [][4]string{
		{"Asia/Kolkata", "hour", "2026-03-01T10:10:00Z", "2026-03-01T09:30:00Z"},
		{"Asia/Tokyo", "year", "2025-12-31T16:00:00Z", "2025-12-31T15:00:00Z"},
		{"America/Sao_Paulo", "day", "2018-11-04T12:00:00Z", "2018-11-04T03:00:00Z"}, // a day without a midnight
		{"UTC", "second", "1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59Z"},
	} {
		zone, _ := expr.LoadZone(c[0])
		moment, _ := time.Parse(time.RFC3339, c[2])
		if got := time.UnixMicro(periodOf(moment.In(zone), c[1])).UTC().Format(time.RFC3339); got != c[3] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}
