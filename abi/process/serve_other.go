//go:build !unix

package process

import "github.com/weft/weft/abi/guest"

// Serve does nothing on this system. In WebAssembly a module's main never runs, and guest.Register serves the plugin.
func Serve(*guest.Plugin) {}
