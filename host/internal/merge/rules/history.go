package rules

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// A key's history is a function of its sightings: of those in one period the last stands, and each run of equal ones is
// a version. The table shows the last sighting of each run, and the others are remembered. That is why the order in
// which rows arrive does not matter.

// sighting is what a key looked like from the start of a period. Without a row, it had no version then.
type sighting struct {
	at      int64
	row     int32
	deleted bool
	rank    rank
}

// rank orders the sightings of one period that the sequence does not.
type rank uint8

const (
	inferred rank = iota // from a version's bounds
	known
	arriving
)

// mergeHistory is SCD 2.
func (m *merger) mergeHistory() error {
	if err := m.recall(); err != nil {
		return err
	}
	m.standing()
	if err := m.sight(); err != nil {
		return err
	}
	m.standing()
	m.versions, m.hidden = m.versions[:0], m.hidden[:0]
	for from := 0; from < len(m.sightings); {
		to := from + 1
		for to < len(m.sightings) && m.alike(m.sightings[from], m.sightings[to]) && !m.isBorder(m.sightings[to].at) {
			to++
		}
		m.addVersion(from, to)
		from = to
	}
	m.settle()
	return nil
}

// recall finds the sightings behind the stored and the remembered rows.
func (m *merger) recall() error {
	m.sightings, m.borders = m.sightings[:0], m.borders[:0]
	byStart := func(a, b int32) int { return cmp.Compare(m.periods.starts[a], m.periods.starts[b]) }
	slices.SortFunc(m.stored, byStart)
	slices.SortFunc(m.remembered, byStart)
	for i, row := range m.stored {
		if !m.periods.hasStart.Has(int(row)) {
			return fmt.Errorf("a stored version of the key %s has no %s", m.keyText(row), m.Schema[m.History.Start].Name)
		}
		start, end := m.periods.starts[row], m.periods.endOf(row)
		seen := m.lastSeen(row, start, end)
		m.sightings = append(m.sightings, sighting{seen, row, m.flags[row], known})
		if i > 0 && m.flags[row] == m.flags[m.stored[i-1]] && m.tracked.equal(row, m.stored[i-1]) {
			m.borders = append(m.borders, start)
		}
		if seen > start {
			m.sightings = append(m.sightings, sighting{start, row, m.flags[row], inferred})
		}
		// Only another writer leaves a gap.
		if next := i + 1; end < EndOfTime && (next == len(m.stored) || m.periods.starts[m.stored[next]] > end+second) {
			m.sightings = append(m.sightings, sighting{at: end + second, row: None})
		}
	}
	for _, row := range m.remembered {
		m.sightings = append(m.sightings, sighting{m.periods.starts[row], row, m.flags[row], known})
	}
	return nil
}

// isBorder reports whether two stored versions that are equal meet at a time. They were made under other
// non_scd2_columns, or by another writer, and joining them would lose one.
func (m *merger) isBorder(at int64) bool {
	_, found := slices.BinarySearch(m.borders, at)
	return found
}

// lastSeen returns the period of a version's last sighting.
func (m *merger) lastSeen(row int32, start, end int64) int64 {
	seen, ok := m.periods.ofSequence(row)
	if !ok || seen < start || seen > end {
		seen = start
	}
	later := sort.Search(len(m.remembered), func(i int) bool { return m.periods.starts[m.remembered[i]] > end })
	if later > 0 {
		seen = max(seen, m.periods.starts[m.remembered[later-1]])
	}
	return seen
}

// sight adds the sightings that the run brings.
func (m *merger) sight() error {
	last := sighting{at: m.periods.now, row: None}
	if n := len(m.sightings); n > 0 {
		last = m.sightings[n-1]
	}
	present := max(m.periods.now, last.at)
	if len(m.incoming) == 0 {
		if last.row != None && !last.deleted {
			m.sightings = append(m.sightings, sighting{present, last.row, true, arriving})
		}
		return nil
	}
	for i, row := range m.incoming {
		at, timed := m.periods.ofSequence(row)
		if timed && at > EndOfTime {
			return fmt.Errorf("the sequence_by of the key %s lies after the year 9999", m.keyText(row))
		}
		latest, late := i == len(m.incoming)-1, last.row != None && m.older(row, last.row)
		returns := latest && m.DeleteMissing && last.deleted && !m.flags[row]
		switch {
		case returns && late && m.returnsAnyway():
			m.sightings = append(m.sightings, sighting{present, last.row, false, arriving})
		case returns && !late && timed && (!m.Flagged || m.wasMissing(last)):
			at = max(at, present)
		case m.Sequence == None && !returns && m.Now.UnixMicro() < last.at:
			// Only a run dated before the last sighting is late, not one whose period starts before it.
			at = m.periods.now
		case !timed:
			at = present
		case (latest || !m.DeleteMissing) && !late && last.row != None:
			// A delete, a return, or another granularity or zone may have put the last sighting after this period's start.
			at = max(at, last.at)
		}
		if timed || (latest && !late) {
			m.sightings = append(m.sightings, sighting{at, row, m.flags[row], arriving})
		}
	}
	return nil
}

// wasMissing reports whether a delete took effect at a run's time, and not at its row's.
func (m *merger) wasMissing(s sighting) bool {
	at, _ := m.periods.ofSequence(s.row)
	return at != s.at
}

// standing orders the sightings, and keeps the last of each period.
func (m *merger) standing() {
	slices.SortStableFunc(m.sightings, func(a, b sighting) int {
		order := cmp.Compare(a.at, b.at)
		if order == 0 && a.rank != inferred && b.rank != inferred {
			order = m.order(int(a.row), int(b.row))
		}
		return cmp.Or(order, cmp.Compare(a.rank, b.rank))
	})
	kept := m.sightings[:0]
	for i, s := range m.sightings {
		if i+1 == len(m.sightings) || m.sightings[i+1].at != s.at {
			kept = append(kept, s)
		}
	}
	m.sightings = kept
}

func (m *merger) alike(a, b sighting) bool {
	if a.row == None || b.row == None {
		return a.row == b.row
	}
	return a.deleted == b.deleted && m.tracked.equal(a.row, b.row)
}

// addVersion makes a version of a run of equal sightings.
func (m *merger) addVersion(from, to int) {
	last, end := m.sightings[to-1], EndOfTime
	if last.row == None {
		return
	}
	if to < len(m.sightings) {
		end = m.sightings[to].at - second
	}
	m.versions = append(m.versions, entry{last.row, last.deleted, m.sightings[from].at, end})
	if !m.timed() {
		return
	}
	hidden := m.sightings[from : to-1]
	if seen, _ := m.periods.ofSequence(last.row); to-from > 1 && seen != last.at {
		hidden = m.sightings[from:to] // the version's row does not tell when it was seen
	}
	for _, s := range hidden {
		if s.rank != inferred {
			m.hidden = append(m.hidden, entry{s.row, s.deleted, s.at, s.at})
		}
	}
}
