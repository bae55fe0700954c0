package plugin_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/vec"
)

func TestShippedCodeIsCheckedAndLoadedOnlyWhenCalled(t *testing.T) {
	r, dir, loaded := newFolder(t)
	add(t, r, plugin.Addition{Path: dir, Domains: []string{"sales"}})
	pack := func() (map[string]plugin.Portable, map[string]string) {
		client := &plugin.Session{Registry: r, Context: abi.Context{Domain: "sales"}}
		defer client.Close()
		_, err := client.Function(t.Context(), "tiny", "f")
		requireError(t, err, "")
		packed, files, err := client.Pack(t.TempDir())
		requireError(t, err, "")
		return packed, files
	}
	packed, files := pack()
	write(t, filepath.Join(dir, "inner", "code.txt"), "two")
	add(t, r, plugin.Addition{Path: dir})
	other, otherFiles := pack()
	requireError(t, os.RemoveAll(r.Dir), "")

	executor := func(domain, path string) *plugin.Session {
		s := &plugin.Session{Registry: &plugin.Registry{Runtimes: r.Runtimes}, Context: abi.Context{Domain: domain}, Shipment: &plugin.Shipment{
			Extensions: packed, Path: func(string) string { return path }, Scratch: t.TempDir(),
		}}
		t.Cleanup(s.Close)
		return s
	}
	good := executor("sales", files[packed["tiny"].Shipped])
	*loaded = plugin.Registration{}
	_, err := good.Function(t.Context(), "tiny", "f")
	if requireError(t, err, ""); loaded.Name != "" {
		t.Fatal("planning loaded the code")
	}
	_, _ = good.Call(t.Context(), "tiny", 0, vec.Batch{}) // the module answers only with its description
	if code, _ := os.ReadFile(filepath.Join(loaded.Path, "inner", "code.txt")); string(code) != "one" || loaded.Limits.Memory != plugin.DefaultMemory {
		t.Errorf("the runtime was given %+v, with the code %q", loaded, code)
	}

	_, err = executor("sales", otherFiles[other["tiny"].Shipped]).Call(t.Context(), "tiny", 0, vec.Batch{})
	requireError(t, err, "the code that reached the executor has the hash")
	_, err = executor("staff", "").Function(t.Context(), "tiny", "f")
	requireError(t, err, "is not granted")
}
