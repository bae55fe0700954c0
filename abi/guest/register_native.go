//go:build !wasip1

package guest

// Register makes a plugin the one that the module offers. Call it from an init function, since a
// module's main never runs. Outside WebAssembly it does nothing.
func Register(*Plugin) {}
