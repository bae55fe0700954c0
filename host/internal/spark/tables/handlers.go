package tables

import (
	"context"
	"encoding/json"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/merge"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/target"
	"github.com/weft/weft/host/vec"
)

const (
	labelAction   = "table.label"
	writeAction   = "table.write"
	surveyAction  = "table.survey"
	readAction    = "table.read"
	matchAction   = "table.match"
	decideAction  = "table.decide"
	rewriteAction = "table.rewrite"
	copyAction    = "table.copy"
)

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler {
	const reports, givesRows = true, false
	return map[string]step.Handler{
		labelAction:   handler(givesRows, func(t task) error { return t.Label(t.Input(0), t.emit(0)) }),
		readAction:    handler(givesRows, task.read),
		matchAction:   handler(givesRows, func(t task) error { return t.Match(t.Input(0), t.Input(1), t.emit(0)) }),
		writeAction:   handler(reports, func(t task) error { return t.Write(t.Input(0)) }),
		surveyAction:  handler(reports, task.survey),
		decideAction:  handler(reports, task.decide),
		rewriteAction: handler(reports, func(t task) error { return t.Rewrite(t.params.Files, t.Input(0)) }),
		copyAction:    handler(reports, func(t task) error { return t.Copy(t.params.Files) }),
	}
}

type task struct {
	step.Task
	*merge.Share
	// params has the task's part, if there is one, as its Files.
	params params
}

func handler(reports bool, do func(task) error) step.Handler {
	return func(ctx context.Context, given step.Task) error {
		var p params
		err := json.Unmarshal(given.Params(), &p)
		if part := given.Part(); err == nil && len(part) > 0 {
			err = json.Unmarshal(part, &p.Files)
		}
		if err != nil {
			return err
		}
		report, err := target.DoShare(ctx, given.Op(), given.Engine(), p.Brief, func(share *merge.Share) error {
			return do(task{given, share, p})
		})
		if err == nil && reports {
			given.Note(encode(report))
		}
		return err
	}
}

func (t task) emit(output int) merge.Emit {
	return func(batch vec.Batch) error {
		if batch.Rows == 0 {
			return nil
		}
		return t.Emit(output, batch)
	}
}

func (t task) read() error {
	var input format.Dataset
	if t.params.Sifted {
		input = t.Side(0)
	}
	return t.Read(t.params.Files, input, t.emit(0))
}

func (t task) survey() error {
	return t.Survey(t.Input(0), func(batch vec.Batch) error {
		if err := t.Emit(0, batch); err != nil || t.params.PassesKeys == nil {
			return err
		}
		return t.Emit(1, batch.Pick(t.params.PassesKeys))
	})
}

func (t task) decide() error {
	var stored, remembered format.Dataset
	next := 1
	if t.params.Stored {
		stored, next = t.Input(next), next+1
	}
	if t.params.Remembered {
		remembered = t.Input(next)
	}
	to := merge.Decisions{Stored: t.emit(storedKeys), Remembered: t.emit(rememberedKeys)}
	if t.params.PassesRows {
		to.Rows = t.emit(newRows)
	}
	return t.Decide(t.Input(0), stored, remembered, to)
}
