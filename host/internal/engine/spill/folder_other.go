//go:build !linux

package spill

import "os"

func defaultFolder() string { return os.TempDir() }
