package job_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/process/wire"
	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/spark/job"
	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

const secret = "hunter2"

// fake is a Spark that makes every attempt twice. Its queries are ranges, or pass on the partitions of one view.
type fake struct {
	t        *testing.T
	ops      []*plan.Op
	handlers map[string]step.Handler
	staging  store.Store
	folder   string

	common  worker.Common
	paths   map[string]string
	queries map[string]string
	maps    map[string]mapping
	// sent is all that Spark could show, and warn is that of the latest worker.
	sent []byte
	warn func(*diag.Diagnostic)
	// hangUp ends the latest worker's input.
	hangUp func() error
}

type mapping struct {
	from   string
	task   []byte
	schema vec.Schema
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newOps() []*plan.Op {
	source := &diag.Source{Name: "p.toml", Text: "first\nsecond"}
	scan := plan.NewScan("rows", format.InMemory(nil))
	scan.Node, scan.Span = "first", diag.Span{Source: source, End: 5}
	limit := plan.NewLimit(scan, 5)
	limit.Node, limit.Span = "second", diag.Span{Source: source, Start: 6, End: 12}
	return []*plan.Op{scan, limit}
}

// start returns a job, its operators and its driver. The workers have operators of their own.
func start(t *testing.T, handlers map[string]step.Handler, warn func(*diag.Diagnostic)) (*job.Job, []*plan.Op, *fake) {
	f := &fake{
		t: t, ops: newOps(), handlers: handlers, folder: filepath.ToSlash(filepath.Join(t.TempDir(), "run")),
		paths: map[string]string{}, queries: map[string]string{}, maps: map[string]mapping{},
	}
	providers := builtin.Registry().Stores
	local := slices.IndexFunc(providers, func(p store.Provider) bool { return slices.Contains(p.Schemes, "") })
	var err error
	f.staging, err = providers[local].Open(t.Context(), f.folder, func(string) string { return "" })
	must(t, err)
	ops := newOps()
	return job.New(job.Options{
		Driver: f, Ops: ops, Staging: f.staging, Location: f.folder, Binary: "fake_test.go", Bundle: []byte(secret), Warn: warn,
	}), ops, f
}

func (*fake) Slots(context.Context) (int, error) { return 2, nil }

func (f *fake) Ship(_ context.Context, name, path string) error {
	content, err := os.ReadFile(path)
	if f.paths[name] = filepath.Join(f.t.TempDir(), name); path != "fake_test.go" {
		f.sent = append(f.sent, content...)
	}
	return errors.Join(err, os.WriteFile(f.paths[name], content, 0o600))
}

func (f *fake) Prepare(_ context.Context, _ string, common []byte) error {
	f.sent = append(f.sent, common...)
	return json.Unmarshal(common, &f.common)
}

func (f *fake) Query(_ context.Context, view, sql string, _ vec.Schema) error {
	f.queries[view] = sql
	return nil
}

func (f *fake) Map(_ context.Context, view, from string, task []byte, schema vec.Schema) error {
	f.maps[view], f.sent = mapping{from, task, schema}, append(f.sent, task...)
	return nil
}

func (*fake) Parquet(context.Context, string, []string, vec.Schema) error {
	return errors.ErrUnsupported
}

func (*fake) ObserveSum(context.Context, string, string, string) error { return errors.ErrUnsupported }

func (*fake) Observe(context.Context, string, string) error { return errors.ErrUnsupported }

func (f *fake) Collect(ctx context.Context, view string) (collected step.Collected, err error) {
	partitions, err := f.compute(ctx, view)
	for _, partition := range partitions {
		_, content, _, _ := wire.Cut(partition)
		batch, err := staging.Decode(content, f.maps[view].schema)
		must(f.t, err)
		collected.Values = append(collected.Values, batch.Columns[0].Strings().Bytes(0))
	}
	return collected, err
}

// compute returns each partition of a view as parts.
func (f *fake) compute(ctx context.Context, view string) (partitions [][]byte, err error) {
	if sql, ok := f.queries[view]; ok {
		if match := regexp.MustCompile(`range\(0, \d+, 1, (\d+)\)`).FindStringSubmatch(sql); match != nil {
			tasks, err := strconv.Atoi(match[1])
			return make([][]byte, tasks), err
		}
		return f.compute(ctx, regexp.MustCompile(`FROM (v\w+)`).FindStringSubmatch(sql)[1])
	}
	if partitions, err = f.compute(ctx, f.maps[view].from); err != nil {
		return nil, err
	}
	for i, given := range partitions {
		for range 2 {
			if partitions[i], err = f.attempt(ctx, f.maps[view].task, i, given); err != nil {
				return nil, err
			}
		}
	}
	return partitions, nil
}

func (f *fake) attempt(ctx context.Context, task []byte, partition int, given []byte) ([]byte, error) {
	hello, err := json.Marshal(worker.Hello{Common: f.common, Chain: task, Partition: partition, Paths: f.paths})
	must(f.t, err)
	open, closer := io.Pipe()
	defer closer.Close()
	f.hangUp = closer.Close
	sent := wire.Append(append(wire.Append(nil, wire.PartMessage, hello), given...), wire.PartDone, nil)
	var out bytes.Buffer
	must(f.t, worker.Serve(ctx, io.MultiReader(bytes.NewReader(sent), open), &out, worker.Options{Replay: f.replay, Handlers: f.handlers}))
	for rest := out.Bytes(); ; {
		kind, content, after, err := wire.Cut(rest)
		switch must(f.t, err); kind {
		case wire.PartDone:
			return out.Bytes()[:out.Len()-len(rest)], nil
		case wire.PartError:
			f.sent = append(f.sent, content...)
			return nil, &step.Failure{Raised: string(content), Message: string(content)}
		}
		rest = after
	}
}

func (f *fake) replay(_ context.Context, bundle []byte, _ func(string) string) (*worker.Plan, error) {
	return &worker.Plan{
		Ops: f.ops, Staging: f.staging, Close: func() {},
		Listen: func(warn func(*diag.Diagnostic), _ func(string, string, abi.Log)) { f.warn = warn },
		Redact: func(list diag.List) diag.List {
			list = diag.At(diag.Span{}, list)
			for _, d := range list {
				d.Message, d.Cause = strings.ReplaceAll(d.Message, string(bundle), "***"), nil
			}
			return list
		},
	}, nil
}
