package guesttest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/abi"
)

// run is one class working through its inputs.
type run struct {
	*host
	batchRows int
	request   abi.Request
	plan      abi.Plan
	tables    [][][]any // each input's rows, in the form that valueAt gives
	result    Table
}

// A part is the rows of an input that go in one call, by their position in its table.
type part struct {
	input  int
	rows   []int
	groups []int32
}

func (r *run) prepare(class abi.Class, node Node) (err error) {
	if r.request, err = newRequest(class, node); err != nil {
		return err
	}
	for i, table := range node.Inputs {
		rows, err := normalise(r.request.Inputs[i].Columns, table.Rows)
		if err != nil {
			return fmt.Errorf("input %d: %w", i, err)
		}
		r.tables = append(r.tables, rows)
	}
	r.reply = &r.plan
	if err := r.do(abi.OpPlan, abi.Encode(&r.request)); err != nil {
		return err
	}
	if err := r.plan.Check(&r.request); err != nil {
		return err
	}
	for _, f := range r.plan.Schema(&r.request) {
		r.result.Schema = append(r.result.Schema, f.Name+" "+f.Type.String())
	}
	return r.do(abi.OpOpen, abi.Encode(&r.request))
}

func (r *run) execute() error {
	var keyed []int
	for input, use := range r.plan.Inputs {
		if len(use.Keys) > 0 {
			keyed = append(keyed, input)
		} else if input > 0 {
			if err := r.deliverAll(abi.OpSide, input); err != nil {
				return err
			}
		}
	}
	var err error
	if len(keyed) > 0 {
		err = r.deliverGroups(keyed)
	} else {
		err = r.deliverAll(abi.OpProcess, 0)
	}
	if err != nil {
		return err
	}
	r.await(nil)
	return r.do(abi.OpFlush, nil)
}

// sorted orders an input's rows by its keys and then its sort columns.
func (r *run) sorted(input int) []int {
	table, use := r.tables[input], r.plan.Inputs[input]
	rows := make([]int, len(table))
	for i := range rows {
		rows[i] = i
	}
	slices.SortStableFunc(rows, func(a, b int) int {
		c := r.compareKeys(input, a, input, b)
		for _, o := range use.Order {
			c = cmp.Or(c, compareInOrder(o, r.request.Inputs[input].Columns[o.Column].Type, table[a][o.Column], table[b][o.Column]))
		}
		return c
	})
	return rows
}

func (r *run) compareKeys(inputA, rowA, inputB, rowB int) (c int) {
	for i, a := range r.plan.Inputs[inputA].Keys {
		b := r.plan.Inputs[inputB].Keys[i]
		c = cmp.Or(c, compare(r.request.Inputs[inputA].Columns[a].Type, r.tables[inputA][rowA][a], r.tables[inputB][rowB][b]))
	}
	return c
}

// deliverAll ends with an empty batch, which every plugin must bear.
func (r *run) deliverAll(op, input int) error {
	for _, rows := range append(slices.Collect(slices.Chunk(r.sorted(input), r.batchRows)), nil) {
		if err := r.deliver(op, abi.Call{}, []part{{input: input, rows: rows}}); err != nil {
			return err
		}
	}
	return nil
}

// A step is a row of the keyed input at a position among those.
type step struct{ position, row int }

func (r *run) deliverGroups(keyed []int) error {
	// A stable sort then leaves the primary input's rows last within each key.
	var steps []step
	for position, input := range slices.Backward(keyed) {
		for _, row := range r.sorted(input) {
			steps = append(steps, step{position, row})
		}
	}
	order := func(a, b step) int { return r.compareKeys(keyed[a.position], a.row, keyed[b.position], b.row) }
	slices.SortStableFunc(steps, order)
	continues := func(i int) bool { return i > 0 && i < len(steps) && order(steps[i-1], steps[i]) == 0 }

	for start, end := 0, 0; start < len(steps); start = end {
		for end = min(start+r.batchRows, len(steps)); r.plan.WholeGroups && continues(end); {
			end++
		}
		parts := make([]part, len(keyed))
		for i, input := range keyed {
			parts[i] = part{input: input, groups: []int32{0}}
		}
		for i := start; i < end; i++ {
			parts[steps[i].position].rows = append(parts[steps[i].position].rows, steps[i].row)
			if i+1 == end || !continues(i+1) {
				for j := range parts {
					parts[j].groups = append(parts[j].groups, int32(len(parts[j].rows)))
				}
			}
		}
		if err := r.deliver(abi.OpProcess, abi.Call{Continued: continues(start), Unfinished: continues(end)}, parts); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) deliver(op int, call abi.Call, parts []part) error {
	for _, p := range parts {
		batch := abi.Batch{Input: p.input, Rows: len(p.rows), Groups: p.groups}
		for _, read := range r.plan.Inputs[p.input].Reads {
			t := r.request.Inputs[p.input].Columns[read].Type
			column := emptyColumn(t)
			for _, row := range p.rows {
				if err := appendValue(&column, t, r.tables[p.input][row][read]); err != nil {
					return err
				}
			}
			batch.Columns = append(batch.Columns, column)
		}
		call.Batches = append(call.Batches, batch)
	}
	if op == abi.OpProcess {
		r.await(parts[0].rows)
	}
	err := r.call(op, &call)
	if failure := (*abi.Error)(nil); errors.As(err, &failure) && failure.HasRow {
		i := slices.IndexFunc(parts, func(p part) bool { return p.input == failure.Input })
		if i < 0 || failure.Row >= len(parts[i].rows) {
			return fmt.Errorf("the plugin blames row %d of input %d, which is not in the batch: %s", failure.Row, failure.Input, failure.Text)
		}
		failure.Row = parts[i].rows[failure.Row]
	}
	return err
}

// await readies the host for the output of a batch with these rows of the primary input.
func (r *run) await(primary []int) {
	fields, schema := r.plan.Fields(), r.plan.Schema(&r.request)
	r.expect = abi.Expect{Fields: fields, Shape: r.plan.Shape, InputRows: len(primary)}
	r.receive = func(b abi.Batch) {
		for i := range b.Rows {
			source := i
			if r.plan.Shape == abi.ShapeIndexed {
				source = int(b.SourceRows[i])
			}
			row := make([]any, len(schema))
			for j, f := range schema {
				if k := abi.Find(fields, f.Name); k >= 0 {
					row[j] = valueAt(&b.Columns[k], f.Type, i)
				} else if source >= 0 {
					row[j] = r.tables[0][primary[source]][j]
				}
			}
			r.result.Rows = append(r.result.Rows, row)
		}
	}
}
