package rules

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weft/weft/host/vec"
)

// Truncates reports whether the source was emptied, so that the merge must see every key. It is known once the input has ended.
func (s *Spec) Truncates() bool {
	return s.Truncations != nil && s.Truncations.Times != nil && len(s.Truncations.Times()) > 0
}

// applyTruncated merges as if the input had a delete for each key that was live at a truncation.
func (s *Spec) applyTruncated(rows Rows) (Result, error) {
	if s.Sequence == None || s.Schema[s.Sequence].Type.Kind != vec.Timestamp {
		return Result{}, errors.New("the source was truncated, and the table's sequence_by column is not a timestamp, " +
			`so it does not say which rows went. Run with --full-refresh, or keep the rows with on_truncate = "ignore"`)
	}
	all, given := newMerger(s, rows).withDeletes(s.Truncations.Times())
	result, err := s.apply(all)
	for _, removed := range [][]int32{result.Table.Remove, result.Memory.Remove} {
		for i, row := range removed {
			removed[i] = given[row]
		}
	}
	return result, err
}

// withDeletes returns the rows with each key's deletes after its own, and for each the given row that it is or copies.
func (m *merger) withDeletes(times []int64) (all Rows, given []int32) {
	sequence := m.rows.Columns[m.Sequence]
	seen, sequences := vec.Values[int64](sequence), vec.NewBuilder(sequence.Type)
	var states []int32
	var made []int
	for row := range int32(m.rows.Rows) {
		given, all.Origins, all.Deletes = append(given, row), append(all.Origins, m.rows.Origins[row]), append(all.Deletes, m.flags[row])
		sequences.AppendRow(sequence, int(row))
		if !sequence.IsNull(int(row)) && m.isState(row) {
			states = append(states, row)
		}
		if int(row)+1 < m.rows.Rows && m.keys.equal(row, row+1) {
			continue
		}
		slices.SortFunc(states, func(a, b int32) int { return cmp.Compare(seen[a], seen[b]) })
		for i, state := range states {
			next, _ := slices.BinarySearch(times, seen[state]+1)
			if m.flags[state] || next == len(times) || (i+1 < len(states) && seen[states[i+1]] <= times[next]) {
				continue
			}
			made = append(made, len(given))
			given, all.Origins, all.Deletes = append(given, state), append(all.Origins, Incoming), append(all.Deletes, true)
			vec.Append(sequences, times[next])
		}
		states = states[:0]
	}
	all.Batch = m.rows.Take(given)
	all.Columns[m.Sequence] = sequences.Finish()
	if m.DeleteColumn != None {
		all.Columns[m.DeleteColumn] = trueAt(all.Columns[m.DeleteColumn], made)
	}
	return all, given
}

// isState reports whether a row says how its key stood when the run began, or since.
func (m *merger) isState(row int32) bool {
	origin := m.rows.Origins[row]
	return origin == Incoming || (origin == Stored && (m.History == nil || m.periods.endOf(row) == EndOfTime))
}

// trueAt returns a column with true in some ascending rows.
func trueAt(c *vec.Column, rows []int) *vec.Column {
	if c.Type.Kind != vec.Bool {
		return c
	}
	to := vec.NewBuilder(c.Type)
	for row := range c.Len() {
		if len(rows) > 0 && rows[0] == row {
			vec.Append(to, true)
			rows = rows[1:]
		} else {
			to.AppendRow(c, row)
		}
	}
	return to.Finish()
}
