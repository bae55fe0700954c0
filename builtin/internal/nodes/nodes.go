// Package nodes holds the built-in node types, a file for each.
package nodes

import "github.com/weft/weft/host/plan"

// All returns every node type, in the order of the reference.
func All() []plan.Node {
	return []plan.Node{
		source(),
		target(),
		filter(),
		derive(),
		aggregate(),
		join(),
		cleanse(),
		lookup(),
		fuzzyMatch(),
		distinct(),
		union(),
		split(),
		in(),
		notIn(),
		exists(),
		notExists(),
		pivot(),
		unpivot(),
		expect(),
		custom(),
	}
}
