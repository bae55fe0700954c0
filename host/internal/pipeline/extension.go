package pipeline

import (
	"path"
	"path/filepath"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/plan"
)

func (b *builder) Transform(node plan.Custom) (*plan.Op, error) {
	return b.run.Extensions.Transform(b.Context(), b.node.name, node)
}

func (b *builder) extensionFunction(span diag.Span, extension, function string) (*expr.Function, error) {
	f, err := b.run.Extensions.Function(b.Context(), extension, function)
	return f, diag.At(span, err).Err()
}

// amongRegistrations reports whether a file lies where registrations do. A pipeline that could write one could grant
// itself any extension.
func (g *Graph) amongRegistrations(location string) bool {
	return path.Dir(location) == config.WithoutLinks(filepath.ToSlash(g.File.Workspace.Extensions))
}
