// Package process runs extensions outside the sandbox, as child processes that speak docs/process-protocol.md.
package process

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/plugin"
)

const (
	maxUnpackedSize  plugin.Size = 4 << 30
	maxUnpackedFiles             = 100_000
)

// environment is what a child may see of weft's own variables: how to find programs and libraries, and no secrets.
func environment() (kept []string) {
	for _, name := range []string{
		"PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH",
		"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION",
	} {
		if value, isSet := os.LookupEnv(name); isSet {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

// load makes a module, whose private folder prepare fills.
func load(r *plugin.Registration, prepare func(dir string) (program, error)) (plugin.Module, error) {
	m, err := newModule(ports{r.Settings.FirstPort, r.Settings.LastPort, r.Settings.MaxTries}, r.Limits)
	if err != nil {
		return nil, err
	}
	if m.program, err = prepare(m.dir); err == nil {
		m.program.dir, m.program.env = filepath.Join(m.dir, "work"), append(environment(), m.program.env...)
		err = os.Mkdir(m.program.dir, 0o700)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	if r.FilesPath != "" {
		m.program.env = append(m.program.env, "WEFT_FILES="+r.FilesPath)
	}
	return m, nil
}

// Native runs programs that were compiled for this machine.
type Native struct{}

// Name implements plugin.Runtime.
func (Native) Name() string { return "native" }

// Accepts takes ELF and Mach-O files.
func (Native) Accepts(_ string, code []byte) bool {
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, string(code[:min(len(code), 4)]))
}

// Load runs a private copy of the very bytes whose hash was checked.
func (Native) Load(_ context.Context, r *plugin.Registration, code []byte) (plugin.Module, error) {
	if r.Interpreter != "" {
		return nil, fmt.Errorf("it is a native program, which takes no interpreter, but has %q", r.Interpreter)
	}
	return load(r, func(dir string) (program, error) {
		path := filepath.Join(dir, "weft-"+r.Name)
		return program{path: path}, writeProgram(path, code)
	})
}

// Python runs a folder, wheel, zip, egg or single file of Python.
type Python struct {
	// SDK holds the package weft.
	SDK fs.FS
}

// Name implements plugin.Runtime.
func (Python) Name() string { return "python" }

// Accepts takes a file by its suffix, and a folder with Python anywhere in it.
func (Python) Accepts(name string, code []byte) (found bool) {
	if code != nil {
		return slices.Contains([]string{".py", ".whl", ".zip", ".egg"}, strings.ToLower(filepath.Ext(name)))
	}
	_ = fs.WalkDir(os.DirFS(name), ".", func(path string, _ fs.DirEntry, err error) error {
		if found = strings.HasSuffix(path, ".py"); found {
			return fs.SkipAll
		}
		return err
	})
	return found
}

// Load implements plugin.Runtime.
func (p Python) Load(_ context.Context, r *plugin.Registration, code []byte) (plugin.Module, error) {
	path, err := interpreter(r)
	if err != nil {
		return nil, err
	}
	return load(r, func(dir string) (program, error) {
		sdk, folder := filepath.Join(dir, "sdk"), filepath.Join(dir, "code", filepath.Base(r.Path))
		if code == nil {
			// In the folder itself, Python would also load what the pin leaves out, such as cached bytecode.
			if err := plugin.CopyFolder(r.Path, folder, dir); err != nil {
				return program{}, fmt.Errorf("copy %s: %w", r.Path, err)
			}
		} else if err := unpack(filepath.Base(r.Path), code, folder); err != nil {
			return program{}, fmt.Errorf("unpack %s: %w", r.Path, err)
		}
		search := strings.Join(append([]string{sdk}, filepath.SplitList(os.Getenv("PYTHONPATH"))...), string(filepath.ListSeparator))
		return program{path: path, args: []string{"-m", "weft._serve"}, env: []string{
			"PYTHONPATH=" + search, "WEFT_CODE=" + folder, "PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1", "PYTHONUTF8=1",
		}}, os.CopyFS(sdk, p.SDK)
	})
}

func interpreter(r *plugin.Registration) (string, error) {
	name, origin := cmp.Or(r.Interpreter, os.Getenv("PYSPARK_PYTHON"), "python3"), "the default"
	if r.Interpreter != "" {
		origin = "its own setting"
	} else if os.Getenv("PYSPARK_PYTHON") != "" {
		origin = "from PYSPARK_PYTHON"
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", diag.Errorf(diag.Span{}, "its interpreter %q (%s) cannot be run: %v", name, origin, err).
			WithHint("install Python with pyarrow and grpcio, and name it in PYSPARK_PYTHON or with: weft plugin add PATH --interpreter PYTHON")
	}
	return filepath.Abs(path)
}

// unpack writes a file or an archive's contents to a folder. Python could import from an archive, but not compiled modules.
func unpack(name string, code []byte, folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(name), ".py") {
		return os.WriteFile(filepath.Join(folder, name), code, 0o600)
	}
	archive, err := zip.NewReader(bytes.NewReader(code), int64(len(code)))
	if err != nil {
		return err
	}
	room := uint64(maxUnpackedSize)
	for i, file := range archive.File {
		if file.UncompressedSize64 > room || i >= maxUnpackedFiles {
			return fmt.Errorf("it holds more than %s or %d files, the limits for an archive", maxUnpackedSize, maxUnpackedFiles)
		}
		if room -= file.UncompressedSize64; !filepath.IsLocal(file.Name) {
			return fmt.Errorf("its file %q lies outside it", file.Name)
		}
	}
	return os.CopyFS(folder, archive)
}
