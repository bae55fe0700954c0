package config

import (
	"path"
	"path/filepath"

	"github.com/weft/weft/host/store"
)

// WithoutLinks resolves the symbolic links in as much of a local path as exists.
func WithoutLinks(location string) string {
	if store.Scheme(location) != "" {
		return store.Join(location)
	}
	if resolved, err := filepath.EvalSymlinks(location); err == nil {
		return filepath.ToSlash(resolved)
	}
	parent := filepath.Dir(location)
	if len(parent) >= len(location) {
		return filepath.ToSlash(location)
	}
	return path.Join(WithoutLinks(parent), filepath.Base(location))
}
