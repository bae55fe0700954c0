package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
)

const registrationSuffix = ".toml"

// Registry is the extensions of a workspace.
type Registry struct {
	// Dir is user_extensions_base_path. It need not exist.
	Dir      string
	Runtimes []Runtime
	// Settings are given to runtimes. The zero value stands for the defaults.
	Settings Settings
	// Record, if set, makes each change to a registration by calling change, or refuses it.
	Record func(name string, change func() error) error
}

func (r *Registry) record(name string, change func() error) error {
	if r.Record == nil {
		return change()
	}
	return r.Record(name, change)
}

func (r *Registry) path(name string) string { return filepath.Join(r.Dir, name+registrationSuffix) }

// Names lists the extensions, in order.
func (r *Registry) Names() ([]string, error) {
	entries, err := os.ReadDir(r.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the extensions: %w", err)
	}
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), registrationSuffix); ok && !entry.IsDir() && CheckName(name) == nil {
			names = append(names, name)
		}
	}
	return names, nil
}

// Get reads a registration. The name may be in any letter case. The error for an unknown one wraps fs.ErrNotExist.
func (r *Registry) Get(name string) (*Registration, error) {
	names, err := r.Names()
	if err != nil {
		return nil, err
	}
	i := indexFold(names, name)
	if i < 0 {
		hint := diag.Suggest(name, names)
		if hint == "" {
			hint = "it is not in " + r.Dir + "; in the workspace, register it with: weft plugin add PATH"
		}
		return nil, &diag.Diagnostic{Message: fmt.Sprintf("unknown extension %q", name), Hint: hint, Cause: fs.ErrNotExist}
	}
	text, err := os.ReadFile(r.path(names[i]))
	if err != nil {
		return nil, err
	}
	registration, err := parseRegistration(names[i], text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.path(names[i]), err)
	}
	return registration, nil
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Grant lets the domains use an extension.
func (r *Registry) Grant(name string, domains []string) (*Registration, error) {
	return r.update(name, func(registration *Registration) error {
		registration.grant(domains)
		return nil
	})
}

func (r *Registration) grant(domains []string) {
	r.Domains = append(r.Domains, domains...)
	slices.Sort(r.Domains)
	r.Domains = slices.Compact(r.Domains)
}

// Revoke takes grants back. A domain that has none is an error, so that a slip of the hand does not pass for success.
func (r *Registry) Revoke(name string, domains []string) (*Registration, error) {
	return r.update(name, func(registration *Registration) error {
		for _, domain := range domains {
			if !slices.Contains(registration.Domains, domain) {
				return diag.Errorf(diag.Span{}, "extension %q is not granted to the domain %q", registration.Name, domain).
					WithHint(diag.Suggest(domain, registration.Domains))
			}
		}
		registration.Domains = slices.DeleteFunc(registration.Domains, func(d string) bool { return slices.Contains(domains, d) })
		return nil
	})
}

// Remove deletes a registration, even one that cannot be read, and the copy of its code. It leaves other files in the
// extension's folder, and a folder that was pinned where it lay, since they may be someone's only source.
func (r *Registry) Remove(name string) error {
	defer lockDir(r.Dir)()
	registration, problem := r.Get(name)
	names, _ := r.Names()
	i := indexFold(names, name)
	if i < 0 {
		return problem
	}
	if err := r.record(names[i], func() error { return os.Remove(r.path(names[i])) }); err != nil || registration == nil {
		return err
	}
	defer os.Remove(filepath.Join(r.Dir, names[i])) // only if it is empty
	return os.RemoveAll(r.ownCopy(registration))
}

// ownCopy returns the path of an extension's code if that is where Add puts a copy, and otherwise "".
func (r *Registry) ownCopy(registration *Registration) string {
	if code := filepath.Join(r.Dir, filepath.FromSlash(registration.Module)); filepath.Dir(code) == filepath.Join(r.Dir, registration.Name) {
		return code
	}
	return ""
}

// Describe starts an extension to learn what it offers.
func (r *Registry) Describe(ctx context.Context, registration *Registration) (*abi.Module, error) {
	code, err := r.Code(registration)
	if err != nil {
		return nil, err
	}
	return r.try(ctx, registration, code, nil)
}

func (r *Registry) update(name string, change func(*Registration) error) (*Registration, error) {
	defer lockDir(r.Dir)()
	registration, err := r.Get(name)
	if err != nil {
		return nil, err
	}
	if err := change(registration); err != nil {
		return nil, err
	}
	return registration, r.record(registration.Name, func() error { return r.save(registration) })
}

func (r *Registry) save(registration *Registration) error {
	text, err := registration.encode()
	if err != nil {
		return err
	}
	return ReplaceFile(r.path(registration.Name), text, 0o644)
}

// Code reads an extension's module, sets its Path, and refuses a module or folder that has changed since it was added.
func (r *Registry) Code(registration *Registration) ([]byte, error) {
	path := filepath.Join(r.Dir, filepath.FromSlash(registration.Module))
	hint := "if the change is wanted, run: weft plugin add " + quoteArgument(path) + " --name " + registration.Name
	code, hash, err := readCode(path)
	if err != nil {
		return nil, diag.Errorf(diag.Span{}, "the module of extension %q cannot be read: %v", registration.Name, err).
			WithHint("add it again with: weft plugin add PATH --name " + registration.Name)
	}
	if hash != registration.SHA256 {
		return nil, diag.Errorf(diag.Span{}, "the module of extension %q has changed since it was added: its hash is %.12s, not %.12s",
			registration.Name, hash, registration.SHA256).WithHint(hint)
	}
	registration.Path, err = filepath.Abs(path)
	return code, err
}

func (r *Registry) load(ctx context.Context, registration *Registration, code []byte) (Module, error) {
	registration.Settings = cmp.Or(r.Settings, SettingsOf(config.DefaultSettings()))
	if registration.FilesPath = filepath.FromSlash(registration.Files); registration.Files != "" {
		if !filepath.IsAbs(registration.FilesPath) {
			registration.FilesPath = filepath.Join(r.Dir, registration.FilesPath)
		}
		if !isFolder(registration.FilesPath) {
			return nil, fmt.Errorf("its files are granted from %s, which is not a folder", registration.FilesPath)
		}
	}
	for _, runtime := range r.Runtimes {
		if runtime.Name() == registration.Runtime {
			return runtime.Load(ctx, registration, code)
		}
	}
	return nil, fmt.Errorf("this weft has no runtime %q", registration.Runtime)
}

// ReplaceFile writes a file so that readers see all of the old one or all of the new.
func ReplaceFile(path string, content []byte, mode fs.FileMode) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// quoteArgument makes a word safe to paste into a shell.
func quoteArgument(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
