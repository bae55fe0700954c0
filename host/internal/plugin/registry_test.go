package plugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/scaffold"
	"github.com/weft/weft/host/internal/plugin/wasm"
	"github.com/weft/weft/host/internal/plugin/wasm/wasmtest"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func offering(class string) string {
	return string(wasmtest.Describing(&abi.Module{
		Classes: []abi.Class{{Name: class}}, Functions: []abi.Function{{Name: "f", Result: abi.Type{Kind: abi.Int32}}},
	}).Assemble())
}

func newRegistry(t *testing.T) *plugin.Registry {
	return &plugin.Registry{Dir: filepath.Join(t.TempDir(), "extensions"), Runtimes: []plugin.Runtime{wasm.Runtime{}}}
}

func add(t *testing.T, r *plugin.Registry, a plugin.Addition) *plugin.Registration {
	t.Helper()
	if a.Path == "" {
		a.Path = write(t, filepath.Join(t.TempDir(), "tiny.wasm"), offering("one"))
	}
	registration, _, err := r.Add(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	return registration
}

func use(t *testing.T, r *plugin.Registry, domain string) error {
	s := &plugin.Session{Registry: r, Context: abi.Context{Domain: domain}}
	defer s.Close()
	_, err := s.Function(t.Context(), "TINY", "F")
	return err
}

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestGrants(t *testing.T) {
	r := newRegistry(t)
	requireError(t, use(t, r, "sales"), "weft plugin add")
	add(t, r, plugin.Addition{})
	requireError(t, use(t, r, "default"), "weft plugin grant tiny --domain default")
	_, err := r.Grant("tiny", []string{"sales"})
	requireError(t, err, "")
	requireError(t, use(t, r, "sales"), "")
	requireError(t, use(t, r, "my team; ls"), "--domain 'my team; ls'")
	_, err = r.Revoke("tiny", []string{"sale"})
	requireError(t, err, `did you mean "sales"?`)
	_, err = r.Revoke("tiny", []string{"sales"})
	requireError(t, err, "")
	requireError(t, use(t, r, "sales"), "not granted")
}

func TestGrantsAtOnceAreAllKept(t *testing.T) {
	r := newRegistry(t)
	add(t, r, plugin.Addition{})
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			_, err := r.Grant("tiny", []string{fmt.Sprint("d", i)})
			requireError(t, err, "")
		})
	}
	group.Wait()
	if got, err := r.Get("tiny"); err != nil || len(got.Domains) != 6 {
		t.Fatalf("%+v, %v", got, err)
	}
}

func TestAChangedModuleIsRefusedUntilAddedAgain(t *testing.T) {
	r := newRegistry(t)
	first := add(t, r, plugin.Addition{Domains: []string{"sales"}, Classes: map[string]string{"a.b.C": "one"}, Limits: plugin.Limits{Time: time.Second}})
	if got, err := r.Get("tiny"); err != nil || !reflect.DeepEqual(got, first) {
		t.Fatalf("saved %+v, read %+v, %v", first, got, err)
	}
	path := write(t, filepath.Join(r.Dir, first.Module), offering("two"))
	requireError(t, use(t, r, "sales"), "has changed since it was added")
	second := add(t, r, plugin.Addition{Path: path})
	requireError(t, use(t, r, "sales"), "")
	if second.Limits != first.Limits || len(second.Classes) != 0 {
		t.Fatalf("the limits must stay, and the alias of a lost class go: %+v", second)
	}
}

func TestAPluginsFilesGrantNothing(t *testing.T) {
	r := newRegistry(t)
	dir := filepath.Join(r.Dir, "tiny")
	write(t, filepath.Join(dir, "tiny.wasm"), offering("one"))
	for _, name := range []string{"tiny.toml", "extension.toml", "plugin.toml"} {
		write(t, filepath.Join(dir, name), "version = 1\ndomains = [\"sales\"]\n")
	}
	requireError(t, use(t, r, "sales"), "unknown extension")
	add(t, r, plugin.Addition{Path: dir})
	requireError(t, use(t, r, "sales"), "not granted")
}

func TestARefusedAdditionLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	sound := write(t, filepath.Join(dir, "tiny.wasm"), offering("one"))
	endless := write(t, filepath.Join(dir, "endless.wasm"), string(wasmtest.Guest{Call: wasmtest.Forever()}.Assemble()))
	for want, a := range map[string]plugin.Addition{
		"cannot name an extension": {Path: sound, Name: "../up"},
		`did you mean "one"?`:      {Path: sound, Classes: map[string]string{"x": "ones"}},
		"weft plugin build":        {Path: dir},
		"not a WebAssembly module": {Path: write(t, filepath.Join(dir, "text.wasm"), "text")},
		"must be letters":          {Path: write(t, filepath.Join(dir, "odd.wasm"), offering("a b"))},
		"past its time limit":      {Path: endless, Limits: plugin.Limits{Time: 10 * time.Millisecond}},
	} {
		r := newRegistry(t)
		_, _, err := r.Add(t.Context(), a)
		if requireError(t, err, want); exists(r.Dir) {
			t.Errorf("%s: the folder of extensions was made", want)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestEditedRegistrations(t *testing.T) {
	const text = `version = 1
runtime = "wasm"
module = "tiny/tiny.wasm"
sha256 = "%s"
domains = ["sales"]
[limits]
memory = "0.5 GiB"
time = "1m"
`
	r := newRegistry(t)
	hash := add(t, r, plugin.Addition{}).SHA256
	for _, c := range []struct{ from, to, want string }{
		{"", "", ""},
		{"version = 1", "version = 2", "this weft reads version 1"},
		{"domains", "domain", `did you mean "domains"?`},
		{`"wasm"`, `"jvm"`, `no runtime "jvm"`},
		{"tiny/", "../", "within the folder"},
		{"tiny/", "gone/", "cannot be read"},
		{hash, "abc", "64 hexadecimal digits"},
		{"0.5 GiB", "lots", "line 7"},
		{`"1m"`, "60", "write it with a unit"},
		{"[limits]", "[limits", "tiny.toml"},
	} {
		write(t, filepath.Join(r.Dir, "tiny.toml"), strings.Replace(fmt.Sprintf(text, hash), c.from, c.to, 1))
		requireError(t, use(t, r, "sales"), c.want)
	}
}

func TestBuildSaysWhatIsMissing(t *testing.T) {
	dir := t.TempDir()
	_, err := scaffold.Build(t.Context(), dir, os.Stderr)
	requireError(t, err, "holds no plugin in Go")
	write(t, filepath.Join(dir, "main.go"), "package main")
	t.Setenv("PATH", dir)
	_, err = scaffold.Build(t.Context(), dir, os.Stderr)
	requireError(t, err, "install Go")
}
