package console

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/store"
)

func putPipeline(r *request) (any, error) {
	var body struct{ Text, Revision *string }
	if err := r.decode(&body); err != nil {
		return nil, err
	} else if body.Text == nil || body.Revision == nil {
		return nil, badRequest(`this needs text and revision, which is "" for a new file`)
	}
	draft, saved, err := r.draftOf(r.query("file"), *body.Text)
	switch {
	case err != nil:
		return nil, err
	case saved == nil && *body.Revision != "":
		return nil, conflict("%s has been deleted since it was opened", draft.file)
	case saved != nil && *body.Revision == "":
		return nil, conflict("%s exists already", draft.file)
	case saved != nil && *body.Revision != saved.revision():
		return nil, changedElsewhere(draft.file)
	case draft.fault != nil:
		return nil, invalidText(draft.fault)
	case !config.WouldList(draft.file, draft.data):
		return nil, invalidText(fmt.Errorf("%s needs a node, since only then is a file outside the folder pipelines taken for a pipeline", draft.file))
	}
	if _, err := r.permit(draft, saved, nil); err != nil {
		return nil, err
	}
	err = r.alterPipeline(draft, saved, func() error { return r.writePipeline(draft, saved == nil) })
	return map[string]string{"revision": draft.revision()}, err
}

func deletePipeline(r *request) (any, error) {
	saved, err := r.savedPipeline(r.query("file"))
	if err != nil {
		return nil, err
	} else if err := r.needRole(editor, saved.domain()); err != nil {
		return nil, err
	} else if r.query("revision") == "" {
		return nil, badRequest("this needs the file's revision")
	} else if r.query("revision") != saved.revision() {
		return nil, changedElsewhere(saved.file)
	}
	return nil, r.alterPipeline(&pipelineText{file: saved.file}, saved, func() error { return os.Remove(saved.path) })
}

func changedElsewhere(file string) error {
	return conflict("%s has been changed since it was opened", file)
}

// alterPipeline makes and records a change, if the file still holds what was judged. Saved is nil for a new file, and
// the draft has no data for one that is deleted.
func (r *request) alterPipeline(draft, saved *pipelineText, change func() error) error {
	r.server.saving.Lock()
	defer r.server.saving.Unlock()
	defer r.server.walked.Store(nil)
	return r.workspace.AuditPipeline(r.ctx, draft.file, draft.data, func() error {
		if saved != nil {
			if now, err := config.ReadText(saved.path); err != nil || revisionOf(now) != saved.revision() {
				return changedElsewhere(draft.file)
			}
		}
		return change()
	})
}

// writePipeline uses the store, which replaces a file at once and keeps its mode.
func (r *request) writePipeline(draft *pipelineText, isNew bool) error {
	tables, location := lake.New(r.config, r.server.options.Registry, nil, expr.Settings{}), filepath.ToSlash(draft.path)
	defer tables.Close()
	files, err := tables.TrustedStore(r.ctx, location)
	if err == nil {
		err = store.WriteFile(r.ctx, files, location, draft.data, isNew)
	}
	if errors.Is(err, fs.ErrExist) {
		return conflict("%s exists already", draft.file)
	}
	return err
}
