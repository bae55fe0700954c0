package plugin

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
)

const moduleSuffix = ".wasm"

// GoBuildCommand builds a Go plugin by hand.
const GoBuildCommand = "GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared"

// toolchain builds the plugins of one language.
type toolchain struct {
	language string
	// suffix ends the name of a file that marks a folder as being in the language.
	suffix string
	// program is looked for on PATH, and install says how to get it.
	program, install string
	// build writes the module to output, an absolute path. Command makes the program ready to run in the folder.
	build func(command func(args ...string) *exec.Cmd, output string) error
}

func toolchains() []toolchain {
	return []toolchain{
		{"Go", ".go", "go", "install Go 1.26 or later from https://go.dev/dl/", buildGo},
	}
}

func buildGo(command func(args ...string) *exec.Cmd, output string) error {
	// Without paths and version stamps, the same source gives the same hash on any machine.
	build := command("build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", output, ".")
	build.Env = append(build.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	return build.Run()
}

// builtModule returns where Build leaves the module of a plugin's folder, and the plugin's name.
func builtModule(dir string) (file, name string, err error) {
	absolute, err := filepath.Abs(dir)
	name = filepath.Base(absolute)
	return filepath.Join(dir, name+moduleSuffix), name, err
}

// Build compiles the plugin in a folder, and returns its module's path. The compiler's messages go to messages.
func Build(ctx context.Context, dir string, messages io.Writer) (string, error) {
	tools, err := toolchainOf(dir)
	if err != nil {
		return "", err
	}
	program, err := exec.LookPath(tools.program)
	if err != nil {
		return "", diag.Errorf(diag.Span{}, "building a %s plugin needs %q, which is not on PATH", tools.language, tools.program).
			WithHint(tools.install)
	}
	file, _, err := builtModule(dir)
	if err != nil {
		return "", err
	}
	output, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	err = tools.build(func(args ...string) *exec.Cmd {
		command := exec.CommandContext(ctx, program, args...)
		command.Dir, command.Stdout, command.Stderr = dir, messages, messages
		return command
	}, output)
	if err != nil {
		return "", fmt.Errorf("%s could not build %s: %w", tools.program, dir, err)
	}
	return file, nil
}

func toolchainOf(dir string) (toolchain, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return toolchain{}, err
	}
	var languages []string
	for _, tools := range toolchains() {
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), tools.suffix) }) {
			return tools, nil
		}
		languages = append(languages, tools.language)
	}
	return toolchain{}, fmt.Errorf("%s holds no plugin in %s", dir, strings.Join(languages, " or "))
}
