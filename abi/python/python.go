// Package python holds the SDK for extensions in Python.
package python

import (
	"embed"
	"io/fs"
)

//go:embed weft/*.py weft/py.typed
var sdk embed.FS

// SDK returns a tree with one folder, the Python package weft.
func SDK() fs.FS { return sdk }
