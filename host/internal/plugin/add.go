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
}

// Add checks that a plugin runs, copies its module, and pins it. It reads nothing else of the plugin's.
func (r *Registry) Add(ctx context.Context, a Addition) (*Registration, *abi.Module, error) {
	file, name, err := locateModule(a.Path)
	if err != nil {
		return nil, nil, err
	}
	if name = cmp.Or(a.Name, name); checkName(name) != nil {
		return nil, nil, diag.Errorf(diag.Span{}, "%w", checkName(name)).WithHint("choose another with --name")
	}
	code, err := readModule(file)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(r.Runtimes, func(runtime Runtime) bool { return runtime.Accepts(file, code) })
	if i < 0 {
		return nil, nil, fmt.Errorf("%s is not a WebAssembly module", file)
	}
	defer lockDir(r.Dir)()
	registration, err := r.Get(name)
	if errors.Is(err, fs.ErrNotExist) {
		registration = newRegistration(name)
	} else if err != nil {
		return nil, nil, err
	}
	registration.apply(a, r.Runtimes[i].Name(), code)
	described, err := r.try(ctx, registration, code)
	if err != nil {
		return nil, nil, fmt.Errorf("%s cannot be added: %w", file, err)
	}
	if err := registration.checkAliases(described, a.Classes); err != nil {
		return nil, nil, err
	}
	return registration, described, r.install(registration, code)
}

func (r *Registration) apply(a Addition, runtime string, code []byte) {
	r.Version, r.Runtime, r.SHA256 = registrationVersion, runtime, hashOf(code)
	r.Module = r.Name + "/" + r.Name + moduleSuffix
	r.Limits = Limits{
		Memory: cmp.Or(a.Limits.Memory, r.Limits.Memory), Time: cmp.Or(a.Limits.Time, r.Limits.Time),
		Output: cmp.Or(a.Limits.Output, r.Limits.Output),
	}
	r.grant(a.Domains)
	if r.Classes == nil {
		r.Classes = map[string]string{}
	}
	maps.Copy(r.Classes, a.Classes)
}

func (r *Registry) try(ctx context.Context, registration *Registration, code []byte) (*abi.Module, error) {
	if err := registration.Limits.check(); err != nil {
		return nil, err
	}
	e, err := r.open(ctx, registration, code, nil)
	if err != nil {
		return nil, err
	}
	e.close()
	return e.described, nil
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
	path := filepath.Join(r.Dir, filepath.FromSlash(registration.Module))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := ReplaceFile(path, code, 0o644); err != nil {
		return err
	}
	return r.save(registration)
}

// locateModule returns the file that a path stands for, and the name that it suggests.
func locateModule(path string) (file, name string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", "", err
	}
	if !info.IsDir() {
		return path, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), nil
	}
	if file, name, err = builtModule(path); err != nil {
		return "", "", err
	}
	if _, err := os.Stat(file); err != nil {
		return "", "", diag.Errorf(diag.Span{}, "%s has not been built: there is no %s", path, file).
			WithHint("run: weft plugin build " + quoteArgument(path))
	}
	return file, name, nil
}
