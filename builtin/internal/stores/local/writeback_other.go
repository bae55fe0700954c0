//go:build !linux

package local

import "os"

// startWriteBack leaves the timing to the system.
func startWriteBack(*os.File) {}
