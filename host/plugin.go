package host

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/python"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/extism"
	"github.com/weft/weft/host/internal/plugin/process"
	"github.com/weft/weft/host/internal/plugin/scaffold"
	"github.com/weft/weft/host/internal/plugin/wasm"
	"github.com/weft/weft/host/plan"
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
	// Sandboxed is false for code that runs with the rights of whoever runs weft.
	Sandboxed bool
	// Files is the folder that it may read, from the folder of extensions. Interpreter runs its Python code.
	Files, Interpreter string
	// Problem, if set, is why the extension cannot be used, such as a module that has changed.
	Problem error
}

// ExtensionLimits bound the memory of each instance of an extension, and the time and the output of each call to it.
type ExtensionLimits struct {
	MemoryBytes, OutputBytes int64
	Time                     time.Duration
}

func (l ExtensionLimits) String() string {
	return fmt.Sprintf("memory %s, time %s, output %s", plugin.Size(l.MemoryBytes), l.Time, plugin.Size(l.OutputBytes))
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
	// Files is a folder that it may read, and Interpreter the program that runs its Python code.
	Files, Interpreter string
}

// LogEntry is something that an extension logged.
type LogEntry struct {
	// Node is empty if the entry comes from a function, or from the extension's start.
	Extension, Node string
	Level           abi.Level
	Text            string
}

// NewPlugin writes a working plugin, named after its folder, whose sample pipeline uses this workspace's extensions.
func (w *Workspace) NewPlugin(dir, language string) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return invalid(err)
	}
	project := scaffold.Project{Dir: dir, Name: filepath.Base(absolute), Language: language}
	if err := plugin.CheckName(project.Name); err != nil {
		return invalid(err)
	}
	own, err := config.OpenWorkspace(absolute)
	if err != nil {
		return invalid(err)
	}
	if own.Root != w.Root() {
		extensions, err := filepath.Rel(absolute, w.config.Extensions)
		if err != nil {
			extensions = w.config.Extensions
		}
		project.Extra = map[string][]byte{config.WorkspaceFile: fmt.Appendf(nil,
			"# The sample pipeline shares the extensions of the folder in which the plugin was made.\nuser_extensions_base_path = %q\n",
			filepath.ToSlash(extensions))}
	} else if place, err := filepath.Rel(own.Root, absolute); err == nil && place != "." {
		project.Place = filepath.ToSlash(place) + "/"
	}
	return invalid(scaffold.New(project))
}

// BuildPlugin compiles the plugin in a folder, and returns the path of its module. The compiler writes to messages.
func BuildPlugin(ctx context.Context, dir string, messages io.Writer) (string, error) {
	module, err := scaffold.Build(ctx, dir, messages)
	return module, invalid(err)
}

// NewerSource returns a source file in a plugin's folder that has changed since the module was built, or "".
func NewerSource(dir string) string { return scaffold.NewerSource(dir) }

func (w *Workspace) extensions() *plugin.Registry {
	return &plugin.Registry{Dir: w.config.Extensions, Runtimes: runtimes(), Settings: plugin.SettingsOf(w.config.Decode("", plan.Value{}, nil).Settings)}
}

// runtimes are in the order in which they are offered a plugin that is being added.
func runtimes() []plugin.Runtime { return runtimesWith(wasm.DefaultCacheDir()) }

func runtimesWith(cacheDir string) []plugin.Runtime {
	return []plugin.Runtime{
		extism.Runtime{CacheDir: cacheDir},
		wasm.Runtime{CacheDir: cacheDir},
		process.Native{},
		process.Python{SDK: python.SDK()},
	}
}

// AddExtension checks that a plugin runs, copies its module into the workspace and pins it. It also returns what the
// module offers.
func (w *Workspace) AddExtension(ctx context.Context, p Plugin) (Extension, *abi.Module, error) {
	var offered *abi.Module
	extension, err := w.changeExtensions(ctx, func(r *plugin.Registry) (added *plugin.Registration, err error) {
		added, offered, err = r.Add(ctx, p.addition())
		return added, err
	})
	return extension, offered, err
}

func (p Plugin) addition() plugin.Addition {
	return plugin.Addition{
		Path: p.Path, Name: p.Name, Classes: p.Aliases, Domains: p.Domains, Files: p.Files, Interpreter: p.Interpreter,
		Limits: plugin.Limits{Memory: plugin.Size(p.Limits.MemoryBytes), Time: p.Limits.Time, Output: plugin.Size(p.Limits.OutputBytes)},
	}
}

// DescribeExtension starts an extension to learn what it offers. If it cannot, the extension's Problem says why.
func (w *Workspace) DescribeExtension(ctx context.Context, name string) (Extension, *abi.Module, error) {
	registration, err := w.extensions().Get(name)
	extension, err := extensionOf(registration, err)
	if err != nil {
		return extension, nil, err
	}
	offered, problem := w.extensions().Describe(ctx, registration)
	extension.Problem = problem
	return extension, offered, nil
}

// RemoveExtension deletes a registration, with its grants and the copy of its code.
func (w *Workspace) RemoveExtension(name string) error {
	return w.RemoveExtensionContext(context.Background(), name)
}

// RemoveExtensionContext is RemoveExtension by the context's actor.
func (w *Workspace) RemoveExtensionContext(ctx context.Context, name string) error {
	_, err := w.changeExtensions(ctx, func(r *plugin.Registry) (*plugin.Registration, error) { return nil, r.Remove(name) })
	return err
}

// Grant lets the pipelines of the domains use an extension.
func (w *Workspace) Grant(extension string, domains ...string) (Extension, error) {
	return w.GrantContext(context.Background(), extension, domains...)
}

// GrantContext is Grant by the context's actor.
func (w *Workspace) GrantContext(ctx context.Context, extension string, domains ...string) (Extension, error) {
	return w.changeExtensions(ctx, func(r *plugin.Registry) (*plugin.Registration, error) { return r.Grant(extension, domains) })
}

// Revoke takes grants back. Runs that have started are not stopped.
func (w *Workspace) Revoke(extension string, domains ...string) (Extension, error) {
	return w.RevokeContext(context.Background(), extension, domains...)
}

// RevokeContext is Revoke by the context's actor.
func (w *Workspace) RevokeContext(ctx context.Context, extension string, domains ...string) (Extension, error) {
	return w.changeExtensions(ctx, func(r *plugin.Registry) (*plugin.Registration, error) { return r.Revoke(extension, domains) })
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
		Sandboxed: r.Sandboxed(), Files: r.Files, Interpreter: r.Interpreter,
		Limits: ExtensionLimits{MemoryBytes: int64(r.Limits.Memory), OutputBytes: int64(r.Limits.Output), Time: r.Limits.Time},
	}, nil
}

func (s *session) extensions() *plugin.Session {
	file, registry := s.graph.File, s.workspace.extensions()
	registry.Settings = plugin.SettingsOf(file.Settings)
	return &plugin.Session{
		Registry: registry, SandboxedOnly: !file.Settings[config.AllowUnsandboxed].Bool(),
		Context: abi.Context{
			Pipeline: file.Name, Domain: file.Domain, RunID: s.run.ID, RunTime: s.run.Env.Now.UnixMicro(), TimeZone: file.Zone.String(),
		},
		Log: func(extension, node string, entry abi.Log) {
			s.tell(Event{Log: &LogEntry{Extension: extension, Node: node, Level: entry.Level, Text: s.secrets.Text(entry.Text)}})
		},
	}
}
