package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/weft/weft/host/internal/audit"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/merge"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/internal/profile"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Outcome is what a commit did to a table.
type Outcome struct {
	Table   string
	Version int64
	// Changed is false if no version was made.
	Changed bool
	rules.Counts
	SchemaChanges []string
	// Before is the zero Shape for a new table.
	Before, After audit.Shape
}

// Reporter is the stage of a table.
type Reporter interface{ Outcome() Outcome }

func (s *stage) Outcome() Outcome { return s.outcome }

// OutcomeOf returns the outcome of a committed stage, if it is a table's.
func OutcomeOf(committed plan.Stage) (Outcome, bool) {
	if s, ok := committed.(Reporter); ok {
		return s.Outcome(), true
	}
	return Outcome{}, false
}

// stage is a version that is being written.
type stage struct {
	*target
	*merge.Writer
	ctx     context.Context
	release func()
	// statistics is nil unless the table keeps them.
	statistics *profile.Gatherer
	// unclaimed are the state files that no commit can hold.
	unclaimed []string
	outcome   Outcome
}

func (t *target) job() merge.Job {
	a := t.aligned
	job := merge.Job{
		Place: t.table.Place, Table: t.table.Table, Base: t.table.Latest, Definition: a.Definition, Operation: a.Properties.Mode,
		Keys: a.Keys, Rules: a.Rules, KeyedPartitions: a.KeyedPartitions, SortBy: a.SortBy, Rebuild: a.Rebuild,
		AllowEmpty: t.Sync.AllowEmpty, ByPartition: t.ByPartition, Env: t.SQL.Env, Engine: t.Engine,
	}
	if t.table.Record != nil {
		job.Memory = t.table.Record.Memory
	}
	return job
}

// gatherer is nil unless the table keeps statistics.
func (t *target) gatherer() *profile.Gatherer {
	if a := t.aligned; a.Properties.MetadataRetention > 0 {
		return profile.New(a.Definition.Schema[:a.Measured])
	}
	return nil
}

func (t *target) open(ctx context.Context) (_ plan.Stage, err error) {
	s := &stage{target: t, ctx: context.WithoutCancel(ctx), statistics: t.gatherer()}
	if t.table.Record != nil {
		if err := t.table.Repair(ctx); err != nil {
			return nil, err
		}
	}
	if s.release, err = t.table.Lease(ctx); err != nil {
		return nil, err
	}
	if s.Writer, err = merge.Open(ctx, t.job()); err != nil {
		s.release()
		t.table.Tidy(s.ctx)
		return nil, s.orConflict(err)
	}
	return s, nil
}

func (s *stage) Encode(batches []vec.Batch) (func() error, error) {
	if s.statistics != nil {
		s.statistics.Add(batches)
	}
	return s.Writer.Encode(batches)
}

func (s *stage) Close() error { return s.orConflict(s.Writer.Close()) }

// orConflict tells a file that is lost from one that a later version has replaced.
func (s *stage) orConflict(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(s.overtaken(), err)
	}
	return err
}

// overtaken returns a conflict if the version that the stage builds on is no longer the latest.
func (s *stage) overtaken() error {
	if s.table.Latest != nil {
		if latest, unknown := s.table.Snapshot(s.ctx, table.Latest); unknown == nil && latest.Version() != s.table.Latest.Version() {
			return fmt.Errorf("%w %s", table.ErrConflict, s.table.Place.Name)
		}
	}
	return nil
}

func (s *stage) Commit(ctx context.Context) error {
	result := s.Result()
	marks, moved, err := s.nextMarks(ctx)
	if err != nil {
		return err
	}
	record := s.record(result, marks)
	s.outcome = Outcome{
		Table: s.table.Place.Name, Counts: result.Counts, SchemaChanges: s.schemaChanges(),
		Changed: result.Changed || moved || s.table.Record == nil || !sameJSON(record.Properties, s.table.Record.Properties),
	}
	s.outcome.After = audit.Shape{
		Name: record.Name, Format: record.Format, Location: s.table.Place.Location, Owner: record.Owner,
		Properties: &record.Properties, Columns: s.aligned.Definition.Schema,
	}
	if s.table.Latest != nil {
		s.outcome.Before = audit.ShapeOf(s.table)
	}
	if s.outcome.Changed {
		err = s.commit(ctx, result, record)
	} else {
		s.outcome.Version = s.table.Latest.Version()
		err = s.table.Index(ctx, s.table.Record, s.outcome.Version)
	}
	if err == nil && s.statistics != nil && result.Rows > 0 {
		err = s.table.Profile(ctx, s.RunID, s.statistics.Columns(record.Time, s.Hide), record.Properties.MetadataRetention)
	}
	if errors.Is(err, lake.ErrUnindexed) {
		s.Warn(s.Sync.Table.Span, err.Error())
		return nil
	}
	return err
}

func (s *stage) commit(ctx context.Context, result merge.Result, record *lake.Record) (err error) {
	operation, summary := s.aligned.Properties.Mode, map[string]string{"run_id": s.RunID, "pipeline": s.Pipeline.Pipeline}
	if s.aligned.Rebuild {
		operation = table.Overwrite
	}
	for name, count := range s.outcome.Named() {
		summary[name] = strconv.FormatInt(count, 10)
	}
	s.outcome.Version, err = s.table.Commit(ctx, result.Change, table.Commit{
		Add: result.Add, Remove: result.Remove, Operation: operation, Summary: summary, Time: record.Time,
	}, record)
	if !errors.Is(err, table.ErrConflict) {
		s.unclaimed = nil
	}
	return err
}

// Named returns the counts by their names.
func (o Outcome) Named() map[string]int64 {
	return map[string]int64{"inserted": o.Inserted, "updated": o.Updated, "deleted": o.Deleted, "unchanged": o.Unchanged}
}

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // plain structs cannot fail
	second, _ := json.Marshal(b)
	return slices.Equal(first, second)
}

func (s *stage) record(result merge.Result, marks map[string]lake.Blob) *lake.Record {
	record := &lake.Record{
		Name: s.table.Place.Name, Format: s.table.Format.Name, Owner: s.Pipeline, Side: s.Sync.Side,
		Properties: lake.Properties(s.aligned.Properties), Made: s.aligned.Made,
		Marks: marks, Memory: result.Memory, State: slices.Clone(result.State), RunID: s.RunID, Time: s.SQL.Env.Now,
	}
	if before := s.table.Record; before != nil && s.Sync.Reference {
		record.Owner, record.Side, record.Properties = before.Owner, before.Side, before.Properties
	} else if before != nil {
		record.Owner = before.Owner
	}
	for _, mark := range marks {
		if mark.File != "" {
			record.State = append(record.State, mark.File)
		}
	}
	slices.Sort(record.State)
	return record
}

func (s *stage) schemaChanges() (changes []string) {
	if s.Stored == nil {
		return nil
	}
	before, after := s.Stored.Definition.Schema, s.aligned.Definition.Schema
	for _, field := range after {
		if at := before.Index(field.Name); at < 0 {
			changes = append(changes, s.Hide("added "+field.Name+" "+field.Type.String()))
		} else if !before[at].Type.Equal(field.Type) {
			changes = append(changes, s.Hide("changed "+field.Name+" to "+field.Type.String()))
		}
	}
	for _, field := range before {
		if after.Index(field.Name) < 0 {
			changes = append(changes, s.Hide("dropped "+field.Name))
		}
	}
	return changes
}

// Abort also ends a stage that was committed.
func (s *stage) Abort() {
	if s.release == nil {
		return
	}
	s.Writer.Abort()
	for _, location := range s.unclaimed {
		_ = s.table.Place.Store.Delete(s.ctx, location) // a vacuum takes one that stays
	}
	s.release()
	if s.release = nil; s.table.Latest == nil {
		s.table.Tidy(s.ctx)
	}
}
