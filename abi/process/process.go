// Package process serves a plugin as a native program, outside the sandbox. The plugin is written with package guest,
// so one source can be built either way:
//
//	func main() { process.Serve(plugin()) }
//
// docs/plugins-native.md is a tutorial.
package process
