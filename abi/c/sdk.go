// Package c holds the SDK for plugins in C, which "weft plugin new" writes into a plugin.
package c

import _ "embed" // for the header's parts

// Each part needs those before it, and none compiles alone.
var (
	//go:embed parts/core.h
	core string // types, memory, messages and errors
	//go:embed parts/columns.h
	columns string // fields, and reading and writing values
	//go:embed parts/plugin.h
	plugin string // planning, running and the exports
)

// Header returns the text of weft.h.
func Header() string { return core + "\n" + columns + "\n" + plugin }
