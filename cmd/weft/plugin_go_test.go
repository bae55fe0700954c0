//go:build integration

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestIntegrationGoScaffold(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams(t, []string{filepath.Join("testdata", "plugins", "go", "scaffold.txtar")})
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
		env.Setenv("CGO_ENABLED", "0")
		env.Setenv("WEFT_CACHE_DIR", t.TempDir())
		return setup(env)
	}
	testscript.Run(t, params)
}
