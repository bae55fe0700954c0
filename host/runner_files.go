package host

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/internal/schedule"
)

// watcher follows a workspace's files for its Runner. Only the goroutine of Schedule uses it.
type watcher struct {
	*Runner
	// current is the workspace as weft.toml last described it rightly.
	current  *Workspace
	settings stamp
	// paths are those that the last walk found. It is not made again before walkAfter.
	paths     []string
	walkAfter time.Time
	// files are by path from the workspace.
	files map[string]*watched
	// complaints holds the error that was last logged under each message.
	complaints map[string]string
}

// watched is one pipeline file.
type watched struct {
	stamp stamp
	// pipeline is the last that loaded. While there is a fault it serves to find the subscribers, and may be nil.
	pipeline *Pipeline
	fault    error
}

// stamp changes when a file does.
type stamp struct{ modified, size int64 }

func stampOf(path string) (stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}, err
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}, nil
}

// complain logs an error once, and not each time that it is met.
func (w *watcher) complain(message string, err error) {
	if w.complaints == nil {
		w.complaints = map[string]string{}
	}
	if err == nil {
		delete(w.complaints, message)
	} else if text := w.current.config.Secrets.Text(err.Error()); w.complaints[message] != text {
		w.complaints[message] = text
		w.log.Error(message, "error", text)
	}
}

// scan returns the files that have a schedule, or had one until they broke.
func (w *watcher) scan() (entries []schedule.Entry) {
	reopened := w.reopen()
	w.walk()
	known, zone, scheduled, broken := w.files, w.current.config.Zone(), 0, 0
	w.files = make(map[string]*watched, len(known))
	for _, path := range w.paths {
		relative, err := filepath.Rel(w.current.Root(), path)
		now, statErr := stampOf(path)
		if err != nil || statErr != nil {
			continue
		}
		name := filepath.ToSlash(relative)
		file := known[name]
		if file == nil {
			file = &watched{}
		}
		// A fault may lie outside the file, in a secret.
		if w.files[name] = file; file.stamp != now || file.fault != nil || reopened {
			file.stamp = now
			w.reload(name)
		}
		if file.fault != nil {
			broken++
		}
		if file.pipeline == nil || !file.pipeline.graph.File.Schedule.Wanted {
			continue
		}
		info := file.pipeline.Info()
		entry := schedule.Entry{File: name, Pipeline: info.Domain + "/" + info.Name, Zone: zone}
		if file.fault == nil {
			entry.Timetable, scheduled = file.pipeline.graph.File.Schedule.Timetable, scheduled+1
		}
		entries = append(entries, entry)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.figures.Scheduled, w.figures.Broken = scheduled, broken
	return entries
}

// reopen follows weft.toml, and reports whether it has changed.
func (w *watcher) reopen() bool {
	now, _ := stampOf(filepath.Join(w.workspace.Root(), config.WorkspaceFile)) // there need not be one
	if now == w.settings {
		return false
	}
	opened, err := config.OpenWorkspace(w.workspace.Root())
	if w.complain("weft.toml does not load, so schedules keep its last settings", err); err != nil || opened.Root != w.workspace.Root() {
		return false
	}
	reopened := *w.workspace
	if reopened.config = opened; w.workspace.config.Bounds != nil {
		reopened.config = opened.Confined(w.workspace.config.Bounds.Allowed)
	}
	w.current, w.settings = &reopened, now
	return true
}

// walk looks for files less often where that takes long, as it does beside a large warehouse.
func (w *watcher) walk() {
	const quick, idleness = 100 * time.Millisecond, 20
	start := time.Now()
	if w.clock.Now().Before(w.walkAfter) {
		return
	}
	paths, err := w.current.config.Pipelines()
	if w.complain("new pipelines cannot be found", err); err == nil {
		w.paths = paths
	}
	if took := time.Since(start); took > quick {
		w.walkAfter = w.clock.Now().Add(idleness * took)
	}
}

// reload reads a file, and returns nil if it has a fault.
func (w *watcher) reload(name string) *Pipeline {
	file := w.files[name]
	p, fault := w.current.loadOwn(name, w.options)
	if fault == nil {
		fault = p.faults()
	}
	if fault != nil && (file.fault == nil || file.fault.Error() != fault.Error()) {
		w.log.Error("a pipeline does not load", "file", name, "error", fault.Error())
	}
	if file.fault = fault; fault == nil || file.pipeline == nil {
		file.pipeline = p
	}
	if fault != nil {
		return nil
	}
	return p
}

// loadOwn loads a file by its path from the workspace, which messages then use.
func (w *Workspace) loadOwn(file string, options Options) (*Pipeline, error) {
	apart := *w
	apart.config = w.config.Apart()
	path, allowed := w.config.PipelinePath(file)
	if !allowed && w.config.Bounds != nil {
		return nil, invalid(fmt.Errorf("%s lies among data or behind a link, where a server takes no pipeline", file))
	}
	path = cmp.Or(path, w.config.Path(file))
	read, err := apart.config.LoadAs(path, file, options.Params)
	if err != nil {
		return nil, invalid(err)
	}
	return &Pipeline{workspace: &apart, file: file, graph: pipeline.NewGraph(read, w.registry), options: options.complete()}, nil
}
