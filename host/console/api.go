package console

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/weft/weft/host/internal/access"
	"github.com/weft/weft/host/internal/config"
)

const apiPrefix = "/api/v1"

func startCaller() caller {
	return caller{"console", access.Grants{{Domain: allDomains, Role: admin}}}
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request, route route) {
	status := cmp.Or(route.status, http.StatusOK)
	answer, err := s.call(w, r, route)
	if err != nil {
		status, answer = failureOf(err)
	} else if answer == nil {
		answer = struct{}{}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the client has gone
}

func (s *Server) call(w http.ResponseWriter, raw *http.Request, route route) (answer any, err error) {
	who, known := s.callers[strings.TrimPrefix(raw.Header.Get("Authorization"), "Bearer ")]
	if !known {
		return nil, refuse(http.StatusUnauthorized, "this needs a valid token")
	} else if !who.grants.AllowSomewhere(route.role) {
		return nil, refuse(http.StatusForbidden, "this needs the role %s", route.role)
	}
	ctx, cancel := context.WithTimeout(raw.Context(), requestTime)
	defer cancel()
	raw.Body = http.MaxBytesReader(w, raw.Body, mostBodyBytes)
	r := &request{Request: raw.WithContext(ctx), ctx: ctx, server: s, caller: who}
	if r.workspace, err = s.open(); err != nil {
		return nil, err
	}
	if r.config, err = config.OpenWorkspace(s.root); err != nil {
		return nil, err
	}
	return route.handle(r)
}
