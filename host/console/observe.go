package console

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"
)

// exchange is a response, with what the log and the metrics say of it.
type exchange struct {
	http.ResponseWriter
	status int
	// route is never the client's own text, which could hold a token.
	route, actor, problem string
}

func (e *exchange) WriteHeader(status int) {
	e.status = cmp.Or(e.status, status)
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) Write(p []byte) (int, error) {
	e.status = cmp.Or(e.status, http.StatusOK)
	return e.ResponseWriter.Write(p)
}

// handle adds a handler, which is given the exchange that ServeHTTP made.
func (s *Server) handle(pattern string, serve func(*exchange, *http.Request)) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		e := w.(*exchange)
		e.route = pattern
		serve(e, r)
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e, started := &exchange{ResponseWriter: w, route: "none"}, time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("a request panicked", "route", e.route, "panic", s.keys.hide(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			if e.status == 0 {
				e.fail(refuse(http.StatusInternalServerError, "weft has a bug: the server's log says where"))
			}
		}
		s.observe(e, r, time.Since(started))
	}()
	setSecurityHeaders(w.Header())
	if err := s.checkSite(r); err != nil {
		e.fail(err)
		return
	}
	s.mux.ServeHTTP(e, r)
}

// observe logs reads that succeed only as debug lines, since the pages poll, and check a draft as it is typed.
func (s *Server) observe(e *exchange, r *http.Request, took time.Duration) {
	status := cmp.Or(e.status, http.StatusOK)
	s.requests.add(e.route, status, took)
	level := slog.LevelInfo
	switch {
	case status >= http.StatusInternalServerError:
		level = slog.LevelError
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		level = slog.LevelWarn
	case status < http.StatusBadRequest && (r.Method == http.MethodGet || r.Method == http.MethodHead || strings.Contains(e.route, "/draft/")):
		level = slog.LevelDebug
	}
	facts := []any{"route", e.route, "status", status, "seconds", took.Seconds(), "actor", e.actor, "remote", r.RemoteAddr}
	if e.problem != "" {
		facts = append(facts, "error", e.problem)
	}
	s.log.Log(r.Context(), level, "request", facts...)
}
