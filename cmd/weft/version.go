package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker in the builds of "make dist".
var release string

// version names the release. Other builds have the module's version, which Go takes from the tag or commit.
func version() string {
	number := release
	if number == "" {
		if info, ok := debug.ReadBuildInfo(); ok {
			number = info.Main.Version
		}
	}
	return fmt.Sprintf("%s %s %s/%s", cmp.Or(number, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
