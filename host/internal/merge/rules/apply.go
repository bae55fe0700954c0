package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/host/vec"
)

// KeyError says why the rows of a key cannot be merged.
type KeyError struct {
	// Key is one row of the key's columns.
	Key vec.Batch
	error
}

// Apply merges some keys. It is safe for concurrent use.
func (s *Spec) Apply(rows Rows) (Result, error) {
	if s.Truncates() {
		return s.applyTruncated(rows)
	}
	return s.apply(rows)
}

func (s *Spec) apply(rows Rows) (Result, error) {
	m := newMerger(s, rows)
	for from := 0; from < rows.Rows; {
		to := from + 1
		for to < rows.Rows && m.keys.equal(int32(from), int32(to)) {
			to++
		}
		if err := m.mergeKey(from, to); err != nil {
			return Result{}, &KeyError{rows.Pick(s.Keys).Take([]int32{int32(from)}), err}
		}
		from = to
	}
	return Result{Table: m.replacement(&m.table), Memory: m.replacement(&m.memory), Counts: m.counts}, nil
}

// entry is a row to store: the values of a given row, and its audit columns.
type entry struct {
	row        int32
	deleted    bool
	start, end int64
}

// pending is a Replacement being made.
type pending struct {
	remove []int32
	add    []entry
}

// merger works through one Rows. Its slices are reused from key to key.
type merger struct {
	*Spec
	rows Rows
	// keys, tracked and values compare the natural key, the columns whose change makes a version, and all but the audit ones.
	keys, tracked, values comparison
	order                 func(a, b int) int
	flags                 []bool
	periods               periods

	stored, remembered, incoming []int32
	sightings                    []sighting
	borders                      []int64
	versions, hidden             []entry

	table, memory pending
	counts        Counts
}

func newMerger(s *Spec, rows Rows) *merger {
	m := &merger{Spec: s, rows: rows, order: func(int, int) int { return 0 }, flags: make([]bool, rows.Rows)}
	m.table.add = make([]entry, 0, rows.Rows)
	for i, c := range rows.Columns {
		h := s.History
		if i == s.Deleted || (h != nil && (i == h.Active || i == h.Start || i == h.End)) {
			continue
		}
		if slices.Contains(s.Keys, i) {
			m.keys = append(m.keys, vec.Comparator(c, c))
			continue
		}
		compare := exactComparator(c)
		if m.values = append(m.values, compare); h != nil && i != s.Sequence && !slices.Contains(h.InPlace, i) {
			m.tracked = append(m.tracked, compare)
		}
	}
	if s.Sequence != None {
		m.order = vec.Comparator(rows.Columns[s.Sequence], rows.Columns[s.Sequence])
	}
	if s.Deleted != None {
		for _, row := range rows.Columns[s.Deleted].TrueRows() {
			m.flags[row] = true
		}
	}
	for row, origin := range rows.Origins {
		if origin == Incoming {
			m.flags[row] = rows.Deletes != nil && rows.Deletes[row]
		}
	}
	if s.History != nil {
		m.periods = newPeriods(s, rows.Batch)
	}
	return m
}

// comparison compares rows column by column.
type comparison []func(a, b int) int

func (c comparison) equal(a, b int32) bool {
	for i := 0; a != b && i < len(c); i++ {
		if c[i](int(a), int(b)) != 0 {
			return false
		}
	}
	return true
}

// exactComparator also tells -0 from 0, so that an update from one to the other is not lost.
func exactComparator(c *vec.Column) func(a, b int) int {
	switch c.Type.Kind {
	case vec.Float32:
		return signedComparator(c, vec.Values[float32](c))
	case vec.Float64:
		return signedComparator(c, vec.Values[float64](c))
	}
	return vec.Comparator(c, c)
}

func signedComparator[T float32 | float64](c *vec.Column, values []T) func(a, b int) int {
	compare, valid := vec.Comparator(c, c), c.Valid()
	return func(a, b int) int {
		order := compare(a, b)
		if order == 0 && values[a] == 0 && valid.Has(a) && math.Signbit(float64(values[a])) != math.Signbit(float64(values[b])) {
			return 1
		}
		return order
	}
}

func (m *merger) older(a, b int32) bool { return m.order(int(a), int(b)) < 0 }

func (m *merger) mergeKey(from, to int) error {
	m.stored, m.remembered, m.incoming = m.stored[:0], m.remembered[:0], m.incoming[:0]
	for row := int32(from); row < int32(to); row++ {
		switch m.rows.Origins[row] {
		case Stored:
			m.stored = append(m.stored, row)
		case Remembered:
			m.remembered = append(m.remembered, row)
		default:
			m.incoming = append(m.incoming, row)
		}
	}
	if len(m.incoming) == 0 && (!m.DeleteMissing || len(m.stored) == 0) {
		return nil
	}
	if err := m.orderIncoming(); err != nil {
		return err
	}
	if m.History != nil {
		return m.mergeHistory()
	}
	m.mergeLatest()
	return nil
}

// orderIncoming sorts the key's incoming rows, and counts identical ones once.
func (m *merger) orderIncoming() error {
	if len(m.incoming) == 0 {
		return nil
	}
	first := int(m.incoming[0])
	if !slices.ContainsFunc(m.Keys, func(key int) bool { return !m.rows.Columns[key].IsNull(first) }) {
		return fmt.Errorf("a row's natural key is all NULL: %s", m.keyText(m.incoming[0]))
	}
	slices.SortFunc(m.incoming, func(a, b int32) int { return m.order(int(a), int(b)) })
	if m.Sequence != None && m.rows.Columns[m.Sequence].IsNull(int(m.incoming[0])) {
		return fmt.Errorf("the sequence_by column %s is NULL for the key %s", m.Schema[m.Sequence].Name, m.keyText(m.incoming[0]))
	}
	kept := m.incoming[:1]
	for _, row := range m.incoming[1:] {
		switch last := kept[len(kept)-1]; {
		case m.older(last, row):
			kept = append(kept, row)
		case m.flags[last] != m.flags[row] || !m.values.equal(last, row):
			return m.tieError(row)
		}
	}
	m.incoming = kept
	return nil
}

func (m *merger) tieError(row int32) error {
	if m.Sequence == None {
		return fmt.Errorf("the key %s has rows that differ, and no sequence_by says which is the latest", m.keyText(row))
	}
	return fmt.Errorf("the key %s has rows that differ but have the same sequence_by, %s=%s",
		m.keyText(row), m.Schema[m.Sequence].Name, m.rows.Columns[m.Sequence].Text(int(row)))
}

func (m *merger) keyText(row int32) string {
	parts := make([]string, len(m.Keys))
	for i, key := range m.Keys {
		parts[i] = m.Schema[key].Name + "=" + m.rows.Columns[key].Text(int(row))
	}
	return strings.Join(parts, ", ")
}

// settle replaces the key's rows by the versions and the hidden entries, where they differ.
func (m *merger) settle() {
	m.replace(&m.memory, m.remembered, m.hidden, m.recalls)
	isLive := func(row int32) bool { return !m.flags[row] }
	wasLive := len(m.stored) > 0 && isLive(m.stored[len(m.stored)-1])
	switch {
	case !m.replace(&m.table, m.stored, m.versions, m.holds):
		m.counts.Unchanged++
	case len(m.stored) == 0:
		m.counts.Inserted++
	case len(m.versions) == 0 || (wasLive && m.versions[len(m.versions)-1].deleted):
		m.counts.Deleted++
	default:
		m.counts.Updated++
	}
}

func (m *merger) replace(p *pending, old []int32, entries []entry, same func(int32, entry) bool) (changed bool) {
	if slices.EqualFunc(old, entries, same) {
		return false
	}
	p.remove, p.add = append(p.remove, old...), append(p.add, entries...)
	return true
}

// recalls is holds for a remembered row. SCD 1 needs only its key and sequence, so its other values may be dropped.
func (m *merger) recalls(row int32, e entry) bool {
	if m.History == nil {
		return m.order(int(row), int(e.row)) == 0
	}
	return m.holds(row, e)
}

// holds reports whether a row already is the entry.
func (m *merger) holds(row int32, e entry) bool {
	if m.History != nil && (m.periods.starts[row] != e.start || m.periods.endOf(row) != e.end) {
		return false
	}
	return (m.Deleted == None || m.flags[row] == e.deleted) && m.values.equal(row, e.row)
}

func (m *merger) replacement(p *pending) Replacement {
	batch := m.rows.View(column(p.add, func(e entry) int32 { return e.row }))
	if m.Deleted != None {
		batch.Columns[m.Deleted] = vec.New(vec.Bool.Type(), column(p.add, func(e entry) bool { return e.deleted }), nil)
	}
	if h := m.History; h != nil {
		batch.Columns[h.Active] = vec.New(vec.Bool.Type(), column(p.add, func(e entry) bool { return e.end == EndOfTime }), nil)
		batch.Columns[h.Start] = vec.New(m.Schema[h.Start].Type, column(p.add, func(e entry) int64 { return e.start }), nil)
		batch.Columns[h.End] = vec.New(m.Schema[h.End].Type, column(p.add, func(e entry) int64 { return e.end }), nil)
	}
	return Replacement{Remove: p.remove, Add: batch.Flat()}
}

func column[T any](entries []entry, field func(entry) T) []T {
	values := make([]T, len(entries))
	for i, e := range entries {
		values[i] = field(e)
	}
	return values
}
