package dbsync

import (
	"errors"
	"slices"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/merge/bykey"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// merge fetches the stored and remembered rows of the input's keys, and has the rules say what becomes of them.
func (s *stage) merge() (err error) {
	spec, identity := s.aligned.Rules, s.aligned.Keys
	if spec.History != nil {
		identity = append(slices.Clip(identity), spec.History.Start)
	}
	s.rows = s.newEdits(s.name, identity)
	switch {
	case s.input.Rows > 0 || spec.Truncates():
	case !spec.DeleteMissing:
		return nil
	case !s.Sync.AllowEmpty:
		return errors.New("the input is empty, so delete_missing would delete every key; set allow_empty = true if that is meant")
	}
	if spec.History != nil {
		if err := s.respell(); err != nil {
			return err
		}
	}
	in := bykey.Inputs{Incoming: flow.Scan(s.aligned.Rows.Schema, s.input.Buffer)}
	if spec.Remembers() {
		if err := s.openMemory(); err != nil {
			return err
		}
	}
	if err := s.fetchAll(&in); err != nil {
		return err
	}
	s.outcome.Counts, err = bykey.Run(s.ctx, spec, in, s.Engine, s.decide)
	s.input.Drop()
	return err
}

func (s *stage) newEdits(name database.Name, identity []int) *edits {
	return &edits{table: name, gone: s.newKeys(identity), updated: s.newStaged(s.columns, identity), added: s.newStaged(s.columns, nil)}
}

func (s *stage) columnNames() []string {
	return each(s.columns, func(c column) string { return c.Name })
}

// openMemory finds the table of remembered rows. For other columns it makes another, which counts from the commit on.
func (s *stage) openMemory() error {
	keys, kept := s.aligned.Keys, s.record != nil && s.record.Memory != "" && !s.aligned.Rebuild
	if kept && slices.Equal(s.record.MemoryColumns, s.columnNames()) {
		s.memory = s.newEdits(s.own(s.record.Memory), keys)
		return nil
	}
	name := s.newName("memory")
	s.memory = s.newEdits(name, keys)
	statements := []string{s.create(name, s.columns)}
	if kept {
		shared := slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return !slices.Contains(s.record.MemoryColumns, c.Name) })
		statements = append(statements, s.insert(name, s.own(s.record.Memory), shared))
	}
	if err := s.exec(s.ctx, statements...); err != nil {
		return err
	}
	_ = s.exec(s.ctx, s.index(name, pick(s.columns, keys))) // keys too long for an index still join
	return nil
}

func (s *stage) fetchAll(in *bykey.Inputs) (err error) {
	if !s.keepsColumns() {
		return nil
	}
	keys := s.newKeys(s.aligned.Keys)
	defer keys.Drop()
	if err := s.input.Each(func(batch vec.Batch) error { return keys.add(batch.Pick(s.aligned.Keys)) }); err != nil {
		return err
	}
	if slices.ContainsFunc(keys.columns, func(c column) bool { return c.isNew }) && !s.aligned.Rebuild {
		return errors.New("a natural key is a column that the table lacks, so its rows have no key; run with --full-refresh")
	}
	if err := s.load(keys); err != nil {
		return err
	}
	if err := s.checkSpelling(keys); err != nil || s.aligned.Rebuild {
		return err
	}
	conditions := each(s.matches(keys), func(m match) string { return m.in(keys.name.SQL(s.DB)) })
	if s.aligned.Rules.DeleteMissing || s.aligned.Rules.Truncates() || s.mayMiss(keys.columns) {
		conditions = []string{"1 = 1"}
	}
	if in.Stored, err = s.fetch(s.name, conditions, func(c column) bool { return !c.isNew }); err == nil && s.memory != nil {
		in.Remembered, err = s.fetch(s.memory.table, conditions, func(column) bool { return true })
	}
	return err
}

// fetch returns the rows that meet one of some conditions, with NULL in the columns that the table does not have.
func (s *stage) fetch(from database.Name, conditions []string, has func(column) bool) (*plan.Op, error) {
	schema := append(slices.Clip(s.aligned.Definition.Schema), vec.Field{Type: vec.Int32.Type()})
	buffer, present := s.store.NewBuffer(), plain(slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return !has(c) }))
	widen := func(batch vec.Batch) error {
		wide := vec.Batch{Rows: batch.Rows}
		for _, c := range s.columns {
			if has(c) {
				wide.Columns, batch.Columns = append(wide.Columns, batch.Columns[0]), batch.Columns[1:]
			} else {
				wide.Columns = append(wide.Columns, vec.Nulls(c.Type, batch.Rows))
			}
		}
		wide.Columns = append(wide.Columns, vec.New(vec.Int32.Type(), make([]int32, batch.Rows), nil))
		return buffer.Add(wide)
	}
	for _, condition := range conditions {
		query := "SELECT " + database.SelectList(s.DB, present) + " FROM " + from.SQL(s.DB) + " AS t WHERE " + condition
		if err := s.read(s.ctx, database.Query{SQL: query, Columns: present, BatchRows: s.Engine.BatchRows}, widen); err != nil {
			return nil, err
		}
	}
	return flow.Scan(schema, buffer), nil
}

func (s *stage) decide(d bykey.Decision) (func() error, error) {
	gone, updated, added := split(d.Table, s.rows.updated.keys)
	return func() error {
		err := errors.Join(s.rows.gone.add(gone), s.rows.updated.add(updated), s.rows.added.add(added))
		if s.memory == nil {
			return err
		}
		return errors.Join(err, s.memory.gone.add(d.Memory.Keys), s.memory.added.add(s.redact(d.Memory.Add)))
	}, nil
}

// redact keeps only the key and sequence of a hard delete.
func (s *stage) redact(rows vec.Batch) vec.Batch {
	spec := s.aligned.Rules
	rows.Columns = slices.Clone(rows.Columns)
	for at, c := range rows.Columns {
		if spec.History == nil && at != spec.Sequence && !slices.Contains(spec.Keys, at) {
			rows.Columns[at] = vec.Nulls(c.Type, rows.Rows)
		}
	}
	return rows
}

// split turns a row that goes and comes back into an update, so that what refers to it, and the columns that are left
// to the database, stay as they are. Rows that share an identity cannot be told apart, so they all go.
func split(e bykey.Edit, identity []int) (gone, updated, added vec.Batch) {
	goes, comes := identities(e.Rows.Pick(identity)), identities(e.Add.Pick(identity))
	counts := make(map[string][2]int, len(goes))
	for _, id := range goes {
		counts[id] = [2]int{counts[id][0] + 1, 0}
	}
	for _, id := range comes {
		if count, ok := counts[id]; ok {
			counts[id] = [2]int{count[0], count[1] + 1}
		}
	}
	where := func(ids []string, stays bool) []int32 {
		rows := []int32{}
		for row, id := range ids {
			if (counts[id] == [2]int{1, 1}) == stays {
				rows = append(rows, int32(row))
			}
		}
		return rows
	}
	return e.Rows.Pick(identity).Take(where(goes, false)), e.Add.Take(where(comes, true)), e.Add.Take(where(comes, false))
}

func identities(keys vec.Batch) []string {
	encoders, ends := each(keys.Flat().Columns, vec.KeyEncoder), make([]int, keys.Rows)
	var encoded []byte
	for row := range ends {
		for _, encode := range encoders {
			encoded = encode(encoded, row)
		}
		ends[row] = len(encoded)
	}
	all, start := string(encoded), 0
	return each(ends, func(end int) (id string) {
		id, start = all[start:end], end
		return id
	})
}
