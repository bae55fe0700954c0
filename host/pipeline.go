package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/explain"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/internal/optimize"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/internal/spark"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Pipeline is a loaded pipeline file. Each call opens its sources afresh, and calls may run side by side.
type Pipeline struct {
	workspace *Workspace
	file      string
	graph     *pipeline.Graph
	options   Options
}

// Info describes a pipeline.
type Info struct {
	// File is the path that the pipeline was loaded by.
	File, Name, Domain, Comment string
	Tags                        []string
	// Nodes are the nodes' names, in the order of the file.
	Nodes []string
}

// Info describes the pipeline.
func (p *Pipeline) Info() Info {
	file, hide := p.graph.File, p.workspace.config.Secrets.Text
	info := Info{File: p.file, Name: hide(file.Name), Domain: hide(file.Domain), Comment: hide(file.Comment)}
	for _, tag := range file.Tags {
		info.Tags = append(info.Tags, hide(tag))
	}
	info.Nodes = slices.Clone(p.graph.Names())
	return info
}

func (p *Pipeline) hasSameFile(other *Pipeline) bool {
	return p.graph.File.Path == other.graph.File.Path
}

// Check reports every error that can be found from the schemas of the pipeline's sources. A table or local file that is
// missing, but that one of the others writes, gets a warning instead, and its columns are not checked. For Spark it
// also reports what cannot run there, and starts none.
func (p *Pipeline) Check(ctx context.Context, others ...*Pipeline) error {
	s := p.begin(ctx)
	defer s.end()
	return s.check(others)
}

func (s *session) check(others []*Pipeline) error {
	p := s.Pipeline
	if err := s.chooseEngine(); err != nil {
		return err
	}
	s.warnOfUnreachable()
	var rivals diag.List
	for _, other := range others {
		if !p.hasSameFile(other) {
			s.await(other)
			rivals = append(rivals, p.rivalry(other)...)
		}
	}
	lower := p.graph.Targets
	if s.cluster != nil && !p.graph.HasTarget() {
		lower = p.graph.Ends
	}
	roots, err := s.lower(lower)
	if err == nil {
		err = s.vet(roots)
	}
	if err != nil {
		return err
	}
	for _, d := range rivals {
		d.Severity = diag.Warning
		s.run.Warn(d)
	}
	return nil
}

// rivalry reports the tables that only the first of two pipelines to run can build.
func (p *Pipeline) rivalry(other *Pipeline) diag.List {
	_, mine := p.graph.Accesses()
	_, theirs := other.graph.Accesses()
	mine = slices.DeleteFunc(mine, func(w pipeline.Access) bool { return w.Table == "" })
	return (&job{pipeline: p, writes: mine}).clashes(&job{pipeline: other, writes: theirs})
}

// await sets aside the nodes that read a file which is missing until another pipeline has run.
func (s *session) await(other *Pipeline) {
	_, writes := other.graph.Accesses()
	reads, _ := s.graph.Accesses()
	for _, read := range reads {
		if slices.ContainsFunc(writes, func(w pipeline.Access) bool { return read.Includes(w) && s.awaits(read, w) }) {
			d := diag.Warningf(read.Path.Span, "the columns of %s cannot be checked until %s has run", read.Path.Value, other.file)
			d.Node, s.run.Awaited = read.Node, append(s.run.Awaited, read.Node)
			s.run.Warn(d)
		}
	}
}

// awaits reports whether a read finds nothing until a write is done.
func (s *session) awaits(read, write pipeline.Access) bool {
	if write.Database != "" {
		db, err := s.run.Databases.Open(read.Connection)
		if err == nil {
			_, err = db.Describe(s.ctx, write.Relation)
		}
		return errors.Is(err, database.ErrNoTable) && (!read.Shared || !write.Shared)
	}
	if write.Table == "" {
		return write.IsMissing()
	}
	_, err := s.run.Lake.ByName(s.ctx, write.Table)
	return errors.Is(err, table.ErrNoTable) && (!read.Shared || !write.Shared)
}

// Schema returns the columns that a node gives, or a target takes. The node "" is the last in the file.
func (p *Pipeline) Schema(ctx context.Context, node string) (vec.Schema, error) {
	s := p.begin(ctx)
	defer s.end()
	rows, err := s.rows(node)
	if err != nil {
		return nil, err
	}
	return s.withoutSecretNames(rows.Schema), nil
}

func (s *session) withoutSecretNames(schema vec.Schema) vec.Schema {
	schema = slices.Clone(schema)
	for i := range schema {
		schema[i].Name = s.secrets.Text(schema[i].Name)
	}
	return schema
}

// PlanFormat is a way to show a plan.
type PlanFormat string

// The ways to show a plan.
const (
	PlanText    PlanFormat = "text"
	PlanMermaid PlanFormat = "mermaid"
	// PlanSQL is what Spark would be given.
	PlanSQL PlanFormat = "sql"
)

// Explain returns the optimised plan of the pipeline's targets or, if it has none, of the nodes that no other reads.
// For Spark, the text ends with what runs in weft's worker.
func (p *Pipeline) Explain(ctx context.Context, as PlanFormat) (string, error) {
	show := map[PlanFormat]func([]*plan.Op) string{PlanText: explain.Text, PlanMermaid: explain.Mermaid}[as]
	s := p.begin(ctx)
	defer s.end()
	choose := s.chooseEngine
	switch {
	case as == PlanSQL && p.options.Engine == Native:
		return "", invalid(errors.New("the native engine runs no SQL, so only a plan for Spark can be shown as that"))
	case as == PlanSQL:
		choose = s.chooseSpark
	case show == nil:
		return "", invalid(fmt.Errorf("a plan cannot be shown as %q", as))
	}
	if err := choose(); err != nil {
		return "", err
	}
	roots, err := s.ends()
	if err != nil {
		return "", err
	}
	if roots, err = marks.NewDry(s.run.Env, s.run.Pins).Bind(roots); err != nil {
		return "", s.failure(err, false)
	}
	roots = s.optimize(roots)
	steps, err := s.rehearse(roots)
	if err != nil {
		return "", err
	}
	if as == PlanSQL {
		return s.secrets.Text(spark.Script(sparksql.Session(s.run.Env.Settings), steps)), nil
	}
	text := show(s.withoutSecrets(roots))
	if as == PlanText && s.cluster != nil {
		text += "\n" + spark.WorkerSteps(steps)
	}
	return s.secrets.Text(text), nil
}

// ends lowers the targets or, if there is none, the nodes that no other reads.
func (s *session) ends() ([]*plan.Op, error) {
	roots, err := s.lower(s.graph.Ends)
	if slices.ContainsFunc(roots, isWrite) {
		roots = slices.DeleteFunc(roots, func(op *plan.Op) bool { return !isWrite(op) })
	}
	return roots, err
}

// withoutSecrets hides the constants computed from secrets, which no longer look like them but stand in their place.
func (s *session) withoutSecrets(ops []*plan.Op) []*plan.Op {
	return optimize.HideLiterals(ops, func(literal *expr.Expr) bool { return s.secrets.Covers(literal.Span) })
}

func isWrite(op *plan.Op) bool {
	_, ok := op.Spec.(*plan.Write)
	return ok
}
