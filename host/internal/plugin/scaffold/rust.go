package scaffold

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/weft/weft/abi/rust"
	"github.com/weft/weft/host/diag"
)

const (
	rustTarget    = "wasm32-unknown-unknown"
	addRustTarget = "rustup target add " + rustTarget
)

func rustLanguage() language {
	return language{
		name: "rust", title: "Rust", markers: []string{"Cargo.toml"},
		sdk:     func() (map[string][]byte, error) { return filesOf(rust.SDK(), "sdk/") },
		program: "cargo", install: "install Rust 1.82 or later from https://rustup.rs, then run: " + addRustTarget, build: buildRust,
	}
}

func buildRust(command func(args ...string) *exec.Cmd, output string) error {
	build := command("build", "--release", "--lib", "--target", rustTarget, "--message-format", "json-render-diagnostics")
	var report, messages bytes.Buffer
	build.Stdout, build.Stderr = &report, io.MultiWriter(build.Stderr, &messages)
	if err := build.Run(); err != nil {
		if strings.Contains(messages.String(), "target may not be installed") {
			return diag.Errorf(diag.Span{}, "Rust's target %s is not installed", rustTarget).WithHint("run: " + addRustTarget)
		}
		return err
	}
	built, err := lastModule(&report)
	if err != nil {
		return err
	}
	module, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	return os.WriteFile(output, module, 0o644)
}

// lastModule finds the module in cargo's report, as the crate's name and cargo's settings decide where it goes.
func lastModule(report io.Reader) (module string, err error) {
	for decoder := json.NewDecoder(report); decoder.More(); {
		var artifact struct{ Filenames []string }
		if err := decoder.Decode(&artifact); err != nil {
			return "", err
		}
		for _, file := range artifact.Filenames {
			if strings.HasSuffix(file, ".wasm") {
				module = file
			}
		}
	}
	if module == "" {
		return "", errors.New(`it made no module: Cargo.toml needs crate-type = ["cdylib"] under [lib]`)
	}
	return module, nil
}
