package tables

import (
	"context"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const fakeTasks = 3

// fakeJob runs tasks in the test's process, some of them twice. A view is a batch for each partition.
type fakeJob struct {
	step.Job
	random *rand.Rand
	// replayed is the operator as the tasks know it.
	replayed *plan.Op
	views    map[string][]vec.Batch
	actions  []string
	// failIn is an action whose last task fails.
	failIn string
}

func (*fakeJob) Dry() bool  { return false }
func (*fakeJob) Slots() int { return fakeTasks }

func (j *fakeJob) view(schema vec.Schema, partitions []vec.Batch) step.Relation {
	name := strings.Repeat("v", len(j.views)+1)
	j.views[name] = partitions
	return step.Relation{View: name, Schema: schema}
}

func (j *fakeJob) dealt(rows step.Relation, keys []int) []vec.Batch {
	all := vec.ConcatBatches(rows.Schema, j.views[rows.View])
	numbers, partitions := make([][]int32, fakeTasks), make([]vec.Batch, fakeTasks)
	for row := range all.Rows {
		var key []byte
		for _, column := range keys {
			key = vec.KeyEncoder(all.Columns[column])(key, row)
		}
		task := crc32.ChecksumIEEE(key) % fakeTasks
		numbers[task] = append(numbers[task], int32(row))
	}
	for task := range partitions {
		partitions[task] = all.Take(numbers[task])
	}
	return partitions
}

func (j *fakeJob) Query(_ context.Context, _ *plan.Op, query sparksql.Text, schema vec.Schema) (step.Relation, error) {
	var keys []int
	for _, name := range regexp.MustCompile("`\\w+`").FindAllString(query.SQL, -1) {
		keys = append(keys, slices.Index(sparksql.Columns(schema), name))
	}
	_, from, _ := strings.Cut(query.SQL, " FROM ")
	return j.view(schema, j.dealt(step.Relation{View: from, Schema: schema}, keys)), nil
}

func (j *fakeJob) Work(ctx context.Context, work step.Work) (step.Relation, error) {
	result, err := j.Run(ctx, work)
	if err != nil {
		return step.Relation{}, err
	}
	return result.Outputs[0], nil
}

func (j *fakeJob) Run(ctx context.Context, work step.Work) (result step.Result, err error) {
	j.actions = append(j.actions, work.Action)
	inputs, tasks := make([][]vec.Batch, len(work.Inputs)), len(work.Parts)
	for i, input := range work.Inputs {
		if inputs[i] = j.views[input.View]; len(input.Keys) > 0 {
			inputs[i] = j.dealt(input.Relation, input.Keys)
		}
		tasks = len(inputs[i])
	}
	outputs := make([][]vec.Batch, len(work.Outputs))
	result.Rows = make([]int64, len(outputs))
	for number := range tasks {
		if work.Action == j.failIn && number == tasks-1 {
			return step.Result{}, errors.New("the executor was lost")
		}
		var t *fakeTask
		for range 1 + j.random.IntN(2) {
			t = &fakeTask{job: j, work: work, number: number, inputs: inputs, emitted: make([][]vec.Batch, len(outputs))}
			if err := Handlers()[work.Action](ctx, t); err != nil {
				return step.Result{}, err
			}
		}
		result.Notes = append(result.Notes, t.notes...)
		for i, schema := range work.Outputs {
			batch := vec.ConcatBatches(schema, t.emitted[i])
			if work.Numbered {
				numbers := make([]int64, batch.Rows)
				for row := range numbers {
					numbers[row] = result.Rows[i] + int64(row)
				}
				batch.Columns = append(batch.Columns, vec.New(vec.Int64.Type(), numbers, nil))
			}
			outputs[i], result.Rows[i] = append(outputs[i], batch), result.Rows[i]+int64(batch.Rows)
		}
	}
	for i, schema := range work.Outputs {
		if work.Numbered {
			schema = with(schema, "number", vec.Int64)
		}
		result.Outputs = append(result.Outputs, j.view(schema, outputs[i]))
	}
	return result, nil
}

type fakeTask struct {
	step.Task
	job    *fakeJob
	work   step.Work
	number int
	inputs [][]vec.Batch

	mutex   sync.Mutex
	emitted [][]vec.Batch
	notes   [][]byte
}

func (t *fakeTask) Op() *plan.Op         { return t.job.replayed }
func (*fakeTask) Engine() engine.Options { return engine.Options{Workers: 2} }
func (t *fakeTask) Params() []byte       { return t.work.Params }
func (t *fakeTask) Note(note []byte)     { t.notes = append(t.notes, note) }

func (t *fakeTask) Part() []byte {
	if len(t.work.Parts) == 0 {
		return nil
	}
	return t.work.Parts[t.number]
}

func (t *fakeTask) Input(i int) format.Dataset {
	return format.InMemory(t.work.Inputs[i].Schema, t.inputs[i][t.number])
}

func (t *fakeTask) Side(i int) format.Dataset {
	return format.InMemory(t.work.Sides[i].Schema, t.job.views[t.work.Sides[i].View]...)
}

func (t *fakeTask) Emit(output int, batch vec.Batch) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.emitted[output] = append(t.emitted[output], batch)
	return nil
}
