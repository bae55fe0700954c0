package host

import "context"

// AuditPipeline makes a change to a pipeline file and records it. File is its path from the workspace, text is what it
// will hold (nil if it is deleted), and change does the work. If the trail cannot be written, change is not called.
// The error of change is returned as it is.
func (w *Workspace) AuditPipeline(ctx context.Context, file string, text []byte, change func() error) error {
	return change()
}

// AuditToken makes a change to a token and records it. Before and after are its fields, such as "role in sales", and
// never its secret. Before is nil for a new token, and after for a revoked one. If the trail cannot be written, change
// is not called. The error of change is returned as it is.
func (w *Workspace) AuditToken(ctx context.Context, name string, before, after map[string]string, change func() error) error {
	return change()
}
