package scaffold

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/weft/weft/host/diag"
)

// Output returns where Build leaves the code of a plugin's folder: a module named after it or, in a language that is
// not compiled, the folder itself.
func Output(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if l, unknown := languageOf(dir); unknown == nil && l.build == nil {
		return dir, err
	}
	return filepath.Join(dir, filepath.Base(absolute)+".wasm"), err
}

// IsCompiled reports whether a folder holds source that Build turns into a module.
func IsCompiled(dir string) bool {
	l, err := languageOf(dir)
	return err == nil && l.build != nil
}

// Build compiles the plugin in a folder, and returns its Output. The compiler's messages go to messages.
func Build(ctx context.Context, dir string, messages io.Writer) (string, error) {
	l, err := languageOf(dir)
	if err != nil {
		return dir, err
	}
	if l.build == nil {
		return dir, l.check(ctx, dir, messages)
	}
	program, err := exec.LookPath(l.program)
	if err != nil {
		return "", diag.Errorf(diag.Span{}, "building a %s plugin needs %q, which is not on PATH", l.title, l.program).WithHint(l.install)
	}
	file, err := Output(dir)
	if err != nil {
		return "", err
	}
	output, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	err = l.build(func(args ...string) *exec.Cmd {
		command := exec.CommandContext(ctx, program, args...)
		command.Dir, command.Stdout, command.Stderr = dir, messages, messages
		return command
	}, output)
	if err != nil {
		return "", fmt.Errorf("%s could not build %s: %w", l.program, dir, err)
	}
	return file, nil
}

// NewerSource returns a source file of a plugin's folder that has changed since its module was built, or "".
func NewerSource(dir string) (newer string) {
	l, err := languageOf(dir)
	if err != nil || l.build == nil {
		return ""
	}
	output, _ := Output(dir)
	built, err := os.Stat(output)
	if err != nil {
		return ""
	}
	// What cannot be read cannot be judged, and is passed over.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && (entry.Name()[0] == '.' || name == "target"):
			return fs.SkipDir
		case l.marks(name) && !strings.Contains(name, "_test.") || strings.HasSuffix(name, ".h") || strings.HasSuffix(name, ".rs"):
			if info, err := entry.Info(); err == nil && info.ModTime().After(built.ModTime()) {
				newer = filepath.Join(dir, name)
				return fs.SkipAll
			}
		}
		return nil
	})
	return newer
}
