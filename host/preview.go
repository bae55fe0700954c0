package host

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/spark"
	"github.com/weft/weft/host/internal/spark/bundle"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Preview asks for a node's rows.
type Preview struct {
	// Node is the last in the file by default. For a target, the rows are those that it would be given.
	Node string
	// Limit is the most rows wanted, or 0 for all.
	Limit int64
	// Open returns the writer that takes the rows. It is called once the pipeline is known to be valid.
	Open func(schema vec.Schema, settings expr.Settings) (format.Writer, error)
}

// Preview computes a node's rows, and returns how many it gave. It opens only what the node needs, and writes no target.
func (p *Pipeline) Preview(ctx context.Context, preview Preview) (int64, error) {
	s := p.begin(ctx)
	defer s.end()
	if err := s.chooseEngine(); err != nil {
		return 0, err
	}
	s.sparks = &spark.Sessions{}
	defer s.sparks.Close()
	s.goal = bundle.Goal{Preview: true, Node: preview.Node, Limit: preview.Limit}
	rows, err := s.rows(preview.Node)
	if err != nil {
		return 0, err
	}
	roots := []*plan.Op{s.previewOf(rows, preview)}
	if err := s.vet(roots); err != nil {
		return 0, err
	}
	if err := s.execute(roots); err != nil {
		return 0, err
	}
	operators := s.figures()
	return operators[len(operators)-1].RowsOut, nil
}

// previewOf returns the Write operator that gives a preview its rows.
func (s *session) previewOf(rows *plan.Op, preview Preview) *plan.Op {
	if preview.Limit > 0 {
		rows = inPlaceOf(rows, plan.NewLimit(rows, preview.Limit))
	}
	return inPlaceOf(rows, plan.NewWrite(rows, "preview", func(context.Context) (plan.Stage, error) {
		writer, err := preview.Open(rows.Schema, s.run.Env.Settings)
		return unstaged{writer}, err
	}))
}

// inPlaceOf counts an operator that the host adds as part of the node under it.
func inPlaceOf(under, op *plan.Op) *plan.Op {
	op.Node, op.Span = under.Node, under.Span
	return op
}

// unstaged is a writer whose rows are seen as they come.
type unstaged struct{ format.Writer }

func (unstaged) Commit(context.Context) error { return nil }
func (unstaged) Abort()                       {}
