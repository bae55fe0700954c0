package console

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/vec"
)

// outlineTime bounds the wait for a saved pipeline's schemas, so that one with a slow source can still be opened.
const outlineTime = 15 * time.Second

func pipelineRoutes() []route {
	return []route{
		{pattern: "GET /pipelines", role: viewer, handle: getPipelines},
		{pattern: "GET /pipeline", role: viewer, heavy: true, handle: getPipeline},
		{pattern: "GET /pipeline/preview", role: viewer, heavy: true, handle: previewPipeline},
		{pattern: "PUT /pipeline", role: editor, handle: putPipeline},
		{pattern: "DELETE /pipeline", role: editor, handle: deletePipeline},
	}
}

type pipelineJSON struct {
	File      string     `json:"file"`
	Name      string     `json:"name"`
	Domain    string     `json:"domain"`
	Comment   string     `json:"comment"`
	Tags      []string   `json:"tags"`
	NodeCount int        `json:"node_count"`
	Schedule  string     `json:"schedule"`
	NextRun   *time.Time `json:"next_run"`
	LastRun   any        `json:"last_run"`
	Problem   string     `json:"problem"`
}

func getPipelines(r *request) (any, error) {
	all, err := r.allPipelines()
	if err != nil {
		return nil, err
	}
	var chosen []*pipelineText
	pipelines, domain, tag := []pipelineJSON{}, r.query("domain"), r.query("tag")
	for _, saved := range all {
		if !r.sees(saved.domain()) || (domain != "" && domain != saved.domain()) {
			continue
		} else if shown := r.describePipeline(saved); tag == "" || slices.Contains(shown.Tags, tag) {
			chosen, pipelines = append(chosen, saved), append(pipelines, shown)
		}
	}
	for i, run := range r.lastRuns(chosen...) {
		pipelines[i].LastRun = run
	}
	return map[string]any{"pipelines": pipelines}, nil
}

// describePipeline gives as the problem the first that shows without opening a source.
func (r *request) describePipeline(saved *pipelineText) pipelineJSON {
	shown, p := pipelineJSON{File: saved.file, Name: strings.TrimSuffix(path.Base(saved.file), ".toml"), Tags: []string{}}, saved.decoded
	if p == nil {
		shown.Problem = saved.fault.Error()
		return shown
	}
	hide := p.Workspace.Secrets.Text
	shown.Name, shown.Domain, shown.Comment, shown.NodeCount = hide(p.Name), hide(saved.domain()), hide(p.Comment), len(p.Nodes)
	for _, tag := range p.Tags {
		shown.Tags = append(shown.Tags, hide(tag))
	}
	if p.Schedule.Timetable != nil {
		shown.Schedule = hide(p.Schedule.Timetable.Text)
	}
	if next := r.server.runner.NextRun(saved.file); !next.IsZero() {
		shown.NextRun = &next
	}
	if faults := pipeline.NewGraph(p, r.server.options.Registry).Faults(); len(faults) > 0 {
		shown.Problem = p.Workspace.Secrets.Diagnostics(faults[:1]).Error()
	}
	return shown
}

func getPipeline(r *request) (any, error) {
	saved, err := r.savedPipeline(r.query("file"))
	if err != nil {
		return nil, err
	}
	var schemas map[string]vec.Schema
	problems := diag.At(diag.Span{}, saved.fault)
	if saved.fault == nil {
		ctx, cancel := context.WithTimeoutCause(r.ctx, outlineTime, errors.New("reading the columns took too long, so the pipeline is not checked"))
		defer cancel()
		schemas, problems = r.check(ctx, saved)
	}
	shown, mayEdit := saved, r.can(editor, saved.domain())
	if !mayEdit {
		shown = parsePipeline(saved.file, saved.path, config.WithoutCredentials(saved.data))
		shown.decoded, shown.fault = saved.decoded, cmp.Or(saved.fault, shown.fault)
	}
	text, whole := shown.text()
	return struct {
		File     string `json:"file"`
		Text     string `json:"text"`
		Revision string `json:"revision"`
		CanEdit  bool   `json:"can_edit"`
		LastRun  any    `json:"last_run"`
		outlineJSON
	}{saved.file, text, saved.revision(), whole && mayEdit, r.lastRuns(saved)[0], r.outlineOf(shown, schemas, problems)}, nil
}

func previewPipeline(r *request) (any, error) {
	saved, err := r.savedPipeline(r.query("file"))
	if err != nil {
		return nil, err
	}
	limit, err := r.limit()
	if err != nil {
		return nil, err
	}
	return r.previewText(saved, r.query("node"), limit)
}
