package dbsync

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Commit applies the staged rows and stores the marks, in one transaction.
func (s *stage) Commit(ctx context.Context) error {
	s.ctx = ctx
	next := s.nextRecord()
	if err := s.announce(next); err != nil {
		return s.orConflict(err)
	}
	tx, err := s.DB.Begin(ctx)
	if err != nil {
		return s.orConflict(err)
	}
	defer tx.Rollback()
	if err := s.apply(tx, next); err != nil {
		tx.Rollback()
		return s.orConflict(err)
	}
	s.spare(next.Memory) // even a commit that fails may have been made
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	s.revision++
	s.sweep(ctx, next.Memory)
	if s.needsIndex() {
		if err := s.exec(ctx, s.index(s.name, pick(s.columns, s.aligned.Keys))); err != nil {
			s.Warn(s.Sync.Table.Span, fmt.Sprintf("the natural keys of %s have no index: %v", s.name, err))
		}
	}
	return nil
}

func (s *stage) newColumns() []column {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return !c.isNew })
}

func (s *stage) needsIndex() bool {
	p := s.aligned.Properties
	return (p.Mode == table.Merge || p.Mode == table.InsertOverwrite) && !isUsers(p.Managed) &&
		(s.record == nil || s.replaces() || !slices.Equal(s.record.Indexed, p.NaturalKeys))
}

// reshaped returns the record of the table once it has its new columns, but no new row.
func (s *stage) reshaped() *record {
	r := record{Version: -1, Owner: s.Pipeline, Side: s.Sync.Side, Properties: lake.Properties(s.aligned.Properties)}
	if s.record != nil {
		r = *s.record
	}
	if r.Made, r.Columns = s.aligned.Made, slices.Clone(r.Columns); !s.keepsColumns() {
		r.Columns = nil
	}
	for at, c := range s.columns {
		if c.isNew {
			r.Columns = slices.DeleteFunc(r.Columns, func(made madeColumn) bool { return made.Name == c.Name })
			r.Columns = append(r.Columns, madeColumn{c.Name, c.Type.SQL(), c.declared, s.described.Columns[at].Native})
		}
	}
	return &r
}

func (s *stage) nextRecord() *record {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	next := s.reshaped()
	if !s.Sync.Reference {
		next.Properties = lake.Properties(s.aligned.Properties)
	}
	next.Marks = map[string][]byte{}
	maps.Copy(next.Marks, s.keptMarks())
	maps.Copy(next.Marks, s.proposed)
	maps.DeleteFunc(next.Marks, func(_ string, mark []byte) bool { return len(mark) == 0 })
	if s.aligned.Rebuild {
		next.Memory, next.MemoryColumns, next.Marking = "", nil, false
	}
	if s.memory != nil {
		next.Memory, next.MemoryColumns = s.memory.table.Table, s.columnNames()
	}
	if s.needsIndex() {
		next.Indexed = s.aligned.Properties.NaturalKeys
	} else if s.replaces() {
		next.Indexed = nil
	}
	next.Marking = next.Marking || s.marksDeletes()
	s.outcome.Table, s.outcome.SchemaChanges = s.label(), s.schemaChanges()
	if s.outcome.Changed = s.aligned.Rebuild || s.rows.any() || s.memory.any() || !sameJSON(next, s.record); s.outcome.Changed {
		next.Version++
	}
	s.outcome.Version = next.Version
	s.outcome.Before, s.outcome.After = s.shapes(next)
	return next
}

func (e *edits) any() bool { return e != nil && e.gone.Rows+e.updated.Rows+e.added.Rows > 0 }

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // plain structs cannot fail
	second, _ := json.Marshal(b)
	return slices.Equal(first, second)
}

func (s *stage) marksDeletes() bool {
	return s.aligned.Rules != nil && s.aligned.Rules.Deleted != rules.None && !isUsers(s.aligned.Properties.Managed)
}

// swaps reports whether the staging table itself becomes the table, since DDL cannot be undone.
func (s *stage) swaps() bool { return s.flavor.mysql && s.replaces() }

// definitions returns the DDL that gives the table its columns.
func (s *stage) definitions() []string {
	name, added := s.name.SQL(s.DB), each(s.newColumns(), func(c column) string { return " ADD COLUMN " + s.declare(c) })
	switch {
	case s.found == nil:
		return []string{s.create(s.name, s.columns)}
	case s.swaps():
		return []string{"RENAME TABLE " + name + " TO " + s.newName("stage").SQL(s.DB) + ", " + s.rows.added.name.SQL(s.DB) + " TO " + name}
	case s.replaces():
		return []string{"DROP TABLE " + name, s.create(s.name, s.columns)}
	case !s.keepsColumns() || len(added) == 0:
		return nil
	case s.flavor.mysql:
		return []string{"ALTER TABLE " + name + strings.Join(added, ",")}
	}
	return each(added, func(add string) string { return "ALTER TABLE " + name + add })
}

// announce stores what DDL that commits by itself is about to do, so that the state fits the table whenever a run dies.
func (s *stage) announce(next *record) error {
	if !s.flavor.mysql || len(s.definitions()) == 0 {
		return nil
	}
	coming := &pending{Shape: shapeOf(s.found), Before: s.record, After: s.reshaped()}
	if s.swaps() {
		coming.After = next
		s.spare(next.Memory)
	}
	err := s.transact(s.ctx, func(tx database.Tx) error {
		if err := s.lock(s.ctx, tx); err != nil {
			return err
		}
		return s.writeState(s.ctx, tx, &record{Pending: coming})
	})
	if err == nil {
		s.revision++
	}
	return err
}

func (s *stage) define(tx database.Tx) error {
	statements := s.definitions()
	if !s.flavor.mysql {
		_, err := execAll(s.ctx, tx, statements...)
		return err
	}
	// A run that died may have changed the columns without raising the revision again.
	if found, err := s.describe(s.ctx, s.name); err != nil {
		return err
	} else if shapeOf(found) != shapeOf(s.found) {
		return s.conflict()
	}
	if len(statements) == 0 {
		return nil
	}
	return s.exec(s.ctx, statements...) // on another connection, so that tx keeps its lock
}

func (s *stage) apply(tx database.Tx, next *record) error {
	if err := s.lock(s.ctx, tx); err != nil {
		return err
	}
	if err := s.define(tx); err != nil {
		return err
	}
	if !s.swaps() {
		if err := s.clear(tx); err != nil {
			return err
		}
		if err := s.edit(tx, s.rows); err != nil {
			return fmt.Errorf("writing %s: %w", s.name, err)
		}
	}
	if err := s.edit(tx, s.memory); err != nil || !s.outcome.Changed {
		return err
	}
	return s.writeState(s.ctx, tx, next)
}

// clear removes the rows that the input replaces outright, and readies the others for a merge that starts to mark deletes.
func (s *stage) clear(tx database.Tx) (err error) {
	switch name := s.name.SQL(s.DB); {
	case s.found == nil || s.replaces():
	case s.aligned.Rebuild:
		s.outcome.Deleted, err = tx.Exec(s.ctx, "DELETE FROM "+name)
	case s.aligned.Properties.Mode == table.InsertOverwrite:
		s.outcome.Deleted, err = execAll(s.ctx, tx, s.deletes(s.name, s.input)...)
		if err == nil && s.outcome.Deleted < s.replaced {
			err = fmt.Errorf("writing %s: %w", s.name, missedKeys(s.replaced, s.outcome.Deleted))
		}
	case s.marksDeletes() && !s.record.Marking:
		flag := s.DB.Quote(s.columns[s.aligned.Rules.Deleted].Name)
		no, _ := s.DB.Literal(vec.Of(vec.Bool.Type(), false)) // the column holds booleans
		_, err = tx.Exec(s.ctx, "UPDATE "+name+" SET "+flag+" = "+no+" WHERE "+flag+" IS NULL")
	}
	return err
}

func (s *stage) edit(tx database.Tx, e *edits) error {
	if e == nil {
		return nil
	}
	deleted, err := execAll(s.ctx, tx, s.deletes(e.table, e.gone)...)
	if err != nil {
		return err
	}
	updated, err := execAll(s.ctx, tx, s.updates(e.table, e.updated)...)
	if err != nil {
		return err
	}
	// A foreign key's cascade may take rows before the statement gets to them, so fewer deletes prove nothing by themselves.
	if deleted > e.gone.Rows || updated != e.updated.Rows || (deleted < e.gone.Rows && s.mayMiss(e.gone.columns)) {
		return missedKeys(e.gone.Rows+e.updated.Rows, deleted+updated)
	}
	if e.added.Rows > 0 {
		_, err = tx.Exec(s.ctx, s.insert(e.table, e.added.name, s.columns))
	}
	return err
}
