package dbsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/internal/target"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

const (
	leaseParts = 2
	// tidyTime bounds the dropping of staging tables, which goes on when a run is cancelled.
	tidyTime = 30 * time.Second
)

// stage is a change that is being staged. No transaction stays open between its methods, so targets that share a
// database never wait for each other.
type stage struct {
	*job
	ctx   context.Context
	space *spill.Space
	store *spill.Store
	input *staged
	// rows and memory are the edits of the table, and of its remembered rows if it has any.
	rows, memory *edits
	// replaced is the least number of rows that an insert overwrite must remove.
	replaced int64
	// described has the database's own words for the types of new columns.
	described *database.Table
	made      []database.Name
	outcome   target.Outcome
}

// edits are what a commit does to a table, in this order.
type edits struct {
	table                database.Name
	gone, updated, added *staged
}

func (j *job) open(ctx context.Context) (plan.Stage, error) {
	j.Engine.Workers, j.Engine.BatchRows = cmp.Or(j.Engine.Workers, runtime.GOMAXPROCS(0)), cmp.Or(j.Engine.BatchRows, vec.DefaultBatchRows)
	s := &stage{job: j, ctx: ctx, space: &spill.Space{
		Budget: j.Engine.Budget, Dir: j.Engine.SpillDir, Workers: j.Engine.Workers, BatchRows: j.Engine.BatchRows,
	}}
	s.store = s.space.NewStore(leaseParts)
	if s.input = s.newStaged(j.columns, nil); j.aligned.Properties.Mode == table.InsertOverwrite {
		s.input.keys = j.aligned.Keys
	}
	return s, nil
}

func (*stage) ChunkRows() int { return flow.ChunkRows }

func (s *stage) Encode(batches []vec.Batch) (func() error, error) {
	return flow.InOrder(s.input.add)(batches)
}

// Close fills the staging tables.
func (s *stage) Close() error {
	if err := s.enrol(s.ctx); err != nil {
		return err
	}
	return s.orConflict(s.prepare())
}

func (s *stage) prepare() (err error) {
	s.rows = &edits{table: s.name, gone: s.newKeys(nil), updated: s.newKeys(nil), added: s.input}
	switch s.outcome.Inserted = s.input.Rows; {
	case s.aligned.Rules != nil:
		err = s.merge()
	case s.input.patterns[strings.Repeat(string(isNull), len(s.input.keys))]:
		err = fmt.Errorf("a row's natural key is all NULL: %s", strings.Join(s.aligned.Properties.NaturalKeys, ", "))
	default:
		err = s.countReplaced()
	}
	if err != nil {
		return err
	}
	if err := s.loadEdits(s.rows); err != nil {
		return err
	}
	if err := s.loadEdits(s.memory); err != nil {
		return err
	}
	if len(s.input.keys) > 0 && s.input.Rows > 0 {
		if err := s.checkSpelling(s.input); err != nil {
			return err
		}
	}
	return s.describeNew()
}

func (s *stage) loadEdits(e *edits) error {
	if e == nil {
		return nil
	}
	for _, rows := range []*staged{e.gone, e.updated, e.added} {
		if rows.Rows > 0 {
			if err := s.load(rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// describeNew learns from a staging table how the database will describe the columns that the table gets.
func (s *stage) describeNew() error {
	if s.keepsColumns() && len(s.newColumns()) == 0 {
		return nil
	}
	if s.rows.added.Rows == 0 {
		if err := s.load(s.rows.added); err != nil {
			return err
		}
	}
	described, err := s.DB.Describe(s.ctx, s.rows.added.name)
	s.described = &described
	return err
}

// orConflict tells whether a failure that surely committed nothing is worth planning again: another run has committed,
// and may have dropped the staging tables, or the fault is passing.
func (s *stage) orConflict(err error) error {
	if err == nil || errors.Is(err, table.ErrConflict) || s.ctx.Err() != nil {
		return err
	}
	if revision, unknown := s.readRevision(s.ctx); unknown == nil && revision != s.revision {
		return s.conflict()
	}
	if s.DB.Passing(err) {
		return passingFault{err}
	}
	return err
}

// passingFault is tried again as a conflict is.
type passingFault struct{ error }

func (passingFault) Is(other error) bool { return other == table.ErrConflict }

// Outcome implements target.Reporter.
func (s *stage) Outcome() target.Outcome { return s.outcome }

// Abort also ends a stage that was committed.
func (s *stage) Abort() {
	if s.space == nil {
		return
	}
	s.space.Close()
	s.space = nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), tidyTime)
	defer cancel()
	for _, name := range s.made {
		_ = s.exec(ctx, "DROP TABLE IF EXISTS "+name.SQL(s.DB)) // the next commit takes one that stays
	}
}
