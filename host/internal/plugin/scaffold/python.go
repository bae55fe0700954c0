package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/weft/weft/abi/python"
	"github.com/weft/weft/host/diag"
)

func pythonLanguage() language {
	return language{
		name: "python", title: "Python", markers: []string{".py", "pyproject.toml"}, check: checkPython,
		sdk: func() (map[string][]byte, error) { return filesOf(python.SDK(), "") },
	}
}

// checkPython imports the folder's classes with this weft's SDK, as a run would.
func checkPython(ctx context.Context, dir string, messages io.Writer) error {
	interpreter := cmp.Or(os.Getenv("PYSPARK_PYTHON"), "python3")
	program, err := exec.LookPath(interpreter)
	if err != nil {
		return diag.Errorf(diag.Span{}, "a Python plugin needs %q, which is not on PATH", interpreter).
			WithHint("install Python 3.10 or later with pyarrow and grpcio, or set PYSPARK_PYTHON")
	}
	sdk, err := os.MkdirTemp("", "weft-python")
	if err != nil {
		return err
	}
	defer os.RemoveAll(sdk)
	if err := os.CopyFS(sdk, python.SDK()); err != nil {
		return err
	}
	if program, err = filepath.Abs(program); err != nil {
		return err
	}
	folder, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, program, "-B", "-m", "weft._check", folder)
	command.Dir, command.Stdout, command.Stderr = sdk, messages, messages
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s could not load the classes of %s: %w", interpreter, dir, err)
	}
	return nil
}
