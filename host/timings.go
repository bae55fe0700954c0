package host

import (
	"context"
	"slices"
	"time"

	"github.com/weft/weft/host/internal/explain"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Timings say where a run's time and memory went.
type Timings struct {
	Phases
	// PeakBytes is the most that the run held at once of its share of Memory. Batches in flight are not counted.
	PeakBytes int64
	// Plan is the plan that ran, as Explain shows it.
	Plan string
	// Operators are those of the plan, inputs first.
	Operators []OperatorReport
}

// Phases are the parts of a run's Elapsed time.
type Phases struct {
	// Inference is opening the sources to learn their columns, and Planning the rest of making the plan.
	Inference, Planning, Execution, Commit time.Duration
}

// OperatorReport is one operator's part in a run.
type OperatorReport struct {
	Node, Description string
	// Inputs are positions among the operators.
	Inputs                       []int
	RowsIn, RowsOut, RowsSkipped int64
	SpilledBytes, PeakBytes      int64
	// Busy is the operator's own time, summed over workers.
	Busy time.Duration
}

// timed starts a clock, and returns the function that adds its time to a phase.
func timed(phase *time.Duration) (stop func()) {
	start := time.Now()
	return func() { *phase += time.Since(start) }
}

// timings describes a session whose steps are over.
func (s *session) timings() *Timings {
	t := &Timings{Phases: s.phases}
	t.Planning = s.spent - t.Inference - t.Execution - t.Commit
	_, t.PeakBytes = s.run.Budget.Used()
	stats := s.stats.Snapshot()
	ops := make([]*plan.Op, len(stats))
	for i, op := range stats {
		ops[i] = op.Op
	}
	shown := s.withoutSecrets(ops)
	for i, op := range stats {
		report := OperatorReport{
			Node: op.Op.Node, Description: s.secrets.Text(explain.Describe(shown[i])), RowsIn: op.RowsIn, RowsOut: op.RowsOut,
			RowsSkipped: op.RowsSkipped, SpilledBytes: op.SpilledBytes, PeakBytes: op.PeakBytes, Busy: op.Busy,
		}
		if len(op.Op.Inputs) == 0 {
			report.RowsIn = op.RowsOut + op.RowsSetAside
		}
		for _, input := range op.Op.Inputs {
			report.Inputs = append(report.Inputs, slices.Index(ops, input))
		}
		t.Operators = append(t.Operators, report)
	}
	t.Plan = s.secrets.Text(explain.Text(slices.DeleteFunc(shown, func(op *plan.Op) bool { return !isWrite(op) })))
	return t
}

// Analyze runs the plan that Explain shows, and drops the rows that reach its ends. It opens no target, moves no mark
// and records no run. The report has Timings, and is nil only if the plan did not start. It needs the native engine.
func (p *Pipeline) Analyze(ctx context.Context) (*Report, error) {
	if p.engine() != Native {
		return nil, p.untimed("an analysis")
	}
	s := p.begin(ctx)
	defer s.end()
	roots, err := s.ends()
	if err != nil {
		return nil, err
	}
	for i, root := range roots {
		roots[i] = dropping(root)
	}
	err = s.failure(s.step(Running, func() error {
		bound, err := marks.NewDry(s.run.Env, s.run.Pins).Bind(roots)
		if err == nil {
			_, err = s.runPlan(bound)
		}
		return err
	}), false)
	report := s.report(s.outcome(err), s.spent)
	report.Timings = s.timings()
	return report, err
}

// dropping returns a Write that takes the rows that an end of a plan would write or give, and keeps none.
func dropping(end *plan.Op) *plan.Op {
	open := func(context.Context) (plan.Stage, error) { return unstaged{dropped{}}, nil }
	write, ok := end.Spec.(*plan.Write)
	if !ok {
		return inPlaceOf(end, plan.NewWrite(end, "nothing", open))
	}
	op, spec := *end, *write
	op.Spec, spec.Open = &spec, open
	return &op
}

type dropped struct{}

func (dropped) ChunkRows() int { return vec.DefaultBatchRows }
func (dropped) Close() error   { return nil }

func (dropped) Encode(batches []vec.Batch) (func() error, error) {
	for _, batch := range batches {
		batch.Flat() // a view's work is done only when it is read
	}
	return func() error { return nil }, nil
}
