package host

import (
	"context"
	"os"
	"path/filepath"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/internal/plugin/trial"
	"github.com/weft/weft/host/plan"
)

// PluginTest asks for a plugin, which need not be registered, to be checked against the ABI.
type PluginTest struct {
	// Plugin is loaded as AddExtension would register it. Domains are not used.
	Plugin Plugin
	// Pipeline has nodes that show how to call the classes. By default it is pipeline.toml in the plugin's folder.
	Pipeline string
	// Properties are set on each class that declares them. A list has commas between its items.
	Properties map[string]string
	// OnEvent, if set, is told of warnings and of what the plugin logs.
	OnEvent func(Event)
}

// PluginResult is the verdict on one class or function.
type PluginResult struct {
	// Subject is such as "class mask".
	Subject string
	// Skipped says that no input was found which it accepts. Err says why, or else what failed.
	Skipped       bool
	Err           error
	Notes         []string
	RowsPerSecond float64
}

// TestPlugin gives each class and function NULLs, empty batches and batches of several sizes, and reports on each as it
// goes. It registers nothing and writes no target. Its error is for a test that could not be made.
func (w *Workspace) TestPlugin(ctx context.Context, test PluginTest, report func(PluginResult)) error {
	p, err := w.sampleOf(test)
	if err != nil {
		return err
	}
	s := p.begin(ctx)
	defer s.end()
	t := &trial.Trial{Session: s.run.Extensions, Properties: test.Properties}
	if t.Extension, t.Offered, err = t.Session.Try(s.ctx, test.Plugin.addition()); err != nil {
		return s.failure(err, true)
	}
	if p.file != "" {
		t.Session.Observe = func(name string, node plan.Custom) {
			t.Samples = append(t.Samples, trial.Sample{Name: name, Node: node})
		}
		if _, err = s.lower(p.graph.Ends); err != nil && test.Pipeline != "" {
			return err
		}
		for _, problem := range diag.At(diag.Span{}, err) {
			problem.Severity = diag.Warning
			s.run.Warn(problem)
		}
		t.Session.Observe = nil
	}
	return s.failure(t.Run(s.ctx, func(r trial.Result) {
		r.Err = s.failure(r.Err, false)
		report(PluginResult(r))
	}), true)
}

// sampleOf returns the pipeline that a test starts from, which is one without nodes if the plugin brings none.
func (w *Workspace) sampleOf(test PluginTest) (*Pipeline, error) {
	file, options := test.Pipeline, Options{OnEvent: test.OnEvent}
	if file == "" {
		file = filepath.Join(test.Plugin.Path, "pipeline.toml")
		if _, err := os.Stat(file); err != nil {
			empty := w.config.Decode("test", plan.Value{}, nil)
			return &Pipeline{workspace: w, graph: pipeline.NewGraph(empty, w.registry), options: options.complete()}, nil
		}
	}
	own, err := Open(file, w.registry)
	if err != nil {
		return nil, err
	}
	if test.Pipeline == "" {
		// A weft.toml that came with the plugin could point at registrations, and so at grants, of its own.
		own.config.Extensions = w.config.Extensions
	}
	return own.Load(file, options)
}
