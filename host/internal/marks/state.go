package marks

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Slot is one target's place for the mark of one operator.
type Slot struct {
	Target, From *plan.Op
	Write        *plan.Write
}

// Slots returns those of the targets, but not of quarantine tables, whose marks only keep bad rows from repeating.
func Slots(roots []*plan.Op) (slots []Slot) {
	for _, root := range roots {
		write, ok := root.Spec.(*plan.Write)
		if !ok || write.Marks == nil {
			continue
		}
		before, quarantines := len(slots), false
		plan.Walk([]*plan.Op{root}, func(op *plan.Op) {
			if _, rejects := op.Spec.(*plan.Rejected); rejects {
				quarantines = true
			} else if op.HasMark() {
				slots = append(slots, Slot{root, op, write})
			}
		})
		if quarantines {
			slots = slots[:before]
		}
	}
	return slots
}

// State is a mark, for people. It is all zeros if there is none.
type State struct {
	// Position is a watermark's greatest value so far, or a source's own words.
	Position string
	// Column, the least value that the next run reads, and the count of rows from there that it skips, are a watermark's.
	Column, From string
	Remembered   int
}

// State describes the committed mark.
func (s Slot) State(ctx context.Context) (state State, err error) {
	stored, err := committed(ctx, s.Write.Marks, s.From)
	if stored == nil {
		return state, err
	}
	if own, ok := s.From.Spec.(*plan.Resumable); ok {
		if state.Position = fmt.Sprintf("%d bytes", len(stored)); own.Describe != nil {
			state.Position, err = own.Describe(stored)
		}
		return state, at(s.From, err)
	}
	m, err := decode(stored)
	if err != nil {
		return state, at(s.From, err)
	}
	var high *vec.Column
	for _, g := range m.generations {
		if state.Remembered += len(g.hashes); len(g.hashes) > 0 {
			high = greater(high, greatest(g.values))
		}
	}
	if state.Column, state.From = m.column.Name, plainText(m.floor); high != nil {
		state.Position = plainText(high)
	}
	return state, nil
}

// plainText spells a value as StartingAt reads it.
func plainText(value *vec.Column) string {
	if value.Type.Kind == vec.String {
		return string(value.Strings().Bytes(0))
	}
	return value.Text(0)
}

// StartingAt returns the mark under which the next run reads every row from a value on.
func (s Slot) StartingAt(env *expr.Env, text string) ([]byte, error) {
	spec, ok := s.From.Spec.(*plan.Watermark)
	if !ok {
		return nil, fmt.Errorf("the node %q has no watermark, so its mark can be reset but not set", s.From.Node)
	}
	field, strict := s.From.Schema[spec.Column.Index], *env
	strict.ANSI = true
	cast, err := strict.TryCast(expr.Lit(vec.String.Type(), text), field.Type)
	if err != nil {
		return nil, err
	}
	value, err := expr.Fold(env.Ctx, cast)
	switch {
	case err != nil || value.IsNull(0) || (field.Type.IsFloat() && !isFinite(value.Value(0))):
		return nil, fmt.Errorf("the mark of %q must suit the column %q, and %q is not a %s", s.From.Node, field.Name, text, field.Type)
	case spec.StartFrom != nil && !spec.PinStart && isBelow(value, spec.StartFrom.Value):
		return nil, at(s.From, diag.Errorf(spec.StartFrom.Span, "no row before start_from is read, so the mark cannot be set to %s", text))
	}
	return mark{column: field, floor: value.Flat()}.encode(), nil
}

// Repeats reports whether the target would get rows a second time under a mark, which is empty for none.
func (s Slot) Repeats(ctx context.Context, next []byte) bool {
	stored, _ := committed(ctx, s.Write.Marks, s.From) // an unreadable one is why a mark is reset
	if stored == nil || !isAppend(s.Write) || isSide(s.Target) {
		return false
	}
	before, errBefore := decode(stored)
	after, errAfter := decode(next)
	if errBefore != nil || errAfter != nil || !before.column.Type.Equal(after.column.Type) {
		return true
	}
	for _, g := range before.generations {
		if len(atLeast(g.values, after.floor)) > 0 {
			return true
		}
	}
	return isBelow(after.floor, before.floor)
}

// WithoutRows returns a target that is given no row, and so commits only what is proposed to it.
func WithoutRows(target *plan.Op) *plan.Op {
	none := plan.NewScan("no rows", format.InMemory(target.Inputs[0].Schema))
	none.Node, none.Span = target.Node, target.Span
	return withInputs(target, []*plan.Op{none})
}
