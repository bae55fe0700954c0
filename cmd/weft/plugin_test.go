package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestPlugins runs the scripts that need a real plugin, whose module is $PROBE.
func TestPlugins(t *testing.T) { testWithModule(t, "probe", "testdata/probe") }

func TestExtismPlugins(t *testing.T) { testWithModule(t, "extism", "extism/testdata/sample") }

func buildModule(t *testing.T, source, module string) {
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", module, "../../host/internal/plugin/"+source)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func testWithModule(t *testing.T, scripts, source string) {
	dir := t.TempDir()
	module := filepath.Join(dir, "probe.wasm")
	buildModule(t, source, module)
	params := scriptParams(t, []string{filepath.Join("testdata", "plugins", scripts, "life.txtar")})
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PROBE", module)
		env.Setenv("WEFT_CACHE_DIR", filepath.Join(dir, "cache"))
		return setup(env)
	}
	testscript.Run(t, params)
}
