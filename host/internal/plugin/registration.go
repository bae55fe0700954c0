package plugin

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/BurntSushi/toml"

	"github.com/weft/weft/host/diag"
)

const registrationVersion = 1

// Registration is what an administrator has decided about an extension. It is the file NAME.toml, which lies beside the
// extension's folder and not in it, so that nothing which comes with a plugin can be taken for it.
type Registration struct {
	Version int    `toml:"version"`
	Name    string `toml:"-"`
	Runtime string `toml:"runtime"`
	// Module is the file that holds the code, from the registration's folder, and SHA256 pins it.
	Module  string   `toml:"module"`
	SHA256  string   `toml:"sha256"`
	Domains []string `toml:"domains"`
	// Classes gives the class that each alias stands for.
	Classes map[string]string `toml:"classes,omitempty"`
	Limits  Limits            `toml:"limits"`
}

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)
	hashPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func checkName(name string) error {
	if !namePattern.MatchString(name) {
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
		known := []string{"runtime", "module", "sha256", "domains", "classes", "limits.memory", "limits.time", "limits.output"}
		return nil, diag.Errorf(diag.Span{}, "unknown key %q", key).WithHint(diag.Suggest(key, known))
	}
	switch {
	case !filepath.IsLocal(r.Module):
		return nil, errors.New("module must be a path within the folder of extensions")
	case !hashPattern.MatchString(r.SHA256):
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
