// Package examples_test runs each example with the real binary and plugins, and compares what it writes to out/ with
// its expected/ folder.
package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// weft is the binary, and pii a built copy of the plugin.
var weft, pii string

func TestMain(m *testing.M) {
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (int, error) {
	folder, err := os.MkdirTemp("", "weft-examples")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)
	weft, pii = filepath.Join(folder, "weft"), filepath.Join(folder, "pii.wasm")
	plugin := exec.Command("go", "build", "-buildmode=c-shared", "-o", pii, "../plugins/pii")
	plugin.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	for _, build := range []*exec.Cmd{exec.Command("go", "build", "-ldflags=-s", "-o", weft, "../cmd/weft"), plugin} {
		if output, err := build.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%s", build, err, output)
		}
	}
	return m.Run(), nil
}

func run(t *testing.T, folder string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), weft, args...)
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("weft %v: %v\n%s", args, err, output)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// copyOf returns a scratch copy of an example.
func copyOf(t *testing.T, example string) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	return folder
}

func requireExpected(t *testing.T, folder string) {
	t.Helper()
	expected, err := os.ReadDir(filepath.Join(folder, "expected"))
	if err != nil || len(expected) == 0 {
		t.Fatalf("nothing is expected: %v", err)
	}
	for _, file := range expected {
		if got, want := read(t, folder, "out", file.Name()), read(t, folder, "expected", file.Name()); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", file.Name(), got, want)
		}
	}
}

func TestCustomers(t *testing.T) {
	folder := copyOf(t, "customers")
	run(t, folder, "plugin", "add", pii, "--domain", "default")
	run(t, folder, "run", "pipeline.toml")
	requireExpected(t, folder)
}
