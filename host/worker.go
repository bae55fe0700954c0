package host

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/wasm"
	"github.com/weft/weft/host/internal/spark"
	"github.com/weft/weft/host/internal/spark/bundle"
	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/registry"
)

// WorkerCommand is the one argument with which Spark's executors start the program that began a run.
const WorkerCommand = "worker"

// ServeWorker does one task of a run on Spark. A program that embeds weft, and runs pipelines there, calls it with its
// own registry and its standard input and output when its argument is WorkerCommand, and then exits. It must print
// nothing else to that output. A task that fails tells its run so; the error is for one that could not.
func ServeWorker(ctx context.Context, r *registry.Registry, stdin io.Reader, stdout io.Writer) error {
	return worker.Serve(ctx, stdin, stdout, worker.Options{
		Handlers: spark.Handlers(),
		Replay: func(ctx context.Context, data []byte, shipped func(string) string) (*worker.Plan, error) {
			return replay(ctx, r, data, shipped, worker.LimitsOf(ctx))
		},
	})
}

// replay makes a client's plan again, from its bundle alone.
func replay(ctx context.Context, r *registry.Registry, data []byte, shipped func(string) string, limits worker.Limits) (*worker.Plan, error) {
	b, err := bundle.Decode(data)
	if err != nil {
		return nil, err
	}
	file, err := b.Pipeline.Open()
	if err != nil {
		return nil, err
	}
	p := &Pipeline{workspace: &Workspace{file.Workspace, r}, file: b.Pipeline.Name, graph: pipeline.NewGraph(file, r), options: Options{
		Now: b.Now, FullRefresh: b.FullRefresh, NoOptimize: b.NoOptimize, Workers: b.Workers, BatchRows: b.BatchRows,
		Memory: limits.Memory, SpillDir: limits.Scratch,
	}.complete()}
	s := p.begin(ctx)
	s.run.ID, s.run.Extensions.Context.RunID, s.goal = b.RunID, b.RunID, b.Goal
	s.run.Engine.Workers = max(limits.Cores, 1)
	s.run.Extensions.Shipment = &plugin.Shipment{Extensions: b.Extensions, Path: shipped, Scratch: limits.Scratch}
	if limits.Shared != "" {
		s.run.Extensions.Registry.Runtimes = runtimesWith(cmp.Or(wasm.UsableCacheDir(), filepath.Join(limits.Shared, "wasm")))
	}
	s.pin(pin.Replay(b.Pins))

	made := &worker.Plan{Env: s.run.Env, Engine: s.run.Engine, Listen: s.listen, Redact: s.secrets.Diagnostics, Close: s.end}
	roots, err := s.planGoal()
	if err == nil {
		made.Ops = spark.Ops(roots)
		made.Staging, err = s.run.Lake.Store(s.ctx, b.Staging)
	}
	if err != nil {
		s.end()
		return nil, s.secrets.Diagnostics(diag.At(diag.Span{}, err))
	}
	return made, nil
}

// planGoal takes the steps that the client took from the pipeline to its optimised plan.
func (s *session) planGoal() (roots []*plan.Op, err error) {
	if s.goal.Preview {
		var rows *plan.Op
		if rows, err = s.graph.Rows(s.run, s.goal.Node); err == nil {
			roots = []*plan.Op{s.previewOf(rows, Preview{Limit: s.goal.Limit})}
		}
	} else if roots, err = s.graph.Targets(s.run); err == nil {
		roots = without(roots, s.goal.Committed)
	}
	if err == nil {
		roots, err = s.binder().Bind(roots)
	}
	if err != nil {
		return nil, err
	}
	return s.optimize(roots), nil
}

// listen passes on what nodes and extensions say from now on.
func (s *session) listen(warn func(*diag.Diagnostic), log func(extension, node string, entry abi.Log)) {
	s.events.Lock()
	defer s.events.Unlock()
	s.options.OnEvent = func(event Event) {
		if event.Warning != nil {
			warn(event.Warning)
		} else if entry := event.Log; entry != nil {
			log(entry.Extension, entry.Node, abi.Log{Level: entry.Level, Text: entry.Text})
		}
	}
}
