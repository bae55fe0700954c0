package job_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/spark/job"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

var words = vec.Schema{{Name: "word", Type: vec.String.Type()}}

// spell emits its part as a row.
func spell(_ context.Context, task step.Task) error {
	task.Tally(task.Op(), step.Figures{RowsOut: 1})
	task.Note(task.Part())
	return task.Emit(0, vec.Batch{Columns: []*vec.Column{vec.Of(words[0].Type, string(task.Part()))}, Rows: 1})
}

func spelling(op *plan.Op, parts ...string) step.Work {
	work := step.Work{Action: "spell", Op: op, Outputs: []vec.Schema{words}}
	for _, part := range parts {
		work.Parts = append(work.Parts, []byte(part))
	}
	return work
}

func fetch(t *testing.T, j *job.Job, op *plan.Op, rows step.Relation) (batches []vec.Batch) {
	t.Helper()
	dataset, err := j.Fetch(t.Context(), op, rows, len(rows.Schema))
	must(t, err)
	must(t, format.Each(t.Context(), dataset, format.Request{Columns: format.AllColumns(rows.Schema)}, func(batch vec.Batch) error {
		batches = append(batches, batch)
		return nil
	}))
	return batches
}

func TestEveryTypeComesBackFromStaging(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	number := vec.Field{Name: "n", Type: vec.Int32.Type()}
	odd := vec.Schema{
		{Type: vec.StructOf(number, number)}, {Type: vec.StructOf()}, {Type: vec.ArrayOf(vec.Void.Type())},
		{Type: vec.ArrayOf(vec.YearMonth.Type())}, {Type: vec.MapOf(vec.String.Type(), vec.DayTime.Type())}, {Type: vec.Calendar.Type()},
	}
	schemas := []vec.Schema{{}, odd}
	for range 30 {
		schemas = append(schemas, vectest.Schema(r, 6, 3))
	}
	var batches []vec.Batch
	j, ops, _ := start(t, map[string]step.Handler{"emit": func(_ context.Context, task step.Task) error {
		return task.Emit(0, batches[task.Part()[0]])
	}}, nil)
	for _, schema := range schemas {
		batches = []vec.Batch{vectest.Batch(r, schema, 1), vectest.Batch(r, schema, 0), vectest.Batch(r, schema, 150).Slice(3, 140)}
		rows, err := j.Work(t.Context(), step.Work{Action: "emit", Op: ops[0], Parts: [][]byte{{0}, {1}, {2}}, Outputs: []vec.Schema{schema}})
		must(t, err)
		if got, want := vectest.Rows(fetch(t, j, ops[0], rows)...), vectest.Rows(batches...); !slices.Equal(got, want) {
			t.Fatalf("%v came back as\n%v\nnot\n%v", schema, got, want)
		}
	}
}

func TestPartsKeepTheirOrderAndCountOnce(t *testing.T) {
	for _, size := range []int{1, 40 << 10} {
		j, ops, f := start(t, map[string]step.Handler{"spell": spell}, nil)
		var parts []string
		for letter := 'a'; letter < 'n'; letter++ {
			parts = append(parts, strings.Repeat(string(letter), size))
		}
		work := spelling(ops[0], parts...)
		work.Numbered = true
		result, err := j.Run(t.Context(), work)
		must(t, err)
		all := vec.ConcatBatches(result.Outputs[0].Schema, fetch(t, j, ops[0], result.Outputs[0]))
		numbers := vec.Values[int64](all.Columns[1])
		if string(all.Columns[0].Strings().Data) != strings.Join(parts, "") || !slices.IsSorted(numbers) || len(slices.Compact(numbers)) != 13 {
			t.Errorf("the rows are out of order, with the numbers %v", numbers)
		}
		if string(bytes.Join(result.Notes, nil)) != strings.Join(parts, "") || result.Rows[0] != 13 {
			t.Errorf("there are %d notes and %d rows", len(result.Notes), result.Rows[0])
		}
		if stats := j.Stats(); stats[0].RowsOut != 13 || stats[1].RowsIn != 13 || stats[1].RowsOut != 13 {
			t.Errorf("the figures are %+v", stats)
		}
		must(t, j.Close())
		if _, err := os.Stat(f.folder); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the staging folder is left: %v", err)
		}
	}
}

func TestWorkOnAWorkersRowsIsFused(t *testing.T) {
	first := func(ctx context.Context, task step.Task) error {
		_, err := task.Compute(ctx, plan.NewLimit(plan.NewScan("", task.Input(0)), 1))
		return err
	}
	j, ops, f := start(t, map[string]step.Handler{"spell": spell, "first": first}, nil)
	rows, err := j.Work(t.Context(), spelling(ops[0], "a", "b", "c", "d", "e", "f"))
	must(t, err)
	rows, err = j.Work(t.Context(), step.Work{Action: "first", Op: ops[1], Inputs: []step.Input{{Relation: rows}}, Outputs: []vec.Schema{words}})
	must(t, err)
	rows, err = j.Count(t.Context(), ops[1], rows)
	must(t, err)
	if got := vec.ConcatBatches(words, fetch(t, j, ops[1], rows)).Columns[0].Strings().Data; string(got) != "ad" || len(f.maps) != 1 {
		t.Errorf("got %q from %d workers in a row", got, len(f.maps))
	}
	if stats := j.Stats(); stats[1].RowsIn != 6 || stats[1].RowsOut != 2 {
		t.Errorf("the figures are %+v", stats)
	}
	result, err := j.Run(t.Context(), step.Work{Action: worker.Copy, Op: ops[1], Inputs: []step.Input{{Relation: rows}}, Outputs: []vec.Schema{words}})
	if must(t, err); len(result.Notes) > 0 || result.Rows[0] != 2 {
		t.Errorf("a run has %d rows, and the notes %q of the work before it", result.Rows[0], result.Notes)
	}
}

func TestLazyWorkThatIsDoneAgainCountsAndWarnsOnce(t *testing.T) {
	var f *fake
	var warnings []string
	j, ops, f := start(t, map[string]step.Handler{"spell": func(ctx context.Context, task step.Task) error {
		f.warn(diag.Warningf(task.Op().Span, "%s has %s", task.Part(), secret))
		return spell(ctx, task)
	}}, func(d *diag.Diagnostic) { warnings = append(warnings, d.Error()) })
	rows, err := j.Work(t.Context(), spelling(ops[0], "a", "b"))
	must(t, err)
	rows, err = j.Query(t.Context(), ops[1], sparksql.Concat("SELECT * FROM ", rows.View), words)
	must(t, err)
	for range 2 {
		if got := vectest.Rows(fetch(t, j, ops[1], rows)...); len(got) != 2 || j.Stats()[0].RowsOut != 2 {
			t.Errorf("got %v, with the figures %+v", got, j.Stats())
		}
	}
	if want := []string{"p.toml:1:1: a has ***", "p.toml:1:1: b has ***"}; !slices.Equal(warnings, want) {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestALateAttemptThatWasCutShortDoesNotLowerACount(t *testing.T) {
	counts := []int64{5, 2}
	j, ops, _ := start(t, map[string]step.Handler{"spell": func(ctx context.Context, task step.Task) error {
		task.Tally(task.Op(), step.Figures{RowsOut: counts[0] - 1})
		slices.Reverse(counts)
		return spell(ctx, task)
	}}, nil)
	rows, err := j.Work(t.Context(), spelling(ops[0], "a", "b"))
	must(t, err)
	rows, err = j.Query(t.Context(), ops[1], sparksql.Concat("SELECT * FROM ", rows.View), words)
	must(t, err)
	if fetch(t, j, ops[1], rows); j.Stats()[0].RowsOut != 10 {
		t.Errorf("the figures are %+v", j.Stats())
	}
}

func TestAWorkersErrorComesBackWholeAndWithoutSecrets(t *testing.T) {
	other := diag.Span{Source: &diag.Source{Name: "weft.toml", Text: secret + "\nkey"}, Start: 8, End: 11}
	j, ops, f := start(t, map[string]step.Handler{"spell": func(context.Context, step.Task) error {
		return errors.Join(fmt.Errorf("%s: %w", secret, table.ErrConflict), diag.Errorf(other, "gone: %w", fs.ErrNotExist).WithHint("look"))
	}}, nil)
	_, err := j.Run(t.Context(), spelling(ops[1], secret))
	want := `p.toml:2:1: node "second": ***: another writer changed the table` + "\n" + `weft.toml:2:1: node "second": gone: file does not exist (look)`
	if err == nil || err.Error() != want || !errors.Is(err, table.ErrConflict) || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the error is %v", err)
	}
	if bytes.Contains(f.sent, []byte(secret)) || bytes.Contains(f.sent, []byte("aHVudGVyMg")) {
		t.Error("Spark was shown the secret")
	}
}

func TestAWorkerRefusesToWorkApartFromItsClient(t *testing.T) {
	for want, spoil := range map[string]func(*fake){
		"cannot see the staging folder": func(f *fake) { must(t, os.Remove(filepath.Join(f.folder, worker.Marker))) },
		"has made another plan":         func(f *fake) { f.ops[1].Spec = &plan.Limit{Rows: 6} },
		"worker_binary":                 func(f *fake) { f.common.Version++ },
	} {
		j, ops, f := start(t, map[string]step.Handler{"spell": spell}, nil)
		_, err := j.Run(t.Context(), spelling(ops[0], "a"))
		must(t, err)
		spoil(f)
		if _, err := j.Run(t.Context(), spelling(ops[0], "a")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, without %q", err, want)
		}
	}
}

func TestATaskEndsWithItsExecutor(t *testing.T) {
	var f *fake
	j, ops, f := start(t, map[string]step.Handler{"spell": func(ctx context.Context, _ step.Task) error {
		err := f.hangUp()
		<-ctx.Done()
		return err
	}}, nil)
	if _, err := j.Run(t.Context(), spelling(ops[0], "a")); err == nil || !strings.Contains(err.Error(), "has ended the task") {
		t.Errorf("the error is %v", err)
	}
}

func TestADryJobListsItsStepsAndRefusesWhatCannotTravel(t *testing.T) {
	ops := newOps()
	j := job.New(job.Options{Ops: ops})
	rows, err := j.Query(t.Context(), ops[0], sparksql.Text{SQL: "SELECT 'a'"}, words)
	must(t, err)
	_, err = j.Run(t.Context(), step.Work{Op: ops[1], Purpose: "look", Inputs: []step.Input{{Relation: rows, Keys: []int{0}}}})
	must(t, err)
	if got := fmt.Sprint(j.Steps()); got != "[{v1_first first SELECT 'a'  false []} { second  look true [v1_first]}]" {
		t.Errorf("the steps are %s", got)
	}
	rows.Schema = vec.Schema{{Name: "span", Type: vec.ArrayOf(vec.Calendar.Type())}}
	if _, err = j.Keep(t.Context(), ops[1], rows); err == nil || !strings.Contains(err.Error(), `node "second": column "span" holds an interval`) {
		t.Errorf("the error is %v", err)
	}
}
