package scaffold

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/weft/weft/abi/c"
)

const (
	cHeader  = "weft.h"
	cInstall = `install clang 14 or later and lld: "apt install clang lld", "dnf install clang lld", ` +
		`or "brew install llvm lld" with its bin folder first on PATH`
)

func cLanguage() language {
	return language{
		name: "c", title: "C", markers: []string{".c"},
		sdk:     func() (map[string][]byte, error) { return map[string][]byte{cHeader: []byte(c.Header())}, nil },
		program: "clang", install: cInstall, build: buildC,
	}
}

// buildC compiles the folder's .c files. A folder with no header of its own gets this weft's.
func buildC(command func(args ...string) *exec.Cmd, output string) error {
	if err := checkClang(command); err != nil {
		return err
	}
	include, err := os.MkdirTemp("", "weft-c")
	if err != nil {
		return err
	}
	defer os.RemoveAll(include)
	if err := os.WriteFile(filepath.Join(include, cHeader), []byte(c.Header()), 0o600); err != nil {
		return err
	}
	// With the stack first in memory, its overflow traps instead of overwriting data.
	build := command("--target=wasm32", "-O2", "-Wall", "-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types",
		"-msimd128", "-mbulk-memory", "-ffreestanding", "-nostdlib", "-I", include,
		"-Wl,--no-entry,--strip-debug,--stack-first,-z,stack-size=1048576", "-o", output)
	entries, err := os.ReadDir(build.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".c") && name[0] != '.' && !entry.IsDir() {
			build.Args = append(build.Args, "./"+name) // never taken for a flag
		}
	}
	return build.Run()
}

// checkClang tells apart the two ways in which an installed clang cannot make a module.
func checkClang(command func(args ...string) *exec.Cmd) error {
	ask := func(args ...string) ([]byte, error) {
		question := command(args...)
		question.Stdout = nil
		return question.Output()
	}
	targets, err := ask("-print-targets")
	if err != nil || !bytes.Contains(targets, []byte("wasm32")) {
		return errors.New("this clang cannot compile to WebAssembly; " + cInstall)
	}
	linker, err := ask("--target=wasm32", "-print-prog-name=wasm-ld")
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(strings.TrimSpace(string(linker))); err != nil {
		return errors.New("its linker, wasm-ld, is missing; " + cInstall)
	}
	return nil
}
