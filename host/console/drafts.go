package console

import (
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/pipeline"
)

func draftRoutes() []route {
	return []route{
		{pattern: "POST /draft/check", role: editor, heavy: true, handle: checkDraft},
		{pattern: "POST /draft/edit", role: editor, handle: editDraft},
		{pattern: "POST /draft/preview", role: editor, heavy: true, handle: previewDraft},
	}
}

// checkDraft shows what the caller may not bring in as errors, and then opens nothing.
func checkDraft(r *request) (any, error) {
	var body struct{ File, Text string }
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	r.typing = true
	draft, saved, err := r.draftOf(body.File, body.Text)
	if err != nil {
		return nil, err
	} else if draft.fault != nil {
		return r.outlineOf(draft, nil, diag.At(diag.Span{}, draft.fault)), nil
	}
	draft, denied, err := r.vet(draft, saved, nil)
	if err != nil {
		return nil, err
	} else if len(denied) > 0 {
		return r.outlineOf(draft, nil, denied), nil
	}
	schemas, problems := r.check(r.ctx, draft)
	return r.outlineOf(draft, schemas, problems), context.Cause(r.ctx)
}

func previewDraft(r *request) (any, error) {
	var body struct {
		File, Text, Node string
		Limit            int64
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	limit, err := checkLimit(body.Limit)
	if err != nil {
		return nil, err
	}
	draft, saved, err := r.draftOf(body.File, body.Text)
	if err == nil && draft.fault == nil {
		draft, err = r.permit(draft, saved, nil)
	}
	if err != nil {
		return nil, err
	}
	return r.previewText(draft, body.Node, limit)
}

func (r *request) previewText(t *pipelineText, node string, limit int64) (any, error) {
	if t.fault != nil {
		return nil, invalidText(t.fault)
	}
	rows := newRows(limit)
	p, err := r.workspace.LoadText(t.file, t.data, host.Options{Engine: host.Native, OnEvent: rows.onEvent})
	if err == nil {
		_, err = p.Preview(pipeline.WithMemo(r.ctx, &r.server.memo), host.Preview{Node: node, Limit: rows.wanted(), Open: rows.open})
	}
	if failure, ok := errors.AsType[*host.Error](err); ok {
		// What stops a preview lies in the pipeline or its data, and not in the server.
		return nil, &host.Error{Invalid: true, Diagnostics: failure.Diagnostics}
	} else if err != nil {
		return nil, err
	}
	rows.hide(t.decoded.OwnSecrets(t.document).Text)
	return rows, nil
}

// hide takes secrets out of the rows, and says so.
func (r *rowsJSON) hide(without func(string) string) {
	texts, changed := slices.Concat(r.Rows...), false
	for i := range r.Columns {
		texts = append(texts, &r.Columns[i].Name, &r.Columns[i].Type)
	}
	for _, text := range texts {
		if text == nil {
			continue
		} else if shown := without(*text); shown != *text {
			*text, changed = shown, true
		}
	}
	if changed {
		r.Diagnostics = append(r.Diagnostics, diagnosticOf(diag.Warningf(diag.Span{}, "the value of a secret is shown as ***")))
	}
}

func invalidText(err error) error {
	return &host.Error{Invalid: true, Diagnostics: diag.At(diag.Span{}, err)}
}
