// Package host is weft's front door. The commands, and programs that embed weft, open a workspace, load a pipeline,
// and check, preview, explain or run it.
//
// Every error is an *Error. No error, event, plan or report holds the value of a secret.
package host

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/registry"
)

// Workspace is a folder of pipelines, with its settings. It is safe for concurrent use.
type Workspace struct {
	config   *config.Workspace
	registry *registry.Registry
}

// Open returns the workspace of a folder or a pipeline file: the nearest folder upward that holds weft.toml, or else
// that folder itself.
func Open(path string, r *registry.Registry) (*Workspace, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		path = filepath.Dir(path)
	}
	opened, err := config.OpenWorkspace(path)
	if err != nil {
		return nil, invalid(err)
	}
	return &Workspace{opened, r}, nil
}

// Root returns the absolute path of the folder at which relative paths start.
func (w *Workspace) Root() string { return w.config.Root }

// Pipelines returns the paths of the workspace's pipeline files, as seen from the current folder.
func (w *Workspace) Pipelines() ([]string, error) {
	paths, err := w.config.Pipelines()
	if err != nil {
		return nil, invalid(err)
	}
	for i, path := range paths {
		paths[i] = config.ShortPath(path)
	}
	return paths, nil
}

// Load reads a pipeline file, and opens nothing else. It fails if the file is not TOML or lacks a parameter that the
// options set. Other faults are reported by the pipeline's methods, all at once.
func (w *Workspace) Load(file string, options Options) (*Pipeline, error) {
	p, err := w.load(file, options)
	if err == nil {
		err = checkParams(options, p)
	}
	if err != nil {
		return nil, invalid(err)
	}
	return p, nil
}

// LoadAll loads each file, once, in its own workspace. A parameter needs to be declared by only one of them. Beside an
// error it returns the pipelines that did load.
func LoadAll(files []string, r *registry.Registry, options Options) (loaded []*Pipeline, err error) {
	var problems diag.List
	for _, file := range files {
		w, err := Open(file, r)
		if err != nil {
			problems.Add(err)
			continue
		}
		p, err := w.load(file, options)
		if problems.Add(err); err == nil && !slices.ContainsFunc(loaded, p.hasSameFile) {
			loaded = append(loaded, p)
		}
	}
	if len(problems) == 0 {
		problems.Add(checkParams(options, loaded...))
	}
	return loaded, invalid(problems.Err())
}

func (w *Workspace) load(file string, options Options) (*Pipeline, error) {
	w = w.apart()
	read, err := w.config.Load(file, options.Params)
	if err != nil {
		return nil, err
	}
	return &Pipeline{workspace: w, file: file, graph: pipeline.NewGraph(read, w.registry), options: options.complete()}, nil
}

func checkParams(options Options, pipelines ...*Pipeline) error {
	var declared []string
	for _, p := range pipelines {
		declared = append(declared, p.graph.File.Params...)
	}
	var unknown []error
	for _, name := range slices.Sorted(maps.Keys(options.Params)) {
		if !slices.Contains(declared, name) {
			unknown = append(unknown, diag.Errorf(diag.Span{}, "cannot set %q: there is no such parameter under [params]", name).
				WithHint(diag.Suggest(name, declared)))
		}
	}
	return errors.Join(unknown...)
}
