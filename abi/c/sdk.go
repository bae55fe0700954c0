// Package c holds the SDK for plugins in C, which "weft plugin new" writes into a plugin.
package c

import _ "embed" // for the header

//go:embed weft.h
var header string

// Header returns the text of weft.h.
func Header() string { return header }
