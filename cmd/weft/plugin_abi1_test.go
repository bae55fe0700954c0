package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestModuleOfABI1StillRuns(t *testing.T) { runScriptsWithFiles(t, "abi1") }

// runScriptsWithFiles runs the scripts in a folder of testdata/plugins, which they know as $FILES.
func runScriptsWithFiles(t *testing.T, name string) {
	t.Helper()
	folder, err := filepath.Abs(filepath.Join("testdata", "plugins", name))
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams(t, nil)
	params.Dir = folder
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("FILES", folder)
		env.Setenv("WEFT_CACHE_DIR", t.TempDir())
		return setup(env)
	}
	testscript.Run(t, params)
}
