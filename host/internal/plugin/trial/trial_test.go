package trial_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/trial"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// kernel is a runtime whose one class and one function both compute a column from another.
type kernel func(*vec.Column) (*vec.Column, error)

var bigint = abi.Field{Name: "id", Type: abi.Type{Kind: abi.Int64}}

func (kernel) Name() string                                          { return "kernel" }
func (kernel) Accepts(string, []byte) bool                           { return true }
func (kernel) Close()                                                {}
func (kernel) Open(context.Context, *abi.Request, *abi.Plan) error   { return nil }
func (kernel) Side(context.Context, plan.TransformRows) error        { return nil }
func (kernel) Flush(context.Context) ([]plan.TransformResult, error) { return nil, nil }

func (k kernel) Load(context.Context, *plugin.Registration, []byte) (plugin.Module, error) {
	return k, nil
}

func (k kernel) Start(context.Context, func(abi.Log)) (plugin.Instance, error) { return k, nil }

func (kernel) Describe(context.Context) (*abi.Module, error) {
	return &abi.Module{
		Classes:   []abi.Class{{Name: "c", MinInputs: 1, MaxInputs: 1}},
		Functions: []abi.Function{{Name: "f", Args: []abi.Field{bigint}, Result: bigint.Type}},
	}, nil
}

func (kernel) Plan(context.Context, *abi.Request) (*abi.Plan, error) {
	return &abi.Plan{Shape: abi.ShapeColumns, Inputs: []abi.Use{{Reads: []int{0}}}, Outputs: []abi.Output{{Field: bigint}}}, nil
}

func (k kernel) Process(_ context.Context, call plan.TransformCall) ([]plan.TransformResult, error) {
	out, err := k(call.Batches[0].Columns[0])
	return []plan.TransformResult{{Batch: vec.Batch{Columns: []*vec.Column{out}, Rows: call.Batches[0].Rows}}}, err
}

func (k kernel) Function(_ context.Context, _ int, _ abi.Type, args vec.Batch) (*vec.Column, error) {
	return k(args.Columns[0])
}

func failing(when func(*vec.Column) bool, err error) kernel {
	return func(c *vec.Column) (*vec.Column, error) {
		if when(c) {
			return nil, err
		}
		return c, nil
	}
}

func TestFaultsAreFound(t *testing.T) {
	hasNulls := func(c *vec.Column) bool { return c.NullCount() > 0 }
	crash, refusal := errors.New("crash"), &abi.Error{Text: "no", HasRow: true}
	for want, k := range map[string]kernel{
		"<nil>":                   failing(hasNulls, refusal),
		"skipped true":            failing(func(*vec.Column) bool { return true }, refusal),
		"with NULLs":              failing(hasNulls, crash),
		"with an empty batch":     failing(func(c *vec.Column) bool { return c.Len() == 0 }, crash),
		"in batches of 7":         failing(func(c *vec.Column) bool { return c.Len() == 7 }, crash),
		"with 4096 rows":          failing(func(c *vec.Column) bool { return c.Len() > 1000 }, crash),
		"depend on the size of b": func(c *vec.Column) (*vec.Column, error) { return c.Take(make([]int32, c.Len())), nil },
	} {
		s := &plugin.Session{Registry: &plugin.Registry{Dir: t.TempDir(), Runtimes: []plugin.Runtime{k}}}
		name, offered, err := s.Try(t.Context(), plugin.Addition{Path: "trial_test.go"})
		if err != nil {
			t.Fatal(err)
		}
		reported := 0
		err = (&trial.Trial{Session: s, Extension: name, Offered: offered}).Run(t.Context(), func(r trial.Result) {
			got := fmt.Sprint(r.Subject, ": skipped ", r.Skipped, ", ", r.Err)
			if reported++; !strings.Contains(got, want) || (r.Err == nil) != (r.RowsPerSecond > 0) {
				t.Errorf("got %s at %g rows/s, want %q", got, r.RowsPerSecond, want)
			}
		})
		if s.Close(); err != nil || reported != 2 {
			t.Errorf("%d results, %v", reported, err)
		}
	}
}
