package tables

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/merge"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// An input within these bounds is given whole to the tasks that read stored files, so that only the rows of its keys
// are shuffled.
const siftedRows, siftedBytes = 200_000, 32 << 20

// The outputs of the step that decides.
const (
	storedKeys = iota
	rememberedKeys
	newRows
)

// merge brings the incoming, stored and remembered rows of each key together, and writes the new rows of the keys that
// change. Then the files that held such keys are written again without them.
func (w *writer) merge(ctx context.Context, rows step.Relation) error {
	if !w.shape.Matches {
		_, err := w.decide(ctx, []step.Input{{Relation: rows, Keys: w.shape.Keys}}, params{})
		return err
	}
	kept, err := w.survey(ctx, rows)
	if err != nil {
		return err
	}
	if w.has(kept, 0) || w.spread.SeesEveryKey() {
		if err := w.mergeKept(ctx, kept.Outputs[0]); err != nil {
			return err
		}
	}
	return w.copyRest(ctx)
}

func (w *writer) mergeKept(ctx context.Context, rows step.Relation) error {
	inputs, sides := []step.Input{{Relation: rows, Keys: w.shape.Keys}}, []bool{storedKeys: false, rememberedKeys: true}
	var p params
	for _, remembered := range sides {
		found, has, err := w.read(ctx, remembered, rows)
		if err != nil {
			return err
		} else if has {
			inputs = append(inputs, step.Input{Relation: found, Keys: w.shape.Keys})
			p.Stored, p.Remembered = p.Stored || !remembered, remembered
		}
	}
	decided, err := w.decide(ctx, inputs, p)
	for output, remembered := range sides {
		if err == nil && w.has(decided, output) {
			err = w.rewrite(ctx, remembered, decided.Outputs[output])
		}
	}
	return err
}

// decide leaves the new rows of a divided table to a step of their own, since each of its tasks has rows of every slot.
func (w *writer) decide(ctx context.Context, inputs []step.Input, p params) (step.Result, error) {
	work := step.Work{Action: decideAction, Purpose: "merge the rows of each key", Inputs: inputs, Outputs: []vec.Schema{w.placedKeys(), w.placedKeys()}}
	if p.PassesRows = w.shape.Divided; p.PassesRows {
		work.Outputs = append(work.Outputs, w.shape.Columns)
	}
	decided, _, err := w.run(ctx, work, p)
	if err == nil && p.PassesRows && w.has(decided, newRows) {
		err = w.write(ctx, decided.Outputs[newRows])
	}
	return decided, err
}

// insertOverwrite writes the input, and then the files that held one of its keys again without them. Those of its
// partitions go unread.
func (w *writer) insertOverwrite(ctx context.Context, rows step.Relation) error {
	if !w.shape.Matches {
		return w.write(ctx, rows)
	}
	kept, err := w.survey(ctx, rows)
	if err != nil || !w.has(kept, 0) {
		return err
	}
	if err := w.write(ctx, kept.Outputs[0]); err != nil {
		return err
	}
	keys, has, err := w.read(ctx, false, kept.Outputs[0])
	if err == nil && has && !w.sifts() {
		by := format.AllColumns(w.shape.Columns.Pick(w.shape.Keys))
		keys, err = w.job.Work(ctx, w.complete(step.Work{
			Action: matchAction, Purpose: "find the stored keys that are replaced", Outputs: []vec.Schema{w.placedKeys()},
			Inputs: []step.Input{{Relation: kept.Outputs[1], Keys: by}, {Relation: keys, Keys: by}},
		}, params{}))
	}
	if err == nil && has {
		err = w.rewrite(ctx, false, keys)
	}
	if err != nil {
		return err
	}
	return w.copyRest(ctx)
}

// survey computes the input once, keeps it, and picks the files that may hold its keys.
func (w *writer) survey(ctx context.Context, rows step.Relation) (step.Result, error) {
	work := step.Work{
		Action: surveyAction, Purpose: "find the files that may hold the input's keys", Inputs: []step.Input{{Relation: rows}},
		Ordered: w.Ordered(), Numbered: w.Ordered(), Outputs: []vec.Schema{w.shape.Input},
	}
	var p params
	if w.shape.Operation == table.InsertOverwrite {
		p.PassesKeys, work.Outputs = w.shape.Keys, append(work.Outputs, w.shape.Columns.Pick(w.shape.Keys))
	}
	kept, reports, err := w.run(ctx, work, p)
	if err == nil && w.spread != nil {
		err = w.spread.Choose(reports)
	}
	return kept, err
}

func (w *writer) placedKeys() vec.Schema {
	return with(w.shape.Columns.Pick(w.shape.Keys), "file", vec.Int32)
}

func (w *writer) sifts() bool {
	if w.spread == nil || w.spread.SeesEveryKey() {
		return false
	}
	rows, bytes := w.spread.Input()
	return rows <= siftedRows && bytes <= siftedBytes
}

func (w *writer) candidates(remembered bool) *merge.Candidates {
	if remembered {
		return w.spread.Remembered
	}
	return w.spread.Stored
}

// parts deals the candidates among tasks. A dry job lists no files, and goes on as if there were some.
func (w *writer) parts(remembered bool) []merge.Files {
	switch {
	case w.spread != nil:
		return w.candidates(remembered).Parts(w.job.Slots())
	case remembered && !w.shape.Remembers:
		return nil
	}
	return make([]merge.Files, 1)
}

func encodeParts(parts []merge.Files) (encoded [][]byte) {
	for _, part := range parts {
		encoded = append(encoded, encode(part))
	}
	return encoded
}

func filesOf(remembered bool) string {
	if remembered {
		return "files of remembered rows"
	}
	return "stored files"
}

// read names the rows of the candidates, or for an insert overwrite their keys, with the number of each one's file.
func (w *writer) read(ctx context.Context, remembered bool, input step.Relation) (rows step.Relation, has bool, err error) {
	work := step.Work{Action: readAction, Purpose: "read " + filesOf(remembered), Parts: encodeParts(w.parts(remembered))}
	if len(work.Parts) == 0 {
		return rows, false, nil
	}
	if work.Outputs = []vec.Schema{w.placedKeys()}; w.shape.Operation == table.Merge {
		work.Outputs[0] = with(w.shape.Columns, "file", vec.Int32)
	}
	if input.Order = nil; w.sifts() {
		work.Sides = []step.Relation{input}
	}
	rows, err = w.job.Work(ctx, w.complete(work, params{Sifted: w.sifts()}))
	return rows, true, err
}

// rewrite gives each task all the changed keys of some files.
func (w *writer) rewrite(ctx context.Context, remembered bool, keys step.Relation) error {
	tasks := len(w.parts(remembered))
	if tasks == 0 {
		return nil
	}
	// The number of tasks is stated, since Spark would go by the size of the keys and not that of the files.
	keys, err := w.shuffle(ctx, keys, fmt.Sprintf("REPARTITION(%d, ", tasks), []int{len(w.shape.Keys)})
	if err != nil {
		return err
	}
	var p params
	if w.spread != nil {
		p.Files = w.candidates(remembered).All()
	}
	work := step.Work{Action: rewriteAction, Purpose: "write " + filesOf(remembered) + " again without the replaced keys", Inputs: []step.Input{{Relation: keys}}}
	_, reports, err := w.run(ctx, work, p)
	if err == nil && w.spread != nil {
		w.candidates(remembered).Rewritten(reports)
	}
	return err
}

func (w *writer) copyRest(ctx context.Context) (err error) {
	if w.spread == nil {
		return nil
	}
	if parts := append(w.spread.Stored.Rest(), w.spread.Remembered.Rest()...); len(parts) > 0 {
		_, _, err = w.run(ctx, step.Work{Action: copyAction, Purpose: "write files again", Parts: encodeParts(parts)}, params{})
	}
	return err
}
