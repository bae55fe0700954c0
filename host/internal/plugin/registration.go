package plugin

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/BurntSushi/toml"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/lazy"
)

const registrationVersion = 1

// Registration is what an administrator has decided about an extension. It is the file NAME.toml, which lies beside the
// extension's folder and not in it, so that nothing which comes with a plugin can be taken for it.
type Registration struct {
	Version int    `toml:"version"`
	Name    string `toml:"-"`
	Runtime string `toml:"runtime"`
	// Module is the file or folder that holds the code, from the registration's folder, and SHA256 pins it.
	Module  string   `toml:"module"`
	SHA256  string   `toml:"sha256"`
	Domains []string `toml:"domains"`
	// Files is a folder that the extension may read. If relative, it starts at the registration's folder.
	Files string `toml:"files,omitempty"`
	// Interpreter is the program that runs Python code.
	Interpreter string `toml:"interpreter,omitempty"`
	// Classes gives the class that each alias stands for.
	Classes map[string]string `toml:"classes,omitempty"`
	Limits  Limits            `toml:"limits"`

	// Path and FilesPath are the absolute forms of Module and Files. They and Settings are filled in for Runtime.Load.
	Path      string   `toml:"-"`
	FilesPath string   `toml:"-"`
	Settings  Settings `toml:"-"`
}

// Settings are the keys of [config] that runtimes follow.
type Settings struct {
	// FirstPort and LastPort are dt_socket_port_range, and MaxTries is dt_socket_max_tries.
	FirstPort, LastPort, MaxTries int
}

// SettingsOf picks them from a pipeline's or a workspace's.
func SettingsOf(all config.Settings) Settings {
	first, last, _ := config.ParsePortRange(all["dt_socket_port_range"].String()) // checked when it was set
	return Settings{first, last, int(all["dt_socket_max_tries"].Int())}
}

// Sandboxed reports whether the extension's code is kept from the machine that it runs on.
func (r *Registration) Sandboxed() bool { return r.Runtime == "wasm" || r.Runtime == "extism" }

var (
	namePattern = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)
	hashPattern = lazy.Regexp(`^[0-9a-f]{64}$`)
)

// CheckName refuses what cannot name an extension.
func CheckName(name string) error {
	if !namePattern().MatchString(name) {
		return fmt.Errorf("%q cannot name an extension: a name is up to 64 letters, digits, _ and -", name)
	}
	return nil
}

func hashOf(code []byte) string {
	sum := sha256.Sum256(code)
	return hex.EncodeToString(sum[:])
}

func newRegistration(name string) *Registration {
	return &Registration{Name: name, Domains: []string{}, Limits: Limits{DefaultMemory, DefaultTime, DefaultOutput}}
}

func parseRegistration(name string, text []byte) (*Registration, error) {
	// A later version may give any other key another shape.
	var head struct{ Version int }
	if _, err := toml.Decode(string(text), &head); err != nil {
		return nil, err
	}
	if head.Version != registrationVersion {
		return nil, fmt.Errorf("its version is %d, and this weft reads version %d", head.Version, registrationVersion)
	}
	r := newRegistration(name)
	meta, err := toml.Decode(string(text), r)
	if err != nil {
		return nil, err
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		key := unknown[0].String()
		known := []string{
			"runtime", "module", "sha256", "domains", "files", "interpreter", "classes", "limits.memory", "limits.time", "limits.output",
		}
		return nil, diag.Errorf(diag.Span{}, "unknown key %q", key).WithHint(diag.Suggest(key, known))
	}
	switch {
	case !filepath.IsLocal(r.Module):
		return nil, errors.New("module must be a path within the folder of extensions")
	case !hashPattern().MatchString(r.SHA256):
		return nil, errors.New("sha256 must be 64 hexadecimal digits, in lower case")
	}
	return r, r.Limits.check()
}

func (r *Registration) encode() ([]byte, error) {
	var text bytes.Buffer
	fmt.Fprintf(&text, "# The extension %s, as \"weft plugin\" keeps it. Only the domains listed here may use it.\n", r.Name)
	encoder := toml.NewEncoder(&text)
	encoder.Indent = ""
	err := encoder.Encode(r)
	return text.Bytes(), err
}
