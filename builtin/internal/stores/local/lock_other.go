//go:build !unix

package local

import "os"

// On Windows an open file cannot be removed or moved, so holding it open is the claim.
func claim(*os.File) bool { return true }

func removeIfUnclaimed(f *os.File) {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

func whileClaimed(f *os.File, move func() error) error {
	_ = f.Close()
	return move()
}

func syncFolder(string) error { return nil }
