package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/plan"
)

// Mark says how far a target has read an incremental node. Only the names are set if it starts from the beginning.
type Mark struct {
	Node   string `json:"node"`
	Target string `json:"target"`
	Table  string `json:"table"`
	// Position is the greatest value read, a position in a log, or a count of files.
	Position string `json:"position,omitempty"`
	// Column is a watermark's. The next run reads it From a value on, and skips the rows that are Remembered.
	Column     string `json:"column,omitempty"`
	From       string `json:"from,omitempty"`
	Remembered int    `json:"remembered,omitempty"`
}

// MarkChoice picks marks by the names of their incremental node and their target node. "" is any.
type MarkChoice struct{ Node, Target string }

// Marks returns the committed marks.
func (p *Pipeline) Marks(ctx context.Context, choice MarkChoice) ([]Mark, error) {
	s := p.begin(ctx)
	defer s.end()
	slots, err := s.slots(choice)
	if err != nil {
		return nil, err
	}
	all, hide := make([]Mark, len(slots)), s.secrets.Text
	for i, slot := range slots {
		state, err := slot.State(s.ctx)
		if err != nil {
			return nil, s.failure(err, false)
		}
		all[i] = Mark{
			Node: slot.From.Node, Target: slot.Target.Node, Table: hide(slot.Write.Label),
			Position: hide(state.Position), Column: hide(state.Column), From: hide(state.From), Remembered: state.Remembered,
		}
	}
	return all, nil
}

// SetMarks makes the next run read every row of one node's watermark from a value on. It changes no row.
func (p *Pipeline) SetMarks(ctx context.Context, choice MarkChoice, value string) error {
	return p.moveMarks(ctx, choice, &value)
}

// ResetMarks makes the next run read as the first did. It changes no row.
func (p *Pipeline) ResetMarks(ctx context.Context, choice MarkChoice) error {
	return p.moveMarks(ctx, choice, nil)
}

func (p *Pipeline) moveMarks(ctx context.Context, choice MarkChoice, value *string) error {
	s := p.begin(ctx)
	defer s.end()
	slots, err := s.slots(choice)
	if err != nil {
		return err
	}
	moves, err := s.movesOf(slots, value)
	if err != nil || len(moves) == 0 {
		return s.failure(err, true)
	}
	if err := s.trail().Ready(s.ctx); err != nil {
		return s.failure(err, false)
	}
	changes := s.markChanges(moves, value)
	var roots []*plan.Op
	for i, m := range moves {
		if i == 0 || m.Target != moves[i-1].Target {
			roots = append(roots, marks.WithoutRows(m.Target))
		}
	}
	stages, err := s.stage(roots)
	if err != nil {
		return s.failure(err, false)
	}
	for _, m := range moves {
		if m.Repeats(s.ctx, m.mark) {
			s.run.Warn(diag.Warningf(m.Target.Span, "the next run appends rows of %q that %s may already hold", m.From.Node, m.Write.Label))
		}
		m.Write.Marks.Propose(m.From.Node, m.mark)
	}
	err = s.commit(context.WithoutCancel(s.ctx), roots, stages)
	return s.failure(cmp.Or(err, s.auditMarks(changes)), false)
}

type move struct {
	marks.Slot
	mark []byte
}

// movesOf returns the marks that start at a value or, without one, at the beginning.
func (s *session) movesOf(slots []marks.Slot, value *string) (moves []move, err error) {
	for _, slot := range slots {
		stored, unreadable := slot.Write.Marks.Committed(s.ctx, slot.From.Node)
		isNew, m := len(stored) == 0 && unreadable == nil, move{slot, []byte{}}
		switch sync := slot.Write.Sync; {
		case value == nil && isNew:
			continue
		case value == nil:
		case slot.From.Node != slots[0].From.Node:
			return nil, fmt.Errorf("both %q and %q have marks: name one node", slots[0].From.Node, slot.From.Node)
		case isNew && sync != nil && sync.Managed == plan.UserWithoutData:
			return nil, fmt.Errorf("a first commit empties %s, so give its watermark a start_from instead", slot.Write.Label)
		default:
			if m.mark, err = slot.StartingAt(s.run.Env, *value); err != nil {
				return nil, err
			}
		}
		moves = append(moves, m)
	}
	return moves, nil
}

// slots returns the places of the chosen marks, of which there must be some.
func (s *session) slots(choice MarkChoice) ([]marks.Slot, error) {
	s.run.FullRefresh = false
	roots, err := s.lower(s.graph.Targets)
	if err != nil {
		return nil, err
	}
	slots := marks.Slots(roots)
	if len(slots) == 0 {
		return nil, s.failure(fmt.Errorf("%s has no marks, since no incremental node feeds a target", s.file), true)
	}
	narrow := func(name, refusal string, of func(marks.Slot) string) {
		if name == "" || err != nil {
			return
		}
		var names []string
		for _, slot := range slots {
			names = append(names, of(slot))
		}
		if slots = slices.DeleteFunc(slots, func(slot marks.Slot) bool { return of(slot) != name }); len(slots) == 0 {
			slices.Sort(names)
			err = diag.Errorf(diag.Span{}, refusal, name).WithHint(diag.Suggest(name, slices.Compact(names)))
		}
	}
	narrow(choice.Node, "no target has a mark for the node %q", func(slot marks.Slot) string { return slot.From.Node })
	narrow(choice.Target, "no target %q has such a mark", func(slot marks.Slot) string { return slot.Target.Node })
	return slots, s.failure(err, true)
}
