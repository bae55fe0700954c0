package console

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

func runRoutes() []route {
	return []route{
		{pattern: "POST /runs", role: editor, status: http.StatusAccepted, handle: startRun},
		{pattern: "GET /runs", role: viewer, handle: getRuns},
		{pattern: "GET /runs/{id}", role: viewer, handle: withRun(getRun)},
		{pattern: "GET /runs/{id}/log", role: viewer, handle: withRun(getRunLog)},
		{pattern: "GET /runs/{id}/quarantine", role: viewer, heavy: true, handle: withRun(getQuarantine)},
		{pattern: "POST /runs/{id}/cancel", role: editor, handle: withRun(cancelRun)},
	}
}

func startRun(r *request) (any, error) {
	var body struct {
		File        string            `json:"file"`
		Params      map[string]string `json:"params"`
		FullRefresh bool              `json:"full_refresh"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	saved, err := r.savedPipeline(body.File)
	if err != nil {
		return nil, err
	}
	if err := r.needRole(editor, saved.domain()); err != nil {
		return nil, err
	}
	if saved.fault != nil {
		return nil, invalidText(saved.fault)
	}
	// Parameters may choose the domain, and what is read and written.
	if _, err := r.permit(saved, saved, body.Params); err != nil {
		return nil, err
	}
	p, err := r.workspace.LoadText(saved.file, saved.data, host.Options{Params: body.Params, FullRefresh: body.FullRefresh})
	if err != nil {
		return nil, err
	}
	run, err := r.server.runner.Start(r.ctx, p)
	switch {
	case errors.Is(err, host.ErrRunning):
		return nil, conflict("%v", err)
	case errors.Is(err, host.ErrStopped):
		return nil, refuse(http.StatusServiceUnavailable, "%v", err)
	case err != nil:
		return nil, err
	}
	return r.runOf(run), nil
}

func getRuns(r *request) (any, error) {
	limit, err := r.limit()
	if err != nil {
		return nil, err
	}
	domain, tag, status := r.query("domain"), r.query("tag"), host.Status(r.query("status"))
	statuses := []host.Status{host.Planning, host.Running, host.Succeeded, host.Failed, host.Cancelled, host.Killed}
	if status != "" && !slices.Contains(statuses, status) {
		return nil, badRequest("status must be one of %v, not %.40q", statuses, status)
	}
	filter := host.RunFilter{File: r.query("file"), Before: r.query("before"), Limit: limit}
	if filter.Before != "" {
		if _, err := r.findRun(filter.Before); err != nil {
			return nil, err
		}
	}
	found, err := r.workspace.RunsWhere(r.ctx, filter, func(run host.RecordedRun) bool {
		of := run.Pipeline
		return r.sees(of.Domain) && (domain == "" || domain == of.Domain) && (tag == "" || slices.Contains(of.Tags, tag)) &&
			(status == "" || status == r.live(run).Status)
	})
	runs := make([]*runJSON, len(found))
	for i, run := range found {
		runs[i] = r.runOf(run)
	}
	return map[string]any{"runs": runs}, err
}

// lastRuns returns the latest run of each pipeline that the caller may see, or nil.
func (r *request) lastRuns(pipelines ...*pipelineText) []any {
	runs, files := make([]any, len(pipelines)), make([]string, len(pipelines))
	for i, saved := range pipelines {
		files[i] = saved.file
	}
	latest, err := r.workspace.LastRuns(r.ctx, files)
	if err != nil { // pipelines can be read and mended without the catalog
		r.server.log.Warn("the last runs cannot be read", "error", err.Error())
	}
	for i, file := range files {
		if run, ok := latest[file]; ok && r.sees(run.Pipeline.Domain) {
			runs[i] = r.runOf(run)
		}
	}
	return runs
}

func runNamed(id string) string { return fmt.Sprintf("run %.80q", id) }

// findRun takes only a whole id, since a part might tell of runs in other domains.
func (r *request) findRun(id string) (host.RecordedRun, error) {
	run, own := r.server.runner.Progress(id)
	if !own {
		var err error
		run, err = r.workspace.FindRun(r.ctx, id)
		if failure, ok := errors.AsType[*host.Error](err); err != nil && (!ok || !failure.Invalid) {
			return run, err
		} else if err != nil || run.RunID != id {
			return run, notFound(runNamed(id))
		}
	}
	return run, r.need(viewer, run.Pipeline.Domain, runNamed(id))
}

func withRun(handle func(*request, host.RecordedRun) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		run, err := r.findRun(r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return handle(r, run)
	}
}

func getRun(r *request, run host.RecordedRun) (any, error) { return r.runOf(run), nil }

type logEntryJSON struct {
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	Level  string    `json:"level"`
	Node   string    `json:"node"`
	Text   string    `json:"text"`
}

func getRunLog(r *request, run host.RecordedRun) (any, error) {
	after, err := r.integer("after", 0)
	if err != nil {
		return nil, err
	}
	log, err := r.workspace.RunLog(r.ctx, run.RunID, after)
	entries := make([]logEntryJSON, len(log))
	for i, entry := range log {
		entries[i] = logEntryJSON(entry)
	}
	return map[string]any{"entries": entries}, err
}

func getQuarantine(r *request, run host.RecordedRun) (any, error) {
	limit, err := r.limit()
	if err != nil {
		return nil, err
	}
	node := r.query("node")
	if node != "" && !slices.ContainsFunc(run.Nodes, func(n host.NodeReport) bool { return n.Name == node }) {
		return nil, notFound(fmt.Sprintf("node %.80q in this run", node))
	}
	rows := newRows(limit)
	_, err = r.workspace.ReadQuarantine(r.ctx, host.QuarantineRead{Run: run, Node: node, Limit: rows.wanted(), Open: rows.open})
	if len(rows.Rows) == 0 && run.Status != host.Succeeded {
		rows.Diagnostics = diagnosticsOf(diag.List{diag.Warningf(diag.Span{}, "quarantined rows are kept only when a run succeeds")})
	}
	return rows, err
}

func cancelRun(r *request, run host.RecordedRun) (any, error) {
	switch err := r.needRole(editor, run.Pipeline.Domain); {
	case err != nil:
		return nil, err
	case r.server.runner.Cancel(r.ctx, run.RunID):
		return nil, nil
	case run.Status == host.Planning || run.Status == host.Running:
		return nil, conflict("this server is not running it: stop it where it was started")
	}
	return nil, conflict("the run has already ended")
}
