// Package registry lists what a host runs with.
package registry

import (
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// Registry is the nodes, functions, formats, tables, stores and databases of a host. A program that embeds weft appends its own.
type Registry struct {
	Nodes     []plan.Node
	Functions []expr.Function
	Formats   []format.Format
	Tables    []table.Format
	Stores    []store.Provider
	Databases []database.Driver
}
