// Package target makes the operators that write lake tables: it claims a table for a pipeline, has the rows aligned and
// merged, and commits them with their marks.
package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/align"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// Request is a target, and the run that it is part of. Its Stored is left unset.
type Request struct {
	align.Request
	Lake *lake.Lake
	// Location is that of Sync.Path, or "".
	Location string
	Pipeline lake.Owner
	// Nodes are the names of all the pipeline's nodes.
	Nodes       []string
	RunID       string
	ByPartition bool
	Engine      engine.Options
	// Hide takes secrets out of a text.
	Hide func(string) string
}

// target is one plan's write to one table, on the version that was the latest when it was planned.
type target struct {
	Request
	table   *lake.Table
	aligned *align.Target

	mutex    sync.Mutex
	proposed map[string][]byte
}

// Plan returns the Write operator. It writes nothing.
func Plan(ctx context.Context, r Request) (*plan.Op, error) {
	t := &target{Request: r, proposed: map[string][]byte{}}
	if err := t.find(ctx); err != nil {
		return nil, diag.At(r.Sync.Table.Span, err)
	}
	var err error
	if t.aligned, err = align.Align(t.Request.Request); err != nil {
		return nil, err
	}
	if err := t.check(ctx); err != nil {
		return nil, diag.At(r.Sync.Table.Span, err)
	}
	described := r.Sync
	described.Table.Value, described.Format, described.Properties = t.table.Place.Name, t.table.Format.Name, t.aligned.Properties
	op := plan.NewWrite(t.aligned.Rows, t.table.Place.Name, t.open)
	write, _ := op.Spec.(*plan.Write)
	if write.Sync, write.Own = &described, t; t.aligned.TakesMarks() {
		write.Marks = t
	}
	return op, nil
}

func (t *target) find(ctx context.Context) error {
	name, err := lake.Name(t.Sync.Table.Value)
	if err != nil {
		return err
	}
	if t.Sync.Format != "" {
		if _, err := t.Lake.Format(t.Sync.Format); err != nil {
			return diag.At(t.Sync.Options.Get("format").Span, err)
		}
	}
	if t.Sync.Reference {
		t.table, err = t.Lake.ByName(ctx, name)
	} else {
		t.table, err = t.Lake.ForTarget(ctx, name, t.Location, t.Sync.Format)
	}
	if err != nil {
		return diag.At(t.Sync.Path.Span, err)
	}
	if t.table.Latest == nil {
		return nil
	}
	t.Stored = &align.Stored{Definition: t.table.Latest.Definition()}
	if record := t.table.Record; record != nil {
		t.Stored.Properties, t.Stored.Made = new(plan.Properties(record.Properties)), record.Made
	}
	return t.checkClaim()
}

// checkClaim refuses a table that is somebody else's, or of another format.
func (t *target) checkClaim() error {
	s, name, record := t.Sync, t.table.Place.Name, t.table.Record
	users := isUsers(s.Managed)
	// No key helps with a table that cannot be changed, such as one that has lost its record.
	if err := t.table.Latest.Writable(false); record == nil && err != nil {
		return err
	}
	switch {
	case s.Reference && record == nil:
		return fmt.Errorf("no pipeline owns %s, so there are no properties for a reference to follow", name)
	case s.Reference:
		return nil
	case record == nil && !users:
		return diag.Errorf(diag.Span{}, "%s is a table that another program built", name).
			WithHint(`to write into it, set managed to "user_with_data" or "user_without_data"`)
	case record != nil && record.Owner != t.Pipeline && (!s.Side || !record.Side):
		return diag.Errorf(diag.Span{}, "%s belongs to the pipeline %q of the domain %q", name, record.Owner.Pipeline, record.Owner.Domain).
			WithHint(fmt.Sprintf("to write into it, set reference = %q instead of table; if this is that pipeline, set name = %q",
				name, record.Owner.Pipeline))
	case record != nil && isUsers(record.Properties.Managed) && s.Managed == "":
		return diag.Errorf(diag.Span{}, "%s is managed as %s", name, record.Properties.Managed).
			WithHint(`set managed again, or to "weft" to let weft alter and replace the table`)
	}
	// A user's table, and a side one, has the format that it has.
	built, wanted := t.table.Format.Name, cmp.Or(s.Format, lake.DefaultFormat)
	if !strings.EqualFold(built, wanted) && !s.Side && (s.Format != "" || !users) {
		return diag.Errorf(s.Options.Get("format").Span, "%s has the format %s, which cannot change to %s", name, built, wanted).
			WithHint(fmt.Sprintf("set format = %q, or drop the table first", built))
	}
	return nil
}

func isUsers(managed string) bool {
	return managed == plan.UserWithData || managed == plan.UserWithoutData
}

// check asks the format whether it can take the rows.
func (t *target) check(ctx context.Context) error {
	if base := t.table.Latest; base == nil {
		if err := t.table.CheckVacant(ctx); err != nil {
			return diag.At(t.Sync.Path.Span, err)
		}
	} else if err := base.Writable(t.aligned.Rebuild || t.aligned.Properties.Mode != table.Append); err != nil {
		return err
	}
	if t.table.Format.Check == nil {
		return nil
	}
	err := t.table.Format.Check(t.table.Place, t.aligned.Definition)
	if about, ok := errors.AsType[*format.OptionError](err); ok {
		for _, value := range []plan.Value{t.Sync.Options.Get("csv").Get(about.Key), t.Sync.Options.Get(about.Key)} {
			if value.IsSet() {
				return diag.At(value.Span, err)
			}
		}
	}
	return err
}
