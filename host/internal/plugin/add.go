package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/plugin/scaffold"
)

// Addition asks for a plugin to be registered. Where an extension of that name exists, what is left out stays as it is.
type Addition struct {
	// Path is a module, or a plugin's folder that has been built.
	Path string
	// Name is by default that of the folder or the file.
	Name    string
	Classes map[string]string
	Domains []string
	Limits  Limits
	// Files is a folder to grant, as seen from the current folder.
	Files, Interpreter string
}

// Add checks that a plugin runs, copies its code, and pins it. It takes no setting from the plugin's files.
func (r *Registry) Add(ctx context.Context, a Addition) (*Registration, *abi.Module, error) {
	c, err := r.examine(a)
	if err != nil {
		return nil, nil, err
	}
	defer lockDir(r.Dir)()
	registration, err := r.Get(c.name)
	if errors.Is(err, fs.ErrNotExist) {
		registration = newRegistration(c.name)
	} else if err != nil {
		return nil, nil, err
	}
	previous := r.ownCopy(registration)
	if err := r.apply(registration, a, c); err != nil {
		return nil, nil, err
	}
	described, err := r.try(ctx, registration, c.code, a.Classes)
	if err != nil {
		return nil, nil, fmt.Errorf("%s cannot be added: %w", c.path, err)
	}
	if err := registration.checkAliases(described, a.Classes); err != nil {
		return nil, nil, err
	}
	if err := r.record(registration.Name, func() error { return r.install(registration, c.code) }); err != nil {
		return nil, nil, err
	}
	// A copy under another name, such as a wheel's last version, would otherwise stay for ever.
	_, holdsSource := relativeWithin(previous, c.path)
	if current := r.ownCopy(registration); previous != "" && current != "" && !holdsSource && !strings.EqualFold(previous, current) {
		err = os.RemoveAll(previous)
	}
	return registration, described, err
}

// candidate is code that is not registered.
type candidate struct {
	path, name, runtime, hash string
	code                      []byte
}

func (r *Registry) examine(a Addition) (c candidate, err error) {
	if c.path, c.name, err = r.locate(a.Path); err != nil {
		return c, err
	}
	if c.name = cmp.Or(a.Name, c.name); CheckName(c.name) != nil {
		return c, diag.Errorf(diag.Span{}, "%w", CheckName(c.name)).WithHint("choose another with --name")
	}
	if c.code, c.hash, err = readCode(c.path); err != nil {
		return c, err
	}
	if c.runtime = r.runtimeOf(c.path, c.code); c.runtime == "" {
		return c, fmt.Errorf("%s is not a WebAssembly module, a native program or Python code", c.path)
	}
	// Whoever adds or tests a .wasm file counts on the sandbox, and both commands run it.
	if strings.EqualFold(filepath.Ext(c.path), ".wasm") && !(&Registration{Runtime: c.runtime}).Sandboxed() {
		return c, fmt.Errorf("%s is named like a WebAssembly module, but is code that would run outside the sandbox", c.path)
	}
	return c, nil
}

func (r *Registry) runtimeOf(path string, code []byte) string {
	if i := slices.IndexFunc(r.Runtimes, func(runtime Runtime) bool { return runtime.Accepts(path, code) }); i >= 0 {
		return r.Runtimes[i].Name()
	}
	return ""
}

func (r *Registry) apply(registration *Registration, a Addition, c candidate) (err error) {
	wasSandboxed := registration.Sandboxed()
	registration.Version, registration.Runtime, registration.SHA256 = registrationVersion, c.runtime, c.hash
	// Domains trusted the sandbox, not the code, so their grants do not follow the code out of it.
	if wasSandboxed && !registration.Sandboxed() {
		registration.Domains = []string{}
	}
	if registration.Sandboxed() && a.Interpreter != "" {
		return fmt.Errorf("%s is a WebAssembly module, which takes no interpreter", c.path)
	}
	if registration.Path, err = filepath.Abs(c.path); err != nil {
		return err
	}
	// Python goes by the names of wheels and packages.
	registration.Module = registration.Name + "/" + filepath.Base(registration.Path)
	if registration.Sandboxed() {
		registration.Module = registration.Name + "/" + registration.Name + ".wasm"
	}
	if a.Files != "" {
		if registration.Files, err = r.filesKey(a.Files); err != nil {
			return err
		}
	}
	if strings.ContainsRune(a.Interpreter, filepath.Separator) {
		if a.Interpreter, err = filepath.Abs(a.Interpreter); err != nil {
			return err
		}
	}
	registration.merge(a)
	return nil
}

// filesKey writes a folder near the extensions by a relative path, so that the workspace can be moved or cloned.
func (r *Registry) filesKey(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if _, near := relativeWithin(filepath.Dir(r.Dir), folder); near && err == nil {
		folder, err = filepath.Rel(r.Dir, folder)
	}
	return filepath.ToSlash(folder), err
}

func (r *Registration) merge(a Addition) {
	r.Interpreter = cmp.Or(a.Interpreter, r.Interpreter)
	r.Limits = Limits{
		Memory: cmp.Or(a.Limits.Memory, r.Limits.Memory), Time: cmp.Or(a.Limits.Time, r.Limits.Time),
		Output: cmp.Or(a.Limits.Output, r.Limits.Output),
	}
	r.grant(a.Domains)
	if r.Classes == nil {
		r.Classes = map[string]string{}
	}
	// Aliases match in any letter case, so a new spelling replaces the old.
	added := slices.Collect(maps.Keys(a.Classes))
	maps.DeleteFunc(r.Classes, func(alias, _ string) bool { return indexFold(added, alias) >= 0 })
	maps.Copy(r.Classes, a.Classes)
}

func (r *Registry) try(ctx context.Context, registration *Registration, code []byte, added map[string]string) (*abi.Module, error) {
	if err := registration.Limits.check(); err != nil {
		return nil, err
	}
	e, err := r.open(ctx, registration, code, nil, nil)
	if err != nil {
		return nil, err
	}
	defer e.close()
	return e.described, e.lookUpAliased(ctx, added)
}

// checkAliases refuses a new alias of a class that the module lacks, and drops an old one.
func (r *Registration) checkAliases(described *abi.Module, added map[string]string) error {
	classes := classNames(described)
	for _, alias := range slices.Sorted(maps.Keys(r.Classes)) {
		class := r.Classes[alias]
		if _, isNew := added[alias]; indexFold(classes, class) < 0 && isNew {
			return diag.Errorf(diag.Span{}, "the alias %q is for the class %q, which the module lacks", alias, class).
				WithHint(diag.Suggest(class, classes))
		} else if indexFold(classes, class) < 0 {
			delete(r.Classes, alias)
		}
	}
	return nil
}

func classNames(described *abi.Module) []string {
	names := make([]string, len(described.Classes))
	for i, class := range described.Classes {
		names[i] = class.Name
	}
	return names
}

func (r *Registry) install(registration *Registration, code []byte) error {
	home, path := filepath.Join(r.Dir, registration.Name), filepath.Join(r.Dir, filepath.FromSlash(registration.Module))
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	var err error
	switch inner, inPlace := relativeWithin(home, registration.Path); {
	case code == nil && inPlace:
		registration.Module = filepath.ToSlash(filepath.Join(registration.Name, inner))
	case code == nil:
		registration.SHA256, err = r.installFolder(registration.Path, path)
	case registration.Sandboxed():
		err = ReplaceFile(path, code, 0o644)
	default:
		err = ReplaceFile(path, code, 0o755)
	}
	if err != nil {
		return err
	}
	registration.Path, registration.FilesPath, registration.Settings = "", "", Settings{}
	return r.save(registration)
}

// installFolder returns the hash of the copy, which is what will run.
func (r *Registry) installFolder(from, to string) (hash string, err error) {
	stage, err := os.MkdirTemp(r.Dir, ".new-*")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(stage)
	if err := errors.Join(os.Chmod(stage, 0o755), CopyFolder(from, stage, r.Dir)); err != nil {
		return "", err
	}
	if _, hash, err = readCode(stage); err != nil {
		return "", err
	}
	if err := os.RemoveAll(to); err != nil {
		return "", err
	}
	return hash, os.Rename(stage, to)
}

// locate returns the file or folder of code that a path stands for, and the name that it suggests.
func (r *Registry) locate(path string) (code, name string, err error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", "", err
	}
	if name = filepath.Base(absolute); !isFolder(path) {
		if suffix := filepath.Ext(name); suffix == ".whl" || suffix == ".egg" {
			name, _, _ = strings.Cut(name, "-") // the version follows
		}
		return path, strings.TrimSuffix(name, filepath.Ext(name)), nil
	}
	if code, err = scaffold.Output(path); err != nil {
		return "", "", err
	}
	switch _, err := os.Stat(code); {
	case err == nil:
		return code, name, nil
	case !scaffold.IsCompiled(path) && r.runtimeOf(path, nil) != "":
		return path, name, nil
	}
	return "", "", diag.Errorf(diag.Span{}, "%s has not been built: there is no %s", path, code).
		WithHint("run: weft plugin build " + quoteArgument(path))
}
