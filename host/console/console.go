// Package console serves a workspace over HTTP: the console's pages, the API of docs/api.md, health and metrics.
package console

import (
	"crypto/rand"
	"log/slog"
	"net/http"
	"strings"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/registry"
)

// Options say what a Server serves, and to whom.
type Options struct {
	// Workspace is a folder, as host.Open takes one.
	Workspace string
	Registry  *registry.Registry
	// AllowHosts are the names, beside localhost and IP addresses, under which the server may be reached.
	AllowHosts []string
	// AllowPaths are the folders outside the workspace that pipelines may use.
	AllowPaths []string
	// Version is shown in the console.
	Version string
	// Log, if set, is told of requests and runs.
	Log *slog.Logger
}

// Server is an http.Handler.
type Server struct {
	options Options
	log     *slog.Logger
	// root is the workspace's absolute path.
	root       string
	mux        *http.ServeMux
	adminToken string
	callers    map[string]caller
}

// New returns the server of a workspace. Close it after use.
func New(options Options) (*Server, error) {
	w, err := host.Open(options.Workspace, options.Registry)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, log: options.Log, root: w.Root(), mux: http.NewServeMux(), adminToken: rand.Text()}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	s.callers = map[string]caller{s.adminToken: startCaller()}
	for _, route := range routes() {
		method, path, _ := strings.Cut(route.pattern, " ")
		s.mux.HandleFunc(method+" "+apiPrefix+path, func(w http.ResponseWriter, r *http.Request) { s.serveAPI(w, r, route) })
	}
	s.mux.Handle("/", pages())
	return s, nil
}

// AdminToken returns a token that is admin of all domains, and is valid as long as the server.
func (s *Server) AdminToken() string { return s.adminToken }

// Close gives up what the server holds.
func (s *Server) Close() {}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// open reads the workspace as it now is.
func (s *Server) open() (*host.Workspace, error) { return host.Open(s.root, s.options.Registry) }
