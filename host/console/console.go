// Package console serves a workspace over HTTP: the console's pages, the API of docs/api.md, health and metrics.
package console

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/access"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/confine"
	"github.com/weft/weft/host/internal/lineage"
	"github.com/weft/weft/host/internal/pipeline"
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
	// KeyFile, if set, holds the private key for HTTPS. New fails if a pipeline could read it.
	KeyFile string
	// Version is shown in the console.
	Version string
	// Log, if set, is told of requests and runs.
	Log *slog.Logger
	// Runs say how pipelines are run, on request and by their schedules.
	Runs host.RunnerOptions
}

// Server is an http.Handler.
type Server struct {
	options Options
	log     *slog.Logger
	// root is the workspace's absolute path.
	root        string
	runner      *host.Runner
	mux         *http.ServeMux
	adminToken  string
	keys        keys
	heavy       gate
	requestTime time.Duration
	requests    requestCounts
	// saving is held while a pipeline's file is changed, and memo keeps the columns of the files that drafts read.
	saving sync.Mutex
	memo   pipeline.Memo
	walked lastWalk
	// searched keeps the columns of the pipelines that a search had to plan.
	searched lineage.Recent
}

// New returns the server of a workspace. Close it after use.
func New(options Options) (*Server, error) {
	w, err := host.Open(options.Workspace, options.Registry)
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: options, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), root: w.Root(),
		mux: http.NewServeMux(), heavy: newGate(), requestTime: requestTime,
	}
	settings, err := s.readConfig()
	if err != nil {
		return nil, err
	}
	if err := checkKeyFile(options.KeyFile, settings.Bounds); err != nil {
		return nil, err
	}
	s.keys.follow(settings)
	s.keys.start, s.adminToken = access.NewToken(access.StartName, access.Grants{{Domain: allDomains, Role: admin}})
	options.Runs.Logger = cmp.Or(options.Runs.Logger, s.log)
	s.runner = w.Confined(options.AllowPaths...).NewRunner(options.Runs)
	for _, route := range routes() {
		s.addRoute(route)
	}
	s.handle("/api/", s.unknownRoute)
	s.handle("GET /healthz", serveHealth)
	s.handle("GET /metrics", s.serveMetrics)
	s.handle("/", servePage)
	return s, nil
}

func checkKeyFile(file string, bounds *confine.Bounds) error {
	path, err := filepath.Abs(file)
	if file == "" || err != nil || bounds.Check(filepath.ToSlash(path), confine.Scan) != nil {
		return err
	}
	return invalidText(diag.Errorf(diag.Span{}, "any editor's pipeline could read the TLS key %s", file).
		WithHint("keep it outside the workspace and the allowed paths, or in a hidden folder of the workspace, such as .tls"))
}

// AdminToken returns a token that is admin of all domains, and is valid as long as the server.
func (s *Server) AdminToken() string { return s.adminToken }

// Schedule starts pipelines as they fall due, until the context ends.
func (s *Server) Schedule(ctx context.Context) { s.runner.Schedule(ctx) }

// StopRuns starts no more runs, gives those at work a grace period, cancels the rest, and returns when all are recorded.
func (s *Server) StopRuns(grace time.Duration) { s.runner.Stop(context.Background(), grace) }

// Close cancels the runs that are left, and gives up what the server holds.
func (s *Server) Close() {
	s.StopRuns(0)
	s.keys.current().Close()
}

// open reads the workspace as it now is, confined.
func (s *Server) open() (*host.Workspace, error) {
	w, err := host.Open(s.root, s.options.Registry)
	if err != nil {
		return nil, err
	}
	return w.Confined(s.options.AllowPaths...), s.checkRoot(w.Root())
}

// readConfig reads weft.toml as it now is, confined.
func (s *Server) readConfig() (*config.Workspace, error) {
	w, err := config.OpenWorkspace(s.root)
	if err != nil {
		return nil, err
	}
	return w.Confined(s.options.AllowPaths), s.checkRoot(w.Root)
}

// checkRoot keeps a server whose weft.toml has gone from serving a workspace further up.
func (s *Server) checkRoot(root string) error {
	if root != s.root {
		return fmt.Errorf("%s is no longer a workspace of its own: it needs a %s", s.root, config.WorkspaceFile)
	}
	return nil
}
