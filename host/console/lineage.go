package console

import (
	"errors"
	"math"
	"net/http"
	"strings"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/lineage"
)

func lineageRoutes() []route {
	return []route{
		{pattern: "GET /lineage", role: viewer, heavy: true, handle: getLineage},
		{pattern: "GET /search", role: viewer, heavy: true, handle: getSearch},
	}
}

func getLineage(r *request) (any, error) {
	depth, err := r.integer("depth", 0)
	indirect := r.query("indirect")
	switch {
	case err != nil:
		return nil, err
	case r.query("table") == "":
		return nil, badRequest("this needs a table")
	case indirect != "" && indirect != "true" && indirect != "false":
		return nil, badRequest("indirect must be true or false, not %q", indirect)
	}
	found, err := r.workspace.Lineage(r.ctx, host.LineageQuery{
		Name: r.query("table"), Column: r.query("column"), Direction: r.query("direction"),
		Depth: int(min(depth, math.MaxInt32)), Indirect: indirect != "false", Visible: r.sees,
	})
	if errors.Is(err, host.ErrUnknownName) {
		return nil, refuse(http.StatusNotFound, "%s", diag.At(diag.Span{}, err)[0].Message)
	}
	return found, asBadRequest(err)
}

func getSearch(r *request) (any, error) {
	answer := struct {
		Results  []host.SearchResult `json:"results"`
		More     bool                `json:"more"`
		Warnings []string            `json:"warnings"`
	}{[]host.SearchResult{}, false, []string{}}
	limit, err := r.limit()
	if err != nil || strings.TrimSpace(r.query("q")) == "" {
		return answer, err
	}
	results, warnings, err := r.workspace.Search(lineage.WithRecent(r.ctx, &r.server.searched), host.SearchQuery{
		Text: r.query("q"), Domain: r.query("domain"), Tag: r.query("tag"), Visible: r.sees,
	})
	answer.Results, answer.More, answer.Warnings = results[:min(len(results), int(limit))], len(results) > int(limit), warnings
	return answer, asBadRequest(err)
}

// asBadRequest is for calls in which only the parameters can be invalid.
func asBadRequest(err error) error {
	if failure, ok := errors.AsType[*host.Error](err); ok && failure.Invalid {
		return badRequest("%s", failure.Diagnostics[0].Message)
	}
	return err
}
