package plugin_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/wasm"
)

// folderRuntime takes any folder, and runs a fixed module in its place.
type folderRuntime struct{ loaded *plugin.Registration }

func (folderRuntime) Name() string                       { return "folder" }
func (folderRuntime) Accepts(_ string, code []byte) bool { return code == nil }

func (f folderRuntime) Load(ctx context.Context, r *plugin.Registration, _ []byte) (plugin.Module, error) {
	*f.loaded = *r
	return wasm.Runtime{}.Load(ctx, r, []byte(offering("one")))
}

func newFolder(t *testing.T) (r *plugin.Registry, dir string, loaded *plugin.Registration) {
	r, dir, loaded = newRegistry(t), filepath.Join(t.TempDir(), "tiny"), &plugin.Registration{}
	r.Runtimes = append(r.Runtimes, folderRuntime{loaded})
	write(t, filepath.Join(dir, "inner", "code.txt"), "one")
	return r, dir, loaded
}

func TestAFolderIsCopiedAndPinnedWhole(t *testing.T) {
	r, dir, loaded := newFolder(t)
	write(t, filepath.Join(dir, ".env"), "secret")
	write(t, filepath.Join(dir, "env", "pyvenv.cfg"), "")
	copied := filepath.Join(r.Dir, "tiny", "tiny")
	code := filepath.Join(copied, "inner", "code.txt")
	for name, change := range map[string]func(){
		"edited":  func() { write(t, code, "two") },
		"added":   func() { write(t, filepath.Join(copied, "more.txt"), "") },
		"renamed": func() { requireError(t, os.Rename(code, code+"2"), "") },
	} {
		add(t, r, plugin.Addition{Path: dir, Domains: []string{"sales"}})
		if requireError(t, use(t, r, "sales"), ""); loaded.Path != copied || loaded.Settings.MaxTries != 10 {
			t.Fatalf("%s: the runtime was given %+v", name, loaded)
		}
		change()
		requireError(t, use(t, r, "sales"), "has changed since it was added")
	}
	if exists(filepath.Join(copied, ".env")) || exists(filepath.Join(copied, "env")) {
		t.Error("hidden files or a virtual environment were copied")
	}
	requireError(t, os.Symlink(".env", filepath.Join(dir, "link")), "")
	_, _, err := r.Add(t.Context(), plugin.Addition{Path: dir})
	requireError(t, err, "is a link")
}

func TestAFolderThatHoldsTheExtensions(t *testing.T) {
	r, dir, _ := newFolder(t)
	r.Dir = filepath.Join(dir, "extensions")
	first := add(t, r, plugin.Addition{Path: dir})
	if second := add(t, r, plugin.Addition{Path: dir}); second.SHA256 != first.SHA256 {
		t.Error("the folder of extensions was copied into itself")
	}
}

func TestGrantsDoNotFollowCodeOutOfTheSandbox(t *testing.T) {
	r, dir, _ := newFolder(t)
	add(t, r, plugin.Addition{Domains: []string{"sales"}})
	add(t, r, plugin.Addition{Path: dir})
	requireError(t, use(t, r, "sales"), "not granted")
	if exists(filepath.Join(r.Dir, "tiny", "tiny.wasm")) {
		t.Error("the module that was replaced is still there")
	}
}

func TestADomainForbidsUnsandboxedCode(t *testing.T) {
	r, dir, _ := newFolder(t)
	add(t, r, plugin.Addition{Path: dir, Domains: []string{"sales"}})
	add(t, r, plugin.Addition{Name: "boxed", Domains: []string{"sales"}})
	s := &plugin.Session{Registry: r, Context: abi.Context{Domain: "sales"}, SandboxedOnly: true}
	defer s.Close()
	for name, want := range map[string]string{"tiny": `not sandboxed, which the domain "sales" forbids`, "boxed": ""} {
		_, err := s.Function(t.Context(), name, "f")
		requireError(t, err, want)
	}
}

func TestAGrantOfFiles(t *testing.T) {
	r, dir, loaded := newFolder(t)
	models := filepath.Join(filepath.Dir(r.Dir), "models")
	_, _, err := r.Add(t.Context(), plugin.Addition{Path: dir, Files: models})
	requireError(t, err, "is not a folder")
	write(t, filepath.Join(models, "words.txt"), "")
	added := add(t, r, plugin.Addition{Path: dir, Files: models, Domains: []string{"sales"}})
	if requireError(t, use(t, r, "sales"), ""); added.Files != "../models" || loaded.FilesPath != models {
		t.Errorf("registered as %q, and given as %q", added.Files, loaded.FilesPath)
	}
}

func TestRemoveKeepsSource(t *testing.T) {
	r, dir, _ := newFolder(t)
	add(t, r, plugin.Addition{Path: dir})
	if requireError(t, r.Remove("TINY"), ""); exists(filepath.Join(r.Dir, "tiny")) || !exists(dir) {
		t.Error("the copy must go, and the original stay")
	}
	requireError(t, r.Remove("tiny"), "unknown extension")
	source := write(t, filepath.Join(r.Dir, "tiny", "code.txt"), "")
	add(t, r, plugin.Addition{Path: filepath.Dir(source)})
	if requireError(t, r.Remove("tiny"), ""); !exists(source) {
		t.Error("a folder that was pinned where it lay was deleted")
	}
}

// programRuntime stands for one that runs any file outside the sandbox.
type programRuntime struct{ folderRuntime }

func (programRuntime) Accepts(string, []byte) bool { return true }

func TestAProgramNamedLikeAModuleIsNotRun(t *testing.T) {
	r, loaded := newRegistry(t), &plugin.Registration{}
	r.Runtimes = append(r.Runtimes, programRuntime{folderRuntime{loaded}})
	module := write(t, filepath.Join(t.TempDir(), "tiny", "tiny.wasm"), "a program")
	for _, path := range []string{module, filepath.Dir(module)} {
		_, _, err := r.Add(t.Context(), plugin.Addition{Path: path})
		requireError(t, err, "would run outside the sandbox")
		_, _, err = (&plugin.Session{Registry: r}).Try(t.Context(), plugin.Addition{Path: path})
		requireError(t, err, "would run outside the sandbox")
	}
	if loaded.Name != "" {
		t.Error("the program was loaded")
	}
}

func TestAnAliasReplacesOneInAnotherCase(t *testing.T) {
	r, dir, _ := newFolder(t)
	add(t, r, plugin.Addition{Path: dir, Classes: map[string]string{"first": "one"}})
	got := add(t, r, plugin.Addition{Path: dir, Classes: map[string]string{"FIRST": "one"}}).Classes
	if len(got) != 1 || got["FIRST"] != "one" {
		t.Errorf("the aliases are %v", got)
	}
}
