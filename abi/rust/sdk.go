// Package rust holds the source of the SDK for plugins in Rust.
package rust

import (
	"embed"
	"io/fs"
)

//go:embed Cargo.toml src
var sdk embed.FS

// SDK returns the crate that weft writes into a new plugin.
func SDK() fs.FS { return sdk }
