package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Lead has a Writer's job done by Shares, in other processes. It sees no rows: it picks the files to read, and makes
// the Writer's Result from the Shares' reports.
type Lead struct {
	w        *Writer
	adopter  table.Adopter
	run      string
	accepted map[string]bool
	bytes    int64
	listed   bool
	// Stored and Remembered have no files until Choose is called.
	Stored, Remembered *Candidates
}

// Lead stands in place of Encode and Close.
func (w *Writer) Lead(formatName string) (*Lead, error) {
	adopter, ok := w.result.Change.(*remembering).Change.(table.Adopter)
	if !ok {
		return nil, fmt.Errorf("a table of the format %s cannot be written from a cluster; use --engine native", formatName)
	}
	return &Lead{
		w: w, adopter: adopter, run: uuid.NewString(), accepted: map[string]bool{},
		Stored: &Candidates{side: w.stored}, Remembered: &Candidates{side: w.remembered},
	}, nil
}

// Shape is what decides the steps of a job.
type Shape struct {
	Operation table.Operation
	// Columns are the table's, and Input has the delete flag too.
	Columns, Input vec.Schema
	// Keys are the columns by which incoming rows replace stored ones.
	Keys []int
	// Divided says that rows have several slots, and SlotColumns, if set, are columns that alone decide them.
	Divided     bool
	SlotColumns []int
	// Matches says that there is an earlier version in which the input's keys are looked for.
	Matches, Remembers bool
}

// Shape describes the job.
func (l *Lead) Shape() Shape {
	job, layout := &l.w.job, l.w.stored.out.layout
	s := Shape{
		Operation: job.Operation, Columns: job.Definition.Schema, Input: l.w.inputSchema(), Keys: l.w.matchedBy(), Divided: layout.divides(),
		Matches: l.w.input != nil && job.Base != nil && !job.Rebuild, Remembers: job.Operation == table.Merge && job.Rules.Remembers(),
	}
	if layout.hash == nil && layout.divider == nil {
		s.SlotColumns = layout.partitions
	}
	return s
}

// Brief is for the tasks. It may be called only once the target's source has been read.
func (l *Lead) Brief() Brief {
	b := Brief{Run: l.run}
	if spec := l.w.job.Rules; spec != nil && spec.Truncates() {
		b.Truncations = spec.Truncations.Times()
	}
	return b
}

// SeesEveryKey reports whether stored keys that the input lacks may change too.
func (l *Lead) SeesEveryKey() bool { return l.w.seesEveryKey() }

// Input measures the input, once its tasks have reported.
func (l *Lead) Input() (rows, bytes int64) { return l.w.result.Rows, l.bytes }

// Accept takes the reports of one step, in the order of its tasks.
func (l *Lead) Accept(reports []Report) error {
	w := l.w
	var files []sentFile
	var refused *Report
	for i, r := range reports {
		l.accepted[r.Attempt] = true
		w.result.Rows, l.bytes = w.result.Rows+r.Rows, l.bytes+r.Bytes
		w.result.Counts.Add(r.Counts)
		files = append(files, r.Stored...)
		for _, file := range r.Remembered {
			w.memory.adopted = append(w.memory.adopted, file.Name)
			w.remembered.out.adopt(w.memory.describe(file))
		}
		if r.Refusal != "" && (refused == nil || l.compareKeys(r.RefusedKey, refused.RefusedKey) < 0) {
			refused = &reports[i]
		}
	}
	var failure error
	slices.SortStableFunc(files, func(a, b sentFile) int { return cmp.Compare(a.Rank, b.Rank) })
	for _, sent := range files {
		if file, err := l.adopter.Adopt(w.stored.out.layout.receive(sent)); err == nil {
			w.stored.out.adopt(file)
		} else {
			failure = cmp.Or(failure, err)
		}
	}
	if refused != nil {
		return errors.New(refused.Refusal)
	}
	return failure
}

func (l *Lead) compareKeys(a, b [][]byte) (order int) {
	for i, field := range l.w.job.Definition.Schema.Pick(l.w.matchedBy()) {
		order = cmp.Or(order, vec.Comparator(spill.Unpack(a[i], field.Type, 1), spill.Unpack(b[i], field.Type, 1))(0, 0))
	}
	return order
}

func (l *Lead) listFiles() error {
	if l.listed {
		return nil
	}
	l.listed = true
	if err := l.w.checkEmpty(); err != nil {
		return err
	}
	return l.w.listFiles()
}

// Choose finds the candidates, from the accepted reports of the survey.
func (l *Lead) Choose(surveys []Report) error {
	w := l.w
	if err := l.listFiles(); err != nil {
		return err
	}
	spans := l.spans(surveys)
	for _, c := range []*Candidates{l.Stored, l.Remembered} {
		c.settled = make([]bool, len(c.side.files))
		switch {
		case c == l.Remembered && !l.Shape().Remembers:
		case w.seesEveryKey():
			c.numbers = everyFile(c.side.files)
		case w.result.Rows > 0:
			slots := c.side.newKeyedSlots(w.matchedBy())
			for _, r := range surveys {
				for _, name := range r.Slots {
					slots.seen[name] = true
				}
			}
			c.numbers = c.side.meeting(slots, spans)
		}
	}
	if w.job.Operation == table.InsertOverwrite {
		var whole []int
		whole, l.Stored.numbers = w.replacedWhole(l.Stored.numbers)
		l.Stored.settle(whole)
	} else if w.startsMarking() {
		w.stored.remove(everyFile(w.stored.files))
	}
	return nil
}

func (l *Lead) spans(surveys []Report) (spans []span) {
	for i, field := range l.w.job.Definition.Schema.Pick(l.w.matchedBy()) {
		var ends []*vec.Column
		nulls := false
		for _, r := range surveys {
			if nulls = nulls || r.Nulls[i]; len(r.Ends[i]) > 0 {
				ends = append(ends, spill.Unpack(r.Ends[i], field.Type, 2))
			}
		}
		if len(ends) > 0 {
			spans = append(spans, span{name: field.Name, values: ascending(vec.Concat(field.Type, ends...)), nulls: nulls})
		}
	}
	return spans
}

// Close takes the error of the steps, if any, and leaves the Writer closed.
func (l *Lead) Close(err error) error {
	l.sweep(context.WithoutCancel(l.w.ctx))
	if err == nil {
		err = l.listFiles()
	}
	return l.w.finish(err)
}
