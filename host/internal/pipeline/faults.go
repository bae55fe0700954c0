package pipeline

import (
	"slices"

	"github.com/weft/weft/host/diag"
)

// Faults returns the errors that show without opening anything, in the order of the file.
func (g *Graph) Faults() diag.List {
	faults := slices.Clone(g.File.Problems)
	for _, n := range g.nodes {
		faults = append(faults, n.problems...)
	}
	faults.Sort()
	return slices.DeleteFunc(faults, func(d *diag.Diagnostic) bool { return d.Severity == diag.Warning })
}
