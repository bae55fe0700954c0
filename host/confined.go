package host

import (
	"slices"

	"github.com/weft/weft/host/internal/pipeline"
)

// Confined returns the workspace as a server should use it for others. Its pipelines and tables reach no local file
// outside its folder, its warehouse and the allowed paths, wherever links lead. Nor do they reach its catalog, its
// registrations or any .toml file. Relative paths among the allowed start at the current folder.
func (w *Workspace) Confined(allowed ...string) *Workspace {
	confined := *w
	confined.config = w.config.Confined(allowed)
	return &confined
}

// apart returns the workspace in which to load one pipeline.
func (w *Workspace) apart() *Workspace {
	if w.config.Bounds == nil {
		return w
	}
	apart := *w
	apart.config = w.config.Apart()
	return &apart
}

// fence does nothing unless the workspace is confined.
func (s *session) fence() {
	if s.workspace.config.Bounds == nil {
		return
	}
	reads, writes := s.graph.Accesses()
	all := slices.Concat(reads, writes)
	s.run.Lake.Fence(s.ctx, s.graph.File.Domain, func(table, location string) bool {
		return slices.ContainsFunc(all, func(a pipeline.Access) bool { return a.Reaches(table, location) })
	})
}
