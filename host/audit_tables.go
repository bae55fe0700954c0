package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/audit"
	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/target"
	"github.com/weft/weft/host/table"
)

func (s *session) trail() audit.Trail { return s.workspace.trail(s.run.Lake.Catalog()) }

// auditCommit records what a commit did to a table's columns and properties. It is too late to refuse it.
func (s *session) auditCommit(ctx context.Context, o target.Outcome) {
	if !o.Changed {
		return
	}
	change := audit.Change{Kind: audit.Table, Before: o.Before.State(), After: o.After.State()}
	if s.noticed != nil {
		s.noticed() // the pipeline's change comes before the table's
		change.RunID = s.run.ID
	}
	if err := s.trail().Record(ctx, change); err != nil {
		s.run.Warn(diag.Warningf(diag.Span{}, "%v", err))
	}
}

// markChanges describes moves that are yet to be made. Without a value they are resets.
func (s *session) markChanges(moves []move, value *string) (changes []audit.Change) {
	const beginning = "the beginning"
	for _, m := range moves {
		state, err := m.State(s.ctx)
		before, after := cmp.Or(state.Position, beginning), beginning
		if err != nil {
			before = "unreadable"
		} else if state.Position == "" && state.Column != "" {
			before = "from " + state.From
		}
		if value != nil {
			after = "from " + *value
		}
		at := func(position string) audit.State {
			return audit.StateOf(m.Write.Label, s.graph.File.Domain, map[string]string{"marks." + m.From.Node: position})
		}
		changes = append(changes, audit.Change{Kind: audit.Table, Before: at(before), After: at(after)})
	}
	return changes
}

// auditMarks records those of the changes whose tables were committed.
func (s *session) auditMarks(changes []audit.Change) error {
	return s.trail().Record(s.ctx, slices.DeleteFunc(changes, func(c audit.Change) bool { return !slices.Contains(s.committed, c.After.Name) })...)
}

// auditRestore records that a table went back to an old version.
func (t *tableWork) auditRestore(found *lake.Table, old table.Snapshot) error {
	before := audit.ShapeOf(found)
	after := before
	after.Columns = old.Definition().Schema
	if record, _ := lake.RecordOf(old); record != nil && before.Properties != nil { // the restore has read it too
		record.Properties.Managed, after.Properties = before.Properties.Managed, &record.Properties
	}
	change := audit.Change{Kind: audit.Table, Before: before.State(), After: after.State()}
	change.Before.Set("version", fmt.Sprint(found.Latest.Version()))
	change.After.Set("version", fmt.Sprint("restored from ", old.Version()))
	change.After.Domain = cmp.Or(change.After.Domain, "default")
	return t.trail(t.catalog).Record(t.ctx, change)
}

// dropOf describes a drop that is yet to be made. Found is nil if the table is no longer in its folder.
func dropOf(entry catalog.Table, found *lake.Table, untouched bool) audit.Change {
	if untouched {
		return audit.Change{Kind: audit.Table, Before: audit.StateOf(entry.Name, entry.Domain, map[string]string{"catalog entry": entry.Location})}
	}
	return audit.Change{Kind: audit.Table, Before: audit.ShapeOf(found).State()}
}
