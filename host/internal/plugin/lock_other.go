//go:build !linux && !darwin

package plugin

// lockDir does nothing here: of two changes made to a registration at once, the later stands.
func lockDir(string) (unlock func()) { return func() {} }
