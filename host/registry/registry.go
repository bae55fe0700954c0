// Package registry lists what a host runs with.
package registry

import (
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
)

// Registry is the nodes, functions, formats and stores of a host. A program that embeds weft appends its own.
type Registry struct {
	Nodes     []plan.Node
	Functions []expr.Function
	Formats   []format.Format
	Stores    []store.Provider
}
