package sql

import "github.com/weft/weft/host/diag"

// CheckSyntax parses an expression, a named expression or a sort key, for when the columns that it sees are unknown.
func CheckSyntax(text diag.Text) error {
	p := newParser(text)
	p.sortKey()
	p.alias()
	return p.finish()
}
