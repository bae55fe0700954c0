package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func captureOption() plan.Option {
	return plan.Option{Name: "capture", Kind: plan.Table, Summary: "Reads a PostgreSQL table once, and then its changes from the log.", Fields: []plan.Option{
		{Name: "slot", Required: true, Summary: "The replication slot, which is this source's alone. The first run makes it."},
		{Name: "publication", Summary: "A publication that has the table. The first run makes it. By default the slot's name."},
		{Name: "on_truncate", Default: "delete", Choices: []string{"delete", "fail", "ignore"}, Summary: "What to do when the table was truncated."},
	}}
}

// captureSource is a source with capture.
type captureSource struct {
	plan.Builder
	log      database.Capture
	label    string
	declared declaredColumns
	// truncations holds, for each mark that is resumed, the times of those that follow it.
	truncations map[string]*[]int64
}

func buildCapture(b plan.Builder, declared declaredColumns) (*plan.Op, error) {
	o := b.Options()
	if err := checkCaptureKeys(o); err != nil {
		return nil, err
	}
	if b.Pinning() {
		return nil, diag.Errorf(o.Get("capture").KeySpan, "capture cannot run on Spark: a log has one reader, and a task may be run twice").
			WithHint("capture the changes into a table with the native engine, and read that table here")
	}
	s := &captureSource{Builder: b, declared: declared, truncations: map[string]*[]int64{}, label: fmt.Sprintf("changes of %s of %s", o.Get("table"), o.Get("connection"))}
	if err := s.open(); err != nil {
		return nil, diag.At(o.Get("capture").KeySpan, err)
	}
	rows, err := s.scan(&captureDataset{log: s.log})
	if err != nil {
		return nil, err
	}
	if err := checkTypedColumns(o.Get("types"), rows.Schema); err != nil {
		return nil, err
	}
	op := &plan.Op{Schema: rows.Schema, Span: o.Get("capture").KeySpan, Spec: &plan.Resumable{
		Resume: s.resume, Peek: s.peek, Committed: s.release, Describe: s.log.Describe,
		Changes: &plan.Changes{Keys: s.log.Key(), Sequence: database.ChangedAt, Deleted: database.Deleted, Truncated: s.truncated},
	}}
	if where := o.Get("where"); where.IsSet() {
		condition, err := b.BindCondition(where.Text(), expr.ScopeOf(b.Name(), op.Schema))
		if err != nil {
			return nil, err
		}
		op = plan.NewFilter(op, condition)
	}
	return op, nil
}

func checkCaptureKeys(o plan.Value) error {
	if !o.Get("connection").IsSet() || !o.Get("table").IsSet() {
		return diag.Errorf(o.Get("capture").KeySpan, `capture needs the keys "connection" and "table"`)
	}
	others := []plan.Option{{Name: "query"}, {Name: "split_by"}, {Name: "watermark"}, {Name: "flatten"}}
	return refuseKeys(o, others, "cannot stand beside capture").Err()
}

func (s *captureSource) open() error {
	connection, written, options := s.Options().Get("connection"), s.Options().Get("table"), s.Options().Get("capture")
	db, err := s.Database(connection.Text())
	if err != nil {
		return err
	}
	capturer, ok := db.(database.Capturer)
	if !ok {
		return fmt.Errorf("capture reads PostgreSQL, and the connection %q is to %s: use a watermark", connection, db.Name())
	}
	name, err := database.ParseName(written.String())
	if err != nil {
		return diag.At(written.Span, err)
	}
	slot := options.Get("slot").String()
	spec := database.CaptureSpec{
		Table: name, Slot: slot, Publication: cmp.Or(options.Get("publication").String(), slot),
		IgnoreTruncate: options.Get("on_truncate").String() == "ignore", Warn: s.warn,
	}
	return database.Retry(s.Context(), db.Passing, func() (err error) {
		s.log, err = capturer.Capture(s.Context(), spec)
		return err
	})
}

func (s *captureSource) warn(message string) { s.Warn(s.Options().Get("capture").KeySpan, message) }

// scan gives the declared columns, and then the two that capture adds.
func (s *captureSource) scan(rows *captureDataset) (*plan.Op, error) {
	schema, all := slices.Clone(s.declared.schema), s.log.Schema()
	for _, added := range all[len(all)-2:] {
		if schema != nil && schema.Index(added.Name) < 0 {
			schema = append(schema, added)
		}
	}
	dataset, err := files.Declare(s.Env(), s.label, rows, format.ReadOptions{Schema: schema, Types: s.declared.types})
	if err != nil {
		return nil, diag.At(s.Options().Get("table").Span, err)
	}
	return plan.NewScan(s.label, dataset), nil
}

func (s *captureSource) peek(_ context.Context, mark []byte) (*plan.Op, error) {
	return s.scan(&captureDataset{log: s.log, read: database.CaptureRead{Mark: mark, Peek: true, Truncated: s.onTruncate(func(int64) {})}})
}

func (s *captureSource) resume(_ context.Context, mark []byte) (*plan.Op, func() ([]byte, error), error) {
	var times []int64
	s.truncations[string(mark)] = &times
	note := s.onTruncate(func(at int64) { times = append(times, at) })
	rows := &captureDataset{log: s.log, read: database.CaptureRead{Mark: mark, Truncated: note}, next: mark}
	op, err := s.scan(rows)
	if err != nil {
		return nil, nil, err
	}
	// The next mark is known only at the end, so all is read even if fewer rows are wanted.
	whole := &plan.Sieve{Label: "every change", Pass: everyRow, End: func(context.Context) error { return nil }}
	return &plan.Op{Spec: whole, Inputs: []*plan.Op{op}, Schema: op.Schema}, func() ([]byte, error) { return rows.next, nil }, nil
}

func (s *captureSource) onTruncate(note func(at int64)) func(at int64) {
	if s.Options().Get("capture").Get("on_truncate").String() == "fail" {
		return nil
	}
	return note
}

func (s *captureSource) truncated(mark []byte) []int64 { return *s.truncations[string(mark)] }

func everyRow(_ context.Context, batch vec.Batch) ([]int32, error) {
	rows := make([]int32, batch.Rows)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows, nil
}

func (s *captureSource) release(ctx context.Context, marks [][]byte) {
	if err := s.log.Release(ctx, marks); err != nil {
		s.warn(fmt.Sprintf("the targets are written, but the slot was not moved, so the server keeps its log until a later run: %v", err))
	}
}

// captureDataset is one reading of a log, as one split.
type captureDataset struct {
	log     database.Capture
	read    database.CaptureRead
	next    []byte
	started atomic.Bool
}

func (d *captureDataset) Schema() vec.Schema  { return d.log.Schema() }
func (d *captureDataset) EstimateRows() int64 { return -1 }

func (d *captureDataset) Scan(_ context.Context, request format.Request) (format.Scan, error) {
	if d.started.Swap(true) && !d.read.Peek {
		return nil, errors.New("the log cannot be read twice in one run")
	}
	read := d.read
	read.BatchRows = request.BatchRows
	return &singleSplit{func(ctx context.Context, emit func(vec.Batch) error) (err error) {
		next, err := d.log.Read(ctx, read, func(batch vec.Batch) error { return emit(batch.Pick(request.Columns)) })
		if err == nil && !read.Peek {
			d.next = next
		}
		return err
	}}, nil
}

type singleSplit struct{ split format.Split }

func (s *singleSplit) Close() error { return nil }

func (s *singleSplit) Next() (split format.Split, _ error) {
	if split, s.split = s.split, nil; split == nil {
		return nil, io.EOF
	}
	return split, nil
}

// followChanges gives a merge of captured changes the keys that it leaves out, as far as its input still has their columns.
func followChanges(p *plan.Properties, input *plan.Op) error {
	var changes *plan.Changes
	plan.Walk([]*plan.Op{input}, func(op *plan.Op) {
		if source, ok := op.Spec.(*plan.Resumable); ok && changes == nil {
			changes = source.Changes
		}
	})
	if changes == nil || p.Mode != table.Merge {
		return nil
	}
	lacks := func(name string) bool { return input.Schema.Index(name) < 0 }
	if p.NaturalKeys == nil && !slices.ContainsFunc(changes.Keys, lacks) {
		p.NaturalKeys = slices.Clone(changes.Keys)
	}
	if (p.SequenceBy == "" && lacks(changes.Sequence)) || (p.DeleteColumn == "" && lacks(changes.Deleted)) {
		return fmt.Errorf("a merge of captured changes needs the columns %s and %s: pass them on, or name others in sequence_by and delete_column",
			changes.Sequence, changes.Deleted)
	}
	p.SequenceBy, p.DeleteColumn = cmp.Or(p.SequenceBy, changes.Sequence), cmp.Or(p.DeleteColumn, changes.Deleted)
	return nil
}
