package rules

import "slices"

// mergeLatest is SCD 1: a key has its latest row.
func (m *merger) mergeLatest() {
	m.versions, m.hidden = m.versions[:0], m.hidden[:0]
	known := m.newest(m.newest(None, m.stored), m.remembered)
	switch {
	case len(m.incoming) == 0 && m.HardDelete:
		m.forget(known)
	case len(m.incoming) == 0:
		m.keepStored(true)
	case known == None || !m.older(m.incoming[len(m.incoming)-1], known):
		latest := m.incoming[len(m.incoming)-1]
		if m.flags[latest] && m.HardDelete {
			m.forget(latest)
		} else {
			m.versions = append(m.versions, entry{row: latest, deleted: m.flags[latest]})
		}
	case m.returnsAnyway() && slices.Contains(m.stored, known):
		m.keepStored(false)
	default:
		m.counts.Unchanged++
		return
	}
	m.settle()
}

// returnsAnyway reports whether a deleted key comes back even with an older row, because a snapshot has it. With a
// delete column the delete may have been a newer row's, so it stands.
func (m *merger) returnsAnyway() bool { return m.DeleteMissing && !m.Flagged }

func (m *merger) newest(best int32, rows []int32) int32 {
	for _, row := range rows {
		if best == None || m.older(best, row) {
			best = row
		}
	}
	return best
}

func (m *merger) keepStored(deleted bool) {
	for _, row := range m.stored {
		m.versions = append(m.versions, entry{row: row, deleted: deleted})
	}
}

// forget leaves the key no row, and remembers how new its delete was.
func (m *merger) forget(row int32) {
	if m.Remembers() {
		m.hidden = append(m.hidden, entry{row: row})
	}
}
