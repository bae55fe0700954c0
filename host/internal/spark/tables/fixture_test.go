package tables

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/align"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/internal/target"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is a workspace with one table.
type fixture struct {
	*testing.T
	lake   *lake.Lake
	env    *expr.Env
	random *rand.Rand
	// job is the latest.
	job *fakeJob
}

// run is one run of a pipeline.
type run struct {
	sync            plan.Sync
	schema          vec.Schema
	rows            vec.Batch
	sorted, refresh bool
	failIn          string
}

func newFixture(t *testing.T, seed uint64) *fixture {
	registry, settings := builtin.Registry(), expr.Settings{ANSI: true, Zone: time.UTC, Now: time.Unix(1e9, 0)}
	f := &fixture{T: t, env: expr.NewEnv(t.Context(), settings, registry.Functions), random: rand.New(rand.NewPCG(seed, 1))}
	f.lake = lake.New(must(config.OpenWorkspace(t.TempDir())), registry, config.DefaultSettings(), settings)
	t.Cleanup(f.lake.Close)
	return f
}

func batchOf(schema vec.Schema, rows ...[]any) vec.Batch {
	batch := vec.Batch{Rows: len(rows)}
	for i, field := range schema {
		b := vec.NewBuilder(field.Type)
		for _, row := range rows {
			b.AppendValue(row[i])
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return batch
}

func (f *fixture) plan(r run) *plan.Op {
	input := plan.NewScan("", format.InMemory(r.schema, r.rows))
	if r.sorted {
		input = plan.NewSort(input, []expr.SortKey{{Expr: expr.Ref(r.schema, 0), Descending: true}})
	}
	r.sync.Table = diag.NewText("table", "s.t")
	return must(target.Plan(f.Context(), target.Request{
		Request: align.Request{
			Input: input, Sync: r.sync, FullRefresh: r.refresh, Warn: func(diag.Span, string) {},
			SQL: sql.Options{Env: f.env, Scope: expr.ScopeOf("in", r.schema), Allow: plan.Scalars},
		},
		Lake: f.lake, Pipeline: lake.Owner{Domain: "default", Pipeline: "p"}, RunID: "run", Hide: func(text string) string { return text },
	}))
}

func (f *fixture) native(r run) (target.Outcome, error) {
	stages, err := engine.Run(f.Context(), []*plan.Op{f.plan(r)}, engine.Options{Workers: 2})
	if err != nil {
		return target.Outcome{}, err
	}
	return f.commit(stages[0])
}

func (f *fixture) commit(stage plan.Stage) (target.Outcome, error) {
	defer stage.Abort()
	err := stage.Commit(f.Context())
	outcome, _ := target.OutcomeOf(stage)
	return outcome, err
}

func (f *fixture) split(r run) (target.Outcome, error) {
	op := f.plan(r)
	f.job = &fakeJob{random: f.random, replayed: f.plan(r), views: map[string][]vec.Batch{}, failIn: r.failIn}
	rows, partitions := f.compute(op.Inputs[0]), make([]vec.Batch, fakeTasks)
	for i := range partitions {
		partitions[i] = rows.Slice(i*rows.Rows/fakeTasks, (i+1)*rows.Rows/fakeTasks)
	}
	opened := must(Open(f.Context(), f.job, op))
	if err := opened.Fill(f.Context(), f.job.view(op.Inputs[0].Schema, partitions)); err != nil {
		opened.Stage().Abort()
		return target.Outcome{}, err
	}
	return f.commit(opened.Stage())
}

func (f *fixture) compute(op *plan.Op) vec.Batch {
	var batches []vec.Batch
	keep := flow.InOrder(func(batch vec.Batch) error { batches = append(batches, batch); return nil })
	if err := flow.Run(f.Context(), op, engine.Options{}, flow.ChunkRows, keep); err != nil {
		f.Fatal(err)
	}
	return vec.ConcatBatches(op.Schema, batches)
}

func (f *fixture) table() *lake.Table { return must(f.lake.ByName(f.Context(), "s.t")) }

func (f *fixture) files() []table.File { return must(f.table().Latest.Files(f.Context())) }

// rows are in the order in which they are shown.
func (f *fixture) rows() []string {
	return vectest.Rows(f.compute(plan.NewScan("", f.table().Latest.Read(f.files()))))
}

// stored lists every file in the table's folder.
func (f *fixture) stored() (locations []string) {
	location := must(f.lake.DefaultLocation("s.t"))
	for _, info := range must(must(f.lake.Store(f.Context(), location)).List(f.Context(), location, true)) {
		locations = append(locations, info.Location)
	}
	return locations
}

// strays are the data and state files that no version has held.
func (f *fixture) strays() []string {
	t, held := f.table(), ""
	for _, version := range must(t.History(f.Context())) {
		snapshot := must(t.Version(f.Context(), version.Number))
		for _, file := range must(snapshot.Files(f.Context())) {
			held += file.Path
		}
		held += fmt.Sprint(must(lake.RecordOf(snapshot)).State)
	}
	return slices.DeleteFunc(f.stored(), func(location string) bool {
		name, kind, _ := strings.Cut(path.Base(location), ".")
		isLog := strings.Contains(location, "_delta_log")
		return isLog || !slices.Contains([]string{"parquet", "data", "remembered", "attempt"}, kind) || strings.Contains(held, name)
	})
}
