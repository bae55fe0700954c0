// Package marks makes plans incremental. It gives each target the rows that are new since its own marks, and works out
// the marks to commit with them. docs/incremental.md gives the rules, and the stored form.
package marks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Binder replaces the operators that have marks. Targets share whatever is under equal marks.
type Binder struct {
	Env    *expr.Env
	Budget *vec.Budget
	// Receipts, if set, gathers the marks that are proposed.
	Receipts *Receipts
	// Pins is nil unless the plan is for a cluster.
	Pins *pin.Set

	made      map[copyKey]resumed
	proposals []proposal
	// dry leaves the next marks unknown, which spares remembering rows and reading to the end.
	dry bool
	// afresh names the nodes that a target reads from the beginning, and sides says that side tables are being bound.
	afresh map[string]bool
	sides  bool
}

// NewDry returns a binder for plans that commit nothing. Pins is nil unless they are for a cluster.
func NewDry(env *expr.Env, pins *pin.Set) *Binder { return &Binder{Env: env, Pins: pins, dry: true} }

// copyKey tells the copies of an operator apart.
type copyKey struct {
	op     *plan.Op
	inputs string
	mark   [sha256.Size]byte
}

type resumed struct {
	rows *plan.Op
	next func() ([]byte, error)
}

type proposal struct {
	to   plan.Marks
	from *plan.Op
	next func() ([]byte, error)
}

// Bind returns the roots, in the same order, each under its own committed marks.
func (b *Binder) Bind(roots []*plan.Op) (bound []*plan.Op, err error) {
	bound = slices.Clone(roots)
	for _, b.sides = range []bool{false, true} {
		for i, root := range roots {
			if isSide(root) != b.sides {
				continue
			}
			if bound[i], err = b.bind(root, marksOf(root)); err != nil {
				return nil, err
			}
		}
	}
	return bound, nil
}

func isSide(op *plan.Op) bool {
	write, ok := op.Spec.(*plan.Write)
	return ok && write.Sync != nil && write.Sync.Side
}

// forgives reports whether a mark that no longer suits its node may be given up. A full refresh keeps a side table, whose
// mark would otherwise stop every run.
func (b *Binder) forgives(op *plan.Op) bool { return b.sides && b.afresh[op.Node] }

// Propose hands each target its new marks. It is called once the bound plan has run, before any commit.
func (b *Binder) Propose() error {
	for _, p := range b.proposals {
		mark, err := p.next()
		if err != nil {
			return at(p.from, err)
		}
		if mark != nil {
			p.to.Propose(p.from.Node, mark)
		}
		b.Receipts.add(p.from, mark)
	}
	return nil
}

// Preview returns the rows that an operator would next give a target with these marks, or with nil a new one.
func Preview(env *expr.Env, pins *pin.Set, op *plan.Op, marks plan.Marks) (*plan.Op, error) {
	return NewDry(env, pins).bind(op, marks)
}

func marksOf(op *plan.Op) plan.Marks {
	if write, ok := op.Spec.(*plan.Write); ok {
		return write.Marks
	}
	return nil
}

func (b *Binder) bind(root *plan.Op, marks plan.Marks) (_ *plan.Op, err error) {
	if b.made == nil {
		b.made, b.afresh = map[copyKey]resumed{}, map[string]bool{}
	}
	done := map[*plan.Op]*plan.Op{}
	plan.Walk([]*plan.Op{root}, func(op *plan.Op) {
		if err != nil {
			return
		}
		inputs := make([]*plan.Op, len(op.Inputs))
		for i, input := range op.Inputs {
			inputs[i] = done[input]
		}
		if done[op] = op; op.HasMark() || !slices.Equal(inputs, op.Inputs) {
			done[op], err = b.copyOf(root, op, inputs, marks)
			err = at(op, err)
		}
	})
	return done[root], err
}

func (b *Binder) copyOf(root, op *plan.Op, inputs []*plan.Op, marks plan.Marks) (_ *plan.Op, err error) {
	var mark []byte
	if op.HasMark() && marks != nil {
		if mark, err = b.committed(root, op, marks); err != nil {
			return nil, err
		}
		if mark == nil && !b.sides {
			b.afresh[op.Node] = true
		}
	}
	key := copyKey{op: op, mark: sha256.Sum256(mark)}
	for _, input := range inputs {
		key.inputs += fmt.Sprintf("%p ", input)
	}
	made, ok := b.made[key]
	if !ok {
		if made, err = b.resume(b.Env.Ctx, op, inputs, mark); err != nil && mark != nil && b.forgives(op) {
			made, err = b.resume(b.Env.Ctx, op, inputs, nil)
		}
		if err != nil {
			return nil, err
		}
		b.made[key] = made
	}
	if made.next != nil && marks != nil {
		b.proposals = append(b.proposals, proposal{marks, op, followTruncations(root, op, mark, made.next)})
	}
	return made.rows, nil
}

// committed pins the mark, so that a cluster's tasks need not ask the target.
func (b *Binder) committed(root, op *plan.Op, marks plan.Marks) ([]byte, error) {
	target := root.Node
	if write, ok := root.Spec.(*plan.Write); ok {
		target = write.Label
	}
	mark, err := b.Pins.Bytes(fmt.Sprintf("the mark of %q in %q, for %q", op.Node, target, root.Node), func() ([]byte, error) {
		return committed(b.Env.Ctx, marks, op)
	})
	if len(mark) == 0 {
		return nil, err
	}
	return mark, err
}

// committed is nil if there is no mark, or it was reset.
func committed(ctx context.Context, marks plan.Marks, op *plan.Op) ([]byte, error) {
	mark, err := marks.Committed(ctx, op.Node)
	if len(mark) == 0 {
		return nil, err
	}
	return mark, err
}

func (b *Binder) resume(ctx context.Context, op *plan.Op, inputs []*plan.Op, mark []byte) (made resumed, err error) {
	switch spec := op.Spec.(type) {
	case *plan.Watermark:
		made, err = b.sift(ctx, op, spec, inputs[0], mark)
	case *plan.Resumable:
		if b.dry && spec.Peek != nil {
			made.rows, err = spec.Peek(ctx, mark)
		} else if made.rows, made.next, err = spec.Resume(ctx, mark); made.next != nil {
			made.next = sync.OnceValues(made.next) // targets with equal marks share it
		}
	default:
		return resumed{rows: withInputs(op, inputs)}, nil
	}
	if err != nil {
		return resumed{}, err
	}
	plan.Walk([]*plan.Op{made.rows}, func(added *plan.Op) {
		if added.Node == "" {
			added.Node, added.Span = op.Node, op.Span
		}
	})
	return made, nil
}

// sift lowers a Watermark to a filter, which the optimiser takes into scans, and a Sieve.
func (b *Binder) sift(ctx context.Context, op *plan.Op, spec *plan.Watermark, input *plan.Op, mark []byte) (resumed, error) {
	s, err := b.newSieve(ctx, op, spec, mark)
	if err != nil {
		return resumed{}, err
	}
	conditions, err := s.bounds()
	if err != nil {
		return resumed{}, err
	}
	if len(conditions) > 0 {
		input = &plan.Op{Spec: &plan.Filter{Conditions: conditions}, Inputs: []*plan.Op{unshared(input, map[*plan.Op]*plan.Op{})}, Schema: op.Schema}
	}
	sieve := &plan.Sieve{Label: "new rows by " + spec.Column.String(), Pass: s.pass, Own: &Split{s}}
	if !b.dry {
		sieve.End = s.end
	}
	return resumed{&plan.Op{Spec: sieve, Inputs: []*plan.Op{input}, Schema: op.Schema}, s.next}, nil
}

// unshared copies the operators that a filter may pass on its way to a scan, since it stops at any with other readers.
func unshared(op *plan.Op, copies map[*plan.Op]*plan.Op) *plan.Op {
	switch op.Spec.(type) {
	case *plan.Scan, *plan.Filter, *plan.Project, *plan.Union, *plan.Join, *plan.Explode:
		if copies[op] == nil && !op.SetsAside() && !isVolatile(op) && !readsLive(op) {
			inputs := make([]*plan.Op, len(op.Inputs))
			for i, input := range op.Inputs {
				inputs[i] = unshared(input, copies)
			}
			copies[op] = withInputs(op, inputs)
		}
	}
	if copied := copies[op]; copied != nil {
		return copied
	}
	return op
}

// readsLive finds the operators over a scan that must run only once.
func readsLive(op *plan.Op) (found bool) {
	plan.Walk([]*plan.Op{op}, func(under *plan.Op) {
		scan, ok := under.Spec.(*plan.Scan)
		found = found || (ok && scan.Live)
	})
	return found
}

// isVolatile finds the operators whose readers must all see the same values.
func isVolatile(op *plan.Op) bool {
	switch spec := op.Spec.(type) {
	case *plan.Project:
		return slices.ContainsFunc(spec.Exprs, (*expr.Expr).IsVolatile)
	case *plan.Filter:
		return slices.ContainsFunc(spec.Conditions, (*expr.Expr).IsVolatile)
	}
	return false
}

func withInputs(op *plan.Op, inputs []*plan.Op) *plan.Op {
	out := *op
	out.Inputs = inputs
	return &out
}

func at(op *plan.Op, err error) error {
	list := diag.At(op.Span, err)
	for _, d := range list {
		d.Node = op.Node
	}
	return list.Err()
}
