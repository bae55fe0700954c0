//go:build !wasm

package abi

import (
	"embed"
	"io/fs"
)

//go:embed *.go guest/*.go guest/guesttest/*.go
var goSDK embed.FS

// GoSDK returns the source of this package and of the Go SDK below it, which "weft plugin new" writes into a plugin.
func GoSDK() fs.FS { return goSDK }
