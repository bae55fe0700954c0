package scaffold

import (
	"maps"
	"os/exec"
	"strings"

	"github.com/weft/weft/abi"
)

func goLanguage() language {
	return language{
		name: "go", title: "Go", markers: []string{".go"}, sdk: goSDK,
		program: "go", install: "install Go 1.26 or later from https://go.dev/dl/", build: buildGo,
	}
}

// goSDK is a module of its own, which the plugin's go.mod puts in the place of weft's.
func goSDK() (map[string][]byte, error) {
	files, err := filesOf(abi.GoSDK(), "sdk/abi/")
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		return strings.HasSuffix(name, "_test.go") || name == "sdk/abi/sdk.go"
	})
	files["sdk/go.mod"] = []byte("module github.com/weft/weft\n\ngo 1.26\n")
	return files, err
}

func buildGo(command func(args ...string) *exec.Cmd, output string) error {
	// Without paths and version stamps, the same source gives the same hash on any machine.
	build := command("build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", output, ".")
	build.Env = append(build.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	return build.Run()
}
