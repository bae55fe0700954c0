package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
)

// Run builds the pipeline's targets. None is changed unless all were computed. The report is nil only if the run did
// not start.
func (p *Pipeline) Run(ctx context.Context) (*Report, error) {
	reports, err := RunAll(ctx, []*Pipeline{p})
	if len(reports) == 0 {
		return nil, err
	}
	return reports[0], err
}

// RunAll runs pipelines side by side, each after those whose output it reads, within the least Memory that any of them
// is given. Those on Spark take turns, in one session while their settings agree.
//
// One that fails stops only those that wait for its output. All are checked before the first starts, except
// against the columns that are yet to be written. The reports are in an order in which they could have run one by one.
func RunAll(ctx context.Context, pipelines []*Pipeline) ([]*Report, error) {
	jobs, err := inOrder(pipelines)
	if err != nil || len(jobs) == 0 {
		return nil, invalid(err)
	}
	c := newCrew(ctx, jobs)
	defer c.close()
	if err := c.prepare(); err != nil {
		return nil, err
	}
	c.run()
	return c.outcome()
}

// job is one pipeline in a run of several.
type job struct {
	pipeline      *Pipeline
	reads, writes []pipeline.Access
	// after holds the jobs whose output this one reads.
	after []*job
	// follows says that another job writes one of its tables too, so a plan made early may be of an old version.
	follows bool
	// session is nil while the job holds nothing open.
	session *session
	roots   []*plan.Op
	started bool
	// wrong says that planning found it invalid after its run had begun.
	wrong bool
	// report is set when the job is over.
	report *Report
	err    error
}

// inOrder orders the pipelines by what they read and write, and otherwise keeps their order.
func inOrder(pipelines []*Pipeline) (ordered []*job, err error) {
	waiting := make([]*job, len(pipelines))
	for i, p := range pipelines {
		waiting[i] = &job{pipeline: p}
		waiting[i].reads, waiting[i].writes = p.graph.Accesses()
	}
	var problems diag.List
	for i, j := range waiting {
		for k, other := range waiting {
			if k != i && j.readsFrom(other) {
				j.after = append(j.after, other)
			}
			j.follows = j.follows || (k != i && j.sharesTable(other))
			if k < i {
				problems = append(problems, j.clashes(other)...)
			}
		}
	}
	for len(waiting) > 0 && len(problems) == 0 {
		next := slices.IndexFunc(waiting, func(j *job) bool {
			return !slices.ContainsFunc(j.after, func(other *job) bool { return slices.Contains(waiting, other) })
		})
		if next < 0 {
			return nil, cycleOf(waiting)
		}
		ordered = append(ordered, waiting[next])
		waiting = slices.Delete(waiting, next, next+1)
	}
	return ordered, problems.Err()
}

func cycleOf(jobs []*job) error {
	files := make([]string, len(jobs))
	for i, j := range jobs {
		files[i] = j.pipeline.file
	}
	return fmt.Errorf("none of these pipelines can run first, since each reads what another writes: %s", strings.Join(files, ", "))
}

func (j *job) readsFrom(other *job) bool {
	return slices.ContainsFunc(j.reads, func(read pipeline.Access) bool {
		// Two references to one table need no order.
		return slices.ContainsFunc(other.writes, func(w pipeline.Access) bool { return read.Includes(w) && (!read.Shared || !w.Shared) })
	})
}

func (j *job) sharesTable(other *job) bool {
	return slices.ContainsFunc(j.writes, func(w pipeline.Access) bool {
		return w.Table != "" && slices.ContainsFunc(other.writes, w.Includes)
	})
}

// locksOut reports whether the job writes a database file that the other uses.
func (j *job) locksOut(other *job) bool {
	return slices.ContainsFunc(j.writes, func(w pipeline.Access) bool {
		return slices.ContainsFunc(other.writes, w.Locks) || slices.ContainsFunc(other.reads, w.Locks)
	})
}

func (j *job) onSpark() bool { return j.pipeline.engine() == Spark }

func (j *job) usesDatabase() bool {
	return slices.ContainsFunc(slices.Concat(j.reads, j.writes), func(a pipeline.Access) bool { return a.Database != "" })
}

// clashes reports the places that both jobs write.
func (j *job) clashes(other *job) (problems diag.List) {
	for _, mine := range j.writes {
		if at := slices.IndexFunc(other.writes, mine.Clashes); at >= 0 {
			problems = append(problems, mine.Clash(other.writes[at], other.pipeline.file))
		}
	}
	return other.pipeline.workspace.config.Secrets.Diagnostics(j.pipeline.workspace.config.Secrets.Diagnostics(problems))
}

// checkEarly finds the errors that do not depend on what the jobs before will write.
func (j *job) checkEarly() error {
	if err := j.session.chooseEngine(); err != nil {
		return err
	}
	roots, err := j.session.lower(func(run pipeline.Run) ([]*plan.Op, error) {
		run.Warn = func(*diag.Diagnostic) {} // prepare gives them
		for _, other := range j.after {
			for _, read := range j.reads {
				if slices.ContainsFunc(other.writes, read.Includes) {
					run.Awaited = append(run.Awaited, read.Node)
				}
			}
		}
		return j.pipeline.graph.Targets(run)
	})
	if err != nil {
		return err
	}
	if len(roots)+len(j.writes) == 0 {
		return j.noTarget()
	}
	return j.vet(roots)
}

func (j *job) prepare() (err error) {
	if err := j.session.chooseEngine(); err != nil {
		return err
	}
	if j.roots, err = j.session.lower(j.pipeline.graph.Targets); err != nil {
		return err
	}
	if len(j.roots) == 0 {
		return j.noTarget()
	}
	return j.vet(j.roots)
}

// vet leaves a failure that is no fault of the pipeline for its run to meet, and record.
func (j *job) vet(roots []*plan.Op) error {
	err := j.session.vet(roots)
	if failure, ok := errors.AsType[*Error](err); ok && !failure.Invalid && j.session.ctx.Err() == nil {
		return nil
	}
	return err
}

func (j *job) noTarget() error {
	return invalid(diag.Errorf(diag.Span{}, "%s has no target, so a run would write nothing", j.pipeline.file).
		WithHint(`add a node with type = "target", or see a node's rows with weft preview`))
}

// rest closes what the job has open, and gives its memory back to the others.
func (j *job) rest() {
	if s := j.session; s != nil {
		s.end()
		held, _ := s.run.Budget.Used()
		s.run.Budget.Release(held)
		j.session, j.roots = nil, nil
	}
}

func (j *job) run() (report *Report, err error) {
	s := j.session
	s.started = time.Now().Add(-s.spent) // not counting the wait for its turn
	finish := s.record()
	defer func() { finish(report, err) }()
	s.noticed = s.notice()
	defer s.noticed()
	if j.roots == nil {
		err = j.prepare()
		failure, known := errors.AsType[*Error](err)
		j.wrong, err = known && failure.Invalid, afterWriting(err)
	}
	announced := s.announce(j.roots)
	defer func() { announced(report, err) }()
	if err == nil {
		err = s.build(j.roots)
	}
	if err == nil {
		s.keepLineage(s.lineageOf(j.roots, nil))
	}
	if report = s.report(s.outcome(err), s.spent); s.options.Profile {
		report.Timings = s.timings()
	}
	return report, err
}
