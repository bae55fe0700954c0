package job

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
)

// ledger keeps what has been counted and said.
type ledger struct {
	mutex  sync.Mutex
	counts map[worker.Counter]step.Figures

	// warned and logged keep what is computed again from being said again.
	warned map[string]bool
	logged map[[2]int]bool
}

// settle takes a count over all tasks. Spark may count the same rows for several queries, and under a limit only some.
func (l *ledger) settle(counter worker.Counter, figures step.Figures) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.counts == nil {
		l.counts = map[worker.Counter]step.Figures{}
	}
	l.counts[counter] = greatest(l.counts[counter], figures)
}

func greatest(before, figures step.Figures) step.Figures {
	most := step.Figures{
		RowsOut: max(before.RowsOut, figures.RowsOut), RowsSkipped: max(before.RowsSkipped, figures.RowsSkipped),
		RowsSetAside: max(before.RowsSetAside, figures.RowsSetAside), Broken: make([]int64, max(len(before.Broken), len(figures.Broken))),
	}
	copy(most.Broken, before.Broken)
	for rule, rows := range figures.Broken {
		most.Broken[rule] = max(most.Broken[rule], rows)
	}
	return most
}

// Tally adds to an operator's figures what the client knows.
func (j *Job) Tally(op *plan.Op, figures step.Figures) {
	j.ledger.settle(worker.Counter{ID: j.newID(), Op: j.Number(op)}, figures)
}

// Count counts rows as they pass. Those of a worker are counted there, so that they can still be fused.
func (j *Job) Count(ctx context.Context, op *plan.Op, rows step.Relation) (step.Relation, error) {
	counter, from := worker.Counter{ID: j.newID(), Op: j.Number(op)}, j.flows[rows.View]
	j.ledger.settle(counter, step.Figures{})
	switch {
	case j.Dry():
		return rows, nil
	case from != nil && from.isStaged():
		j.ledger.settle(counter, step.Figures{RowsOut: from.rows()})
		return rows, nil
	}
	counted := rows
	counted.View = j.newView(op)
	if from != nil {
		j.flows[counted.View] = from.counted(counter)
		return counted, nil
	}
	j.observed[counted.View] = counter
	return counted, j.call(ctx, op, func(driver step.Driver) error { return driver.Observe(ctx, counted.View, rows.View) })
}

// CountGroups adds up the sizes of groups as they pass.
func (j *Job) CountGroups(ctx context.Context, op *plan.Op, groups step.Relation, column int) (step.Relation, error) {
	counter := worker.Counter{ID: j.newID(), Op: j.Number(op)}
	if j.ledger.settle(counter, step.Figures{}); j.Dry() {
		return groups, nil
	}
	counted, sizes := groups, sparksql.Columns(groups.Schema)[column]
	counted.View = j.newView(op)
	j.observed[counted.View] = counter
	return counted, j.call(ctx, op, func(driver step.Driver) error { return driver.ObserveSum(ctx, counted.View, groups.View, sizes) })
}

// Stats returns the figures of every operator, inputs first. Any goroutine may call it at any time.
func (j *Job) Stats() []engine.OpStats {
	counted := map[int]step.Figures{}
	j.ledger.mutex.Lock()
	for counter, figures := range j.ledger.counts {
		counted[counter.Op] = worker.Sum(counted[counter.Op], figures)
	}
	j.ledger.mutex.Unlock()
	all := make([]engine.OpStats, len(j.options.Ops))
	for number, op := range j.options.Ops {
		figures, known := counted[number]
		s := engine.OpStats{Op: op, RowsOut: figures.RowsOut, RowsSkipped: figures.RowsSkipped, RowsSetAside: figures.RowsSetAside}
		for _, input := range op.Inputs {
			s.RowsIn += all[j.numbers[input]].RowsOut
		}
		switch spec := op.Spec.(type) {
		case *plan.Rejected:
			s.RowsIn, s.RowsOut, known = 0, all[j.numbers[op.Inputs[0]]].RowsSetAside, true
		case *plan.Lookup:
			s.RowsOut, known = all[j.numbers[op.Inputs[0]]].RowsOut, true
		case *plan.Check:
			s.Broken = make([]int64, len(spec.Rules))
			copy(s.Broken, figures.Broken)
			known = known && spec.OnFail != plan.FailRun && spec.OnFail != plan.KeepRow
		}
		if !known {
			s.RowsOut = s.RowsIn
		}
		all[number] = s
	}
	return all
}

// collect computes a view of reports and returns them in order. It takes in all that was counted and said on the way.
func (j *Job) collect(ctx context.Context, op *plan.Op, view string) ([]worker.Report, error) {
	var collected step.Collected
	var left [][]byte
	err := j.call(ctx, op, func(driver step.Driver) (err error) {
		if collected, err = driver.Collect(ctx, view); ctx.Err() == nil {
			var readErr error
			left, readErr = j.reportsLeft(ctx)
			err = cmp.Or(err, readErr)
		}
		return err
	})
	for view, rows := range collected.Observed {
		if counter, ok := j.observed[view]; ok {
			j.ledger.settle(counter, step.Figures{RowsOut: rows})
		}
	}
	passing, passingErr := parseReports(left)
	own, ownErr := parseReports(collected.Values)
	j.hear(slices.Concat(passing, own))
	return own, cmp.Or(err, passingErr, ownErr)
}

func parseReports(texts [][]byte) ([]worker.Report, error) {
	reports := make([]worker.Report, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal(text, &reports[i]); err != nil {
			return nil, fmt.Errorf("the report of a task cannot be read: %w", err)
		}
	}
	slices.SortStableFunc(reports, func(a, b worker.Report) int { return cmp.Or(a.Chain-b.Chain, a.Partition-b.Partition) })
	return reports, nil
}

// hear takes in the reports of one query. A stage that was fused into two chains still counts once. Of the
// attempts of a task the fullest counts, since one that Spark gave up may take the rows that it had for all of them.
func (j *Job) hear(reports []worker.Report) {
	type count struct {
		worker.Counter
		chain, partition int
	}
	byTask, byChain := map[count]step.Figures{}, map[count]step.Figures{}
	for _, report := range reports {
		for _, tally := range report.Tallies {
			own := count{tally.Counter, report.Chain, report.Partition}
			byTask[own] = greatest(byTask[own], tally.Figures)
		}
		j.repeat(report)
	}
	for own, figures := range byTask {
		own.partition = 0
		byChain[own] = worker.Sum(byChain[own], figures)
	}
	for own, figures := range byChain {
		j.ledger.settle(own.Counter, figures)
	}
}

// repeat passes on a task's warnings and logs.
func (j *Job) repeat(report worker.Report) {
	l, o := &j.ledger, &j.options
	if l.warned == nil {
		l.warned, l.logged = map[string]bool{}, map[[2]int]bool{}
	}
	for _, problem := range report.Warnings {
		if warning := problem.Diagnostic(o.Ops); o.Warn != nil && !l.warned[warning.Error()] {
			l.warned[warning.Error()] = true
			o.Warn(warning)
		}
	}
	if task := [2]int{report.Chain, report.Partition}; o.Log != nil && !l.logged[task] {
		l.logged[task] = true
		for _, log := range report.Logs {
			o.Log(log.Extension, log.Node, log.Entry)
		}
	}
}
