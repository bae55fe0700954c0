package host

// Confined returns the workspace as a server should use it for others. Its pipelines and tables reach no local file
// outside its folder, its warehouse and the allowed paths, wherever links lead. Nor do they reach its catalog, its
// settings or its registrations, or write a pipeline file. Relative paths among the allowed start at the current folder.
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
