package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/access"
	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/confine"
	"github.com/weft/weft/host/internal/pipeline"
)

// vet fills in a draft that is TOML, and returns what in it the caller may not bring in. What the saved pipeline,
// which may be nil, has already was brought in by somebody who could.
func (r *request) vet(draft, saved *pipelineText, params map[string]string) (filled *pipelineText, denied diag.List, err error) {
	if r.can(admin, allDomains) {
		return r.fill(draft, params), nil, nil
	}
	if saved == nil || saved.decoded == nil {
		saved = r.fill(parsePipeline(draft.file, draft.path, nil), nil)
	}
	if denied = newReferences(draft, saved); len(denied) > 0 {
		return draft, denied, nil // so that they are not even read
	}
	draft = r.fill(draft, params)
	if err := r.needRole(editor, draft.domain()); err != nil {
		return draft, diag.At(draft.document.Get("domain").Span, diag.Errorf(diag.Span{}, "%v", err).WithHint("set domain to one of yours")), nil
	}
	places, err := r.guardedPlaces()
	denied = slices.Concat(newSettings(draft, saved), r.newAccesses(draft, saved, places))
	denied.Sort()
	return draft, config.Distinct(denied), err
}

// permit is vet that refuses the request.
func (r *request) permit(draft, saved *pipelineText, params map[string]string) (*pipelineText, error) {
	filled, denied, err := r.vet(draft, saved, params)
	if err == nil && len(denied) > 0 {
		err = refuse(http.StatusForbidden, "%v", denied)
	}
	return filled, err
}

func newReferences(draft, saved *pipelineText) (denied diag.List) {
	known := map[string]bool{}
	for _, reference := range config.References(saved.document) {
		known[reference.Value] = true
	}
	for _, reference := range config.References(draft.document) {
		if !known[reference.Value] && len(denied) < config.MaxErrors {
			denied.Add(diag.Errorf(reference.Span, "only an admin of all domains can add the secret ${%s} to a pipeline", reference.Value))
		}
	}
	return denied
}

func newSettings(draft, saved *pipelineText) (denied diag.List) {
	before, after := saved.decoded.Privileged(), draft.decoded.Privileged()
	for key, value := range after {
		if !before[key].IsSet() || before.Text(key) != after.Text(key) {
			denied.Add(diag.Errorf(value.KeySpan, "only an admin of all domains can set or change %s", key))
		}
	}
	return denied
}

// guardedPlace is a domain's table or, with no name and domain, the file of a pipeline's secret.
type guardedPlace struct{ name, location, domain string }

// guardedPlaces includes the tables that are yet to be built.
func (r *request) guardedPlaces() (places []guardedPlace, err error) {
	index := catalog.Open(r.config.Root, r.config.Catalog)
	defer index.Close()
	tables, err := index.Tables(r.ctx)
	if err != nil {
		return nil, r.config.Secrets.Diagnostics(diag.At(diag.Span{}, err))
	}
	built := map[string]bool{}
	for _, t := range tables {
		if built[strings.ToLower(t.Name)] = true; t.Domain != "" {
			places = append(places, guardedPlace{t.Name, confine.Resolve(t.Location), t.Domain})
		}
	}
	all, err := r.allPipelines()
	for _, other := range all {
		if other.decoded == nil {
			continue
		}
		_, writes := r.accessesOf(other)
		for _, w := range writes {
			if w.Table != "" && w.Database == "" && !w.Shared && !built[w.Table] {
				places = append(places, guardedPlace{w.Table, w.Location, other.decoded.Domain})
			}
		}
		for _, reference := range config.References(other.document) {
			if path, isFile := strings.CutPrefix(reference.Value, "file:"); isFile && isRegular(r.config.Path(path)) {
				places = append(places, guardedPlace{location: confine.Resolve(r.config.Path(path))})
			}
		}
	}
	return places, err
}

func (r *request) accessesOf(t *pipelineText) (reads, writes []pipeline.Access) {
	return pipeline.NewGraph(t.decoded, r.server.options.Registry).Accesses()
}

func (r *request) newAccesses(draft, saved *pipelineText, places []guardedPlace) (denied diag.List) {
	check := func(accesses, before []pipeline.Access, role access.Role, verb string) {
		for _, place := range places {
			reaches := func(a pipeline.Access) bool { return a.Reaches(place.name, place.location) }
			i := slices.IndexFunc(accesses, reaches)
			if i < 0 || (place.domain != "" && r.can(role, place.domain)) || slices.ContainsFunc(before, reaches) {
				continue
			}
			d := diag.Errorf(accesses[i].Path.Span, "to %s this needs the role %s in the domain of a table that it reaches", verb, role)
			if d.Node = accesses[i].Node; place.domain == "" {
				d.Message = "only an admin of all domains can " + verb + " this, since it reaches the file of a secret"
			}
			denied.Add(d)
		}
	}
	reads, writes := r.accessesOf(draft)
	oldReads, oldWrites := r.accessesOf(saved)
	check(reads, oldReads, viewer, "read")
	check(writes, oldWrites, editor, "write")
	return denied
}
