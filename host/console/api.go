package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strings"

	"github.com/weft/weft/host"
)

const apiPrefix = "/api/v1"

// statusClientGone is only ever logged, since nobody is left to read it.
const statusClientGone = 499

func (s *Server) addRoute(route route) {
	method, path, _ := strings.Cut(route.pattern, " ")
	s.handle(method+" "+apiPrefix+path, func(e *exchange, r *http.Request) {
		switch answer, err := s.call(e, r, route); {
		case err != nil:
			e.fail(err)
		case answer == nil:
			e.send(cmp.Or(route.status, http.StatusOK), struct{}{})
		default:
			e.send(cmp.Or(route.status, http.StatusOK), answer)
		}
	})
}

// unknownRoute answers under /api/ as the routes do: with JSON, and only to a token.
func (s *Server) unknownRoute(e *exchange, r *http.Request) {
	_, err := s.call(e, r, route{role: viewer, handle: func(*request) (any, error) {
		return nil, notFound("route " + r.Method + " " + r.URL.Path)
	}})
	e.fail(err)
}

// call makes every check that all routes share, and then calls one.
func (s *Server) call(e *exchange, raw *http.Request, route route) (any, error) {
	r, err := s.admit(e, raw, route)
	if err != nil {
		return nil, err
	}
	if err := limitBody(e, raw, route); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(host.WithActor(raw.Context(), r.caller.name), s.requestTime)
	defer cancel()
	r.Request, r.ctx = raw.WithContext(ctx), ctx
	if route.heavy {
		if err := s.heavy.enter(ctx); err != nil {
			return nil, err
		}
		defer s.heavy.leave()
	}
	answer, err := route.handle(r)
	if err != nil {
		return nil, r.explain(err)
	}
	return answer, nil
}

// admit checks the token and its role, and reads the workspace.
func (s *Server) admit(e *exchange, raw *http.Request, route route) (r *request, err error) {
	r = &request{server: s}
	var broken error
	if r.config, broken = s.readConfig(); broken == nil {
		s.keys.follow(r.config)
	}
	if r.caller, err = s.authenticate(raw); err != nil {
		return nil, err
	}
	e.actor = r.caller.name
	if route.everywhere && !r.can(route.role, allDomains) {
		return nil, r.needRole(route.role, allDomains)
	} else if !r.caller.grants.AllowSomewhere(route.role) {
		return nil, refuse(http.StatusForbidden, "this needs the role %s", route.role)
	}
	if broken == nil {
		r.workspace, broken = s.open()
	}
	switch {
	case broken == nil:
		return r, nil
	case r.can(admin, allDomains):
		return nil, refuse(http.StatusServiceUnavailable, "the workspace cannot be read: %v", broken)
	}
	return nil, refuse(http.StatusServiceUnavailable, "the workspace cannot be read: weft check says why")
}

func limitBody(e *exchange, r *http.Request, route route) error {
	wanted, most := "application/json", int64(mostBodyBytes)
	if route.module {
		wanted, most = "application/wasm", mostModuleBytes
	}
	stated := r.Header.Get("Content-Type")
	if kind, _, _ := mime.ParseMediaType(stated); kind != wanted && (r.ContentLength != 0 || route.module) {
		return refuse(http.StatusUnsupportedMediaType, "send the body with Content-Type: %s", wanted)
	} else if r.ContentLength > most {
		return bodyError(&http.MaxBytesError{Limit: most})
	}
	r.Body = http.MaxBytesReader(e.ResponseWriter, r.Body, most)
	return nil
}

// explain names a request's end as the cause of its error, and hides secrets in an error that host has not seen.
func (r *request) explain(err error) error {
	_, refused := errors.AsType[*refusal](err)
	_, redacted := errors.AsType[*host.Error](err)
	switch {
	case errors.Is(r.ctx.Err(), context.DeadlineExceeded):
		return refuse(http.StatusGatewayTimeout, "the request took longer than %s", r.server.requestTime)
	case r.ctx.Err() != nil:
		return refuse(statusClientGone, "the request was cancelled")
	case refused || redacted:
		return err
	}
	if hidden := r.config.Secrets.Text(err.Error()); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}

func (e *exchange) fail(err error) {
	status, failure := failureOf(err)
	if status == http.StatusUnauthorized {
		e.Header().Set("WWW-Authenticate", "Bearer")
	} else if status == http.StatusTooManyRequests {
		e.Header().Set("Retry-After", "1")
	} else if status >= http.StatusInternalServerError {
		e.problem = failure.Error
	}
	e.send(status, failure)
}

func (e *exchange) send(status int, answer any) {
	body, err := json.Marshal(answer)
	if err != nil {
		e.fail(err)
		return
	}
	e.Header().Set("Content-Type", "application/json")
	e.WriteHeader(status)
	_, _ = e.Write(append(body, '\n')) // the client has gone
}
