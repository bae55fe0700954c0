// Package trial puts a plugin's classes and functions through what runs will bring: NULLs, empty batches and batches
// of any size. The runtime checks each answer against the ABI.
package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const (
	sampleRows = 1000
	// variedRows spans several words of a validity bitmap, and ends within one.
	variedRows = 203
	// Throughput is measured on as many of timedBatches as fit in timedFor.
	timedBatches = 16
	timedFor     = time.Second
)

// Result is the verdict on one class or function.
type Result struct {
	// Subject is such as "class mask".
	Subject string
	// Skipped says that no input was found which it accepts. Err says why, or else what failed.
	Skipped       bool
	Err           error
	Notes         []string
	RowsPerSecond float64
}

// Trial is a plugin that a session has loaded, and what is known of how to call it.
type Trial struct {
	Session   *plugin.Session
	Extension string
	Offered   *abi.Module
	// Samples are the nodes of a pipeline that use the plugin, by name.
	Samples []Sample
	// Properties are set on each class that declares them.
	Properties map[string]string
}

// Sample is a custom node.
type Sample struct {
	Name string
	Node plan.Custom
}

// Run reports on every class and function.
func (t *Trial) Run(ctx context.Context, onResult func(Result)) error {
	if err := t.checkProperties(); err != nil {
		return err
	}
	report := func(r Result) {
		if ctx.Err() == nil { // an interruption is no verdict on the plugin
			onResult(r)
		}
	}
	for _, class := range t.Offered.Classes {
		samples := slices.DeleteFunc(slices.Clone(t.Samples), func(s Sample) bool {
			return !strings.EqualFold(s.Node.Extension.String(), t.Extension) || t.Session.ClassOf(ctx, t.Extension, s.Node.Class) != class.Name
		})
		for _, sample := range samples {
			report(t.sampled(ctx, class, sample))
		}
		if len(samples) == 0 {
			report(t.guessed(ctx, class))
		}
	}
	for position := range t.Offered.Functions {
		report(t.function(ctx, position))
	}
	return context.Cause(ctx)
}

// subject is a class or a function, ready to be given rows.
type subject struct {
	schema vec.Schema
	rows   vec.Batch
	// stateless says that the rows must not depend on how the input is cut.
	stateless bool
	// run returns what the batches give, and the time that the plugin took.
	run func(batches []vec.Batch) ([]vec.Batch, time.Duration, error)
	// empty gives it batches without rows.
	empty func() error
}

func (s *subject) check(r *Result) error {
	if err := s.empty(); err != nil {
		return fmt.Errorf("with an empty batch: %w", err)
	}
	rows := repeated(s.rows, max(variedRows, s.rows.Rows))
	nulls := withNulls(s.schema, rows)
	if _, _, err := s.run([]vec.Batch{nulls}); isRefusal(err) {
		r.Notes = append(r.Notes, "refuses a row with NULLs")
	} else if err != nil {
		return fmt.Errorf("with NULLs: %w", err)
	} else {
		rows = vec.ConcatBatches(s.schema, []vec.Batch{nulls, s.rows})
	}
	if err := s.checkSizes(rows, r); err != nil {
		return err
	}
	spent, err := s.measure(1, r)
	if batches := min(timedBatches, int(timedFor/spent)); err == nil && batches > 1 {
		_, err = s.measure(batches, r)
	}
	return err
}

// measure sets the throughput from some full batches, and returns their time, which is above 0.
func (s *subject) measure(batches int, r *Result) (time.Duration, error) {
	rows := batches * vec.DefaultBatchRows
	_, spent, err := s.run(cut(repeated(s.rows, rows), vec.DefaultBatchRows))
	if spent = max(spent, time.Microsecond); err != nil {
		return spent, fmt.Errorf("with %d rows: %w", rows, err)
	}
	r.RowsPerSecond = float64(rows) / spent.Seconds()
	return spent, nil
}

func (s *subject) checkSizes(rows vec.Batch, r *Result) error {
	var want []string
	compare := s.stateless
	for i, size := range []int{rows.Rows, rows.Rows, 64, 7, 1} {
		out, _, err := s.run(cut(rows, size))
		if err != nil {
			return fmt.Errorf("in batches of %d: %w", size, err)
		}
		switch got := texts(out); {
		case i == 0:
			want = got
		case !compare || slices.Equal(got, want):
		case i == 1:
			compare, r.Notes = false, append(r.Notes, "gives other results each time, so batch sizes were not compared")
		default:
			return fmt.Errorf("it declares no state, but its results depend on the size of batches: %s", difference(got, want, size))
		}
	}
	return nil
}

func difference(got, want []string, size int) string {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Sprintf("row %d is %.200s in batches of %d, and %.200s in one batch", i+1, got[i], size, want[i])
		}
	}
	return fmt.Sprintf("%d rows in batches of %d, and %d in one batch", len(got), size, len(want))
}

// isRefusal tells a plugin's considered complaint about a row from a crash.
func isRefusal(err error) bool {
	_, ok := errors.AsType[*plan.RowError](err)
	return ok
}

func (t *Trial) function(ctx context.Context, position int) Result {
	declared := t.Offered.Functions[position]
	r := Result{Subject: "function " + declared.Name}
	s := &subject{schema: plugin.SchemaOf(declared.Args), stateless: !declared.Volatile}
	s.run = func(batches []vec.Batch) (out []vec.Batch, _ time.Duration, _ error) {
		start := time.Now()
		for _, batch := range batches {
			column, err := t.Session.Call(ctx, t.Extension, position, batch)
			if err != nil {
				return nil, 0, err
			}
			out = append(out, vec.Batch{Columns: []*vec.Column{column}, Rows: column.Len()})
		}
		return out, time.Since(start), nil
	}
	s.empty = func() error {
		_, _, err := s.run([]vec.Batch{s.rows.Slice(0, 0)})
		return err
	}
	var accepted []vec.Batch
	for _, row := range cut(madeUp(s.schema), 1) {
		if _, _, r.Err = s.run([]vec.Batch{row}); r.Err == nil {
			accepted = append(accepted, row)
		} else if !isRefusal(r.Err) {
			r.Err = fmt.Errorf("with the arguments %s: %w", row.Text(s.schema, 0), r.Err)
			return r
		}
	}
	if r.Skipped = len(accepted) == 0; !r.Skipped {
		s.rows = vec.ConcatBatches(s.schema, accepted)
		r.Err = s.check(&r)
	}
	return r
}
