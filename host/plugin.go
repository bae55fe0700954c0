package host

import (
	"context"
	"io"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/wasm"
)

// Extension is a registered plugin.
type Extension struct {
	Name, Runtime string
	// SHA256 pins the module.
	SHA256 string
	// Domains are those whose pipelines may use it.
	Domains []string
	// Aliases gives the class that each stands for.
	Aliases map[string]string
	Limits  ExtensionLimits
	// Problem, if set, is why the extension cannot be used, such as a module that has changed.
	Problem error
}

// ExtensionLimits bound the memory of each instance of an extension, and the time and the output of each call to it.
type ExtensionLimits struct {
	MemoryBytes, OutputBytes int64
	Time                     time.Duration
}

// Plugin asks for a plugin to be registered. If the name is taken, its module is replaced, and its grants, aliases and
// limits stay unless they are given anew.
type Plugin struct {
	// Path is a module, or a plugin's folder that has been built.
	Path string
	// Name is by default that of the folder or the file.
	Name    string
	Aliases map[string]string
	Domains []string
	// Limits that are 0 have their defaults.
	Limits ExtensionLimits
}

// LogEntry is something that an extension logged.
type LogEntry struct {
	// Node is empty if the entry comes from a function, or from the extension's start.
	Extension, Node string
	Level           abi.Level
	Text            string
}

// BuildPlugin compiles the plugin in a folder, and returns the path of its module. The compiler writes to messages.
func BuildPlugin(ctx context.Context, dir string, messages io.Writer) (string, error) {
	module, err := plugin.Build(ctx, dir, messages)
	return module, invalid(err)
}

func (w *Workspace) extensions() *plugin.Registry {
	return &plugin.Registry{Dir: w.config.Extensions, Runtimes: []plugin.Runtime{wasm.Runtime{CacheDir: wasm.DefaultCacheDir()}}}
}

// AddExtension checks that a plugin runs, copies its module into the workspace and pins it. It also returns what the
// module offers.
func (w *Workspace) AddExtension(ctx context.Context, p Plugin) (Extension, *abi.Module, error) {
	registration, offered, err := w.extensions().Add(ctx, plugin.Addition{
		Path: p.Path, Name: p.Name, Classes: p.Aliases, Domains: p.Domains,
		Limits: plugin.Limits{Memory: plugin.Size(p.Limits.MemoryBytes), Time: p.Limits.Time, Output: plugin.Size(p.Limits.OutputBytes)},
	})
	extension, err := extensionOf(registration, err)
	return extension, offered, err
}

// Grant lets the pipelines of the domains use an extension.
func (w *Workspace) Grant(extension string, domains ...string) (Extension, error) {
	return extensionOf(w.extensions().Grant(extension, domains))
}

// Revoke takes grants back. Runs that have started are not stopped.
func (w *Workspace) Revoke(extension string, domains ...string) (Extension, error) {
	return extensionOf(w.extensions().Revoke(extension, domains))
}

// Extensions lists the workspace's extensions by name, and runs none of them.
func (w *Workspace) Extensions() ([]Extension, error) {
	registry := w.extensions()
	names, err := registry.Names()
	extensions := make([]Extension, len(names))
	for i, name := range names {
		registration, problem := registry.Get(name)
		if problem == nil {
			extensions[i], _ = extensionOf(registration, nil)
			_, problem = registry.Code(registration)
		}
		extensions[i].Name, extensions[i].Problem = name, diag.At(diag.Span{}, problem).Err()
	}
	return extensions, invalid(err)
}

func extensionOf(r *plugin.Registration, err error) (Extension, error) {
	if err != nil {
		return Extension{}, invalid(err)
	}
	return Extension{
		Name: r.Name, Runtime: r.Runtime, SHA256: r.SHA256, Domains: r.Domains, Aliases: r.Classes,
		Limits: ExtensionLimits{MemoryBytes: int64(r.Limits.Memory), OutputBytes: int64(r.Limits.Output), Time: r.Limits.Time},
	}, nil
}

func (s *session) extensions() *plugin.Session {
	file := s.graph.File
	return &plugin.Session{
		Registry: s.workspace.extensions(),
		Context: abi.Context{
			Pipeline: file.Name, Domain: file.Domain, RunID: s.run.ID, RunTime: s.run.Env.Now.UnixMicro(), TimeZone: file.Zone.String(),
		},
		Log: func(extension, node string, entry abi.Log) {
			s.tell(Event{Log: &LogEntry{Extension: extension, Node: node, Level: entry.Level, Text: s.secrets.Text(entry.Text)}})
		},
	}
}
