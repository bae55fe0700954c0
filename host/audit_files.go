package host

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/audit"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/plan"
)

// NoticeChanges adds to the audit trail what has changed in the files of pipelines and extensions since it last saw them.
func (w *Workspace) NoticeChanges(ctx context.Context) error {
	return w.withTables(ctx, func(t *tableWork) error {
		files, err := w.config.Pipelines()
		if err != nil {
			return err
		}
		for i, file := range files {
			files[i] = w.fromRoot(file)
		}
		if err := w.trail(t.catalog).Notice(ctx, w.pipelineFiles(), files); err != nil {
			return err
		}
		return w.noticeExtensions(ctx, w.trail(t.catalog))
	})
}

func (w *Workspace) noticeExtensions(ctx context.Context, trail audit.Trail) error {
	names, err := (&plugin.Registry{Dir: w.config.Extensions}).Names()
	if err != nil {
		return err
	}
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	return trail.Notice(ctx, w.extensionFiles(), names)
}

// notice looks, beside the run's work, for changes to its file and to extensions. Once wait returns, they are recorded.
func (s *session) notice() (wait func()) {
	ctx, w, done := context.WithoutCancel(s.ctx), s.workspace, make(chan struct{})
	go func() {
		defer close(done)
		trail := w.trail(s.run.Lake.Catalog())
		err := trail.NoticeOne(ctx, w.pipelineFiles(), w.fromRoot(s.graph.File.Path))
		if err == nil {
			err = w.noticeExtensions(ctx, trail)
		}
		if err != nil {
			s.run.Warn(diag.Warningf(diag.Span{}, "the audit trail is behind until the next run: %v", err))
		}
	}()
	return func() { <-done }
}

// AuditPipeline makes a change to a pipeline file and records it. File is its path from the workspace, text is what it
// will hold (nil if it is deleted), and change does the work, without using the catalog. If the trail cannot be written,
// change is not called. The error of change is returned as it is.
func (w *Workspace) AuditPipeline(ctx context.Context, file string, text []byte, change func() error) error {
	key := w.fromRoot(w.config.Path(file))
	return w.audited(change, func(trail audit.Trail, change func() error) error {
		return trail.Alter(ctx, w.pipelineFiles(), key, func(before audit.State) (audit.State, error) {
			if err := change(); err != nil || text == nil {
				return audit.State{}, err
			}
			document, err := config.Parse(key, text)
			return w.pipelineState(key, before, document, err), nil
		})
	})
}

func (w *Workspace) pipelineFiles() audit.Files {
	return audit.Files{Kind: audit.Pipeline, Read: func(key string, last audit.State) audit.State {
		file := w.config.Path(filepath.FromSlash(key))
		if w.config.Bounds != nil {
			if _, offered := w.config.PipelinePath(key); !offered {
				return last
			}
		}
		switch info, err := os.Stat(file); {
		case errors.Is(err, fs.ErrNotExist):
			return audit.State{}
		case err != nil || !info.Mode().IsRegular():
			return last // a pipe can be read only once
		}
		document, err := config.ReadFile(file, key)
		if errors.Is(err, fs.ErrPermission) {
			return last
		}
		return w.pipelineState(key, last, document, err)
	}}
}

func (w *Workspace) pipelineState(key string, last audit.State, document plan.Value, unreadable error) audit.State {
	stem := strings.TrimSuffix(path.Base(key), path.Ext(key))
	if unreadable != nil {
		state := audit.Unreadable(last, stem, "not valid TOML")
		state.File = key
		return state
	}
	state := audit.State{
		Name: cmp.Or(document.Get("name").String(), stem), Domain: cmp.Or(document.Get("domain").String(), config.DefaultDomain), File: key,
	}
	if strings.Contains(state.Name+state.Domain, "${") {
		filled := w.config.Decode(w.config.Path(key), document, nil)
		if state.Name, state.Domain = filled.Name, filled.Domain; filled.DomainUnknown {
			state.Domain = "" // so that no domain's viewers see it by mistake
		}
	}
	state.Set("(file)", key)
	state.Fields = append(state.Fields, audit.FieldsOf(document)...)
	return state
}

// extensionFiles have their names in lower case as keys.
func (w *Workspace) extensionFiles() audit.Files {
	return audit.Files{Kind: audit.Extension, Read: func(key string, last audit.State) audit.State {
		r, err := (&plugin.Registry{Dir: w.config.Extensions}).Get(key)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return audit.State{}
		case errors.Is(err, fs.ErrPermission):
			return last
		case err != nil:
			return audit.Unreadable(last, key, "not a valid registration")
		}
		state := audit.StateOf(r.Name, "", map[string]string{
			"runtime": r.Runtime, "module": r.Module, "sha256": r.SHA256, "files": r.Files, "interpreter": r.Interpreter,
			"limits.memory": r.Limits.Memory.String(), "limits.time": r.Limits.Time.String(), "limits.output": r.Limits.Output.String(),
		})
		for _, alias := range slices.Sorted(maps.Keys(r.Classes)) {
			state.Set("aliases."+alias, r.Classes[alias])
		}
		for _, domain := range slices.Compact(slices.Sorted(slices.Values(r.Domains))) {
			state.SetGrant(domain)
		}
		return state
	}}
}

// changeExtensions gives work a registry whose changes are recorded.
func (w *Workspace) changeExtensions(ctx context.Context, work func(*plugin.Registry) (*plugin.Registration, error)) (Extension, error) {
	registry, files := w.extensions(), w.extensionFiles()
	var unrecorded *Error
	registry.Record = func(name string, change func() error) error {
		key := strings.ToLower(name)
		err := w.audited(change, func(trail audit.Trail, change func() error) error {
			return trail.Alter(ctx, files, key, func(before audit.State) (audit.State, error) {
				err := change()
				return files.Read(key, before), err
			})
		})
		unrecorded, _ = errors.AsType[*Error](err)
		return err
	}
	registration, err := work(registry)
	switch {
	case unrecorded != nil:
		return Extension{}, unrecorded
	case registration == nil:
		return Extension{}, invalid(err)
	}
	return extensionOf(registration, err)
}
