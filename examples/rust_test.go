//go:build integration

package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func cargoTest(t *testing.T, folder string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "cargo", "test", "--offline", "--quiet")
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("cargo test in %s: %v\n%s", folder, err, output)
	}
}

// rustPlugin is the folder of a new plugin named my-plugin.
type rustPlugin string

func newRustPlugin(t *testing.T) rustPlugin {
	t.Helper()
	parent := t.TempDir()
	run(t, parent, "plugin", "new", "my-plugin", "--lang", "rust")
	return rustPlugin(filepath.Join(parent, "my-plugin"))
}

func (p rustPlugin) write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(string(p), name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func (p rustPlugin) fails(t *testing.T, args string, wants ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), weft, strings.Fields(args)...)
	command.Dir = string(p)
	output, err := command.CombinedOutput()
	for _, want := range wants {
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("weft %s: got %v, want a failure with %q\n%s", args, err, want, output)
		}
	}
}

func (p rustPlugin) gives(t *testing.T, want string) {
	t.Helper()
	run(t, string(p), "run", "pipeline.toml")
	if got := read(t, string(p), "out.csv"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestIntegrationRustScaffold(t *testing.T) {
	p := newRustPlugin(t)
	cargoTest(t, string(p))
	run(t, string(p), "plugin", "build", ".")
	run(t, string(p), "plugin", "test", ".")
	run(t, string(p), "plugin", "add", ".", "--domain", "other")
	p.fails(t, "run pipeline.toml", "grant", "default")
	run(t, string(p), "plugin", "grant", "my-plugin", "--domain", "default")
	p.gives(t, "id,name,letters\n1,ADA,3\n2,ZOË,3\n3,,\n")

	t.Setenv("RUSTFLAGS", "--sysroot="+t.TempDir())
	p.fails(t, "plugin build .", "rustup target add wasm32-unknown-unknown")
	t.Setenv("PATH", t.TempDir())
	p.fails(t, "plugin build .", "cargo", "https://rustup.rs")
}

func TestIntegrationRustNativeTests(t *testing.T) {
	t.Setenv("CARGO_TARGET_DIR", t.TempDir())
	for _, crate := range []string{"abi/rust", "plugins/sessionize", "cmd/bench/kernels/rust"} {
		cargoTest(t, filepath.Join("..", crate))
	}
}

func TestIntegrationRustSessions(t *testing.T) {
	t.Setenv("CARGO_TARGET_DIR", t.TempDir())
	plugin, err := filepath.Abs("../plugins/sessionize")
	if err != nil {
		t.Fatal(err)
	}
	folder := copyOf(t, "sessions")
	run(t, folder, "plugin", "build", plugin)
	run(t, folder, "plugin", "add", plugin, "--domain", "default")
	run(t, folder, "run", "pipeline.toml")
	requireExpected(t, folder)
}

func TestIntegrationRustABI(t *testing.T) {
	p := newRustPlugin(t)
	p.write(t, "src/lib.rs", read(t, "../abi/rust/tests/sdk.rs"))
	run(t, string(p), "plugin", "build", ".")
	run(t, string(p), "plugin", "add", ".", "--name", "p", "--domain", "default")
	p.write(t, "ids.csv", "id\n1\n2\n1\n")
	p.write(t, "labels.csv", "id,label\n1,one\n3,three\n")
	pipeline := func(nodes string) {
		p.write(t, "pipeline.toml", `name = "abi"
[nodes]
ids = { type = "source", path = "ids.csv", types = { id = "bigint" } }
labels = { type = "source", path = "labels.csv", types = { id = "bigint" } }
out = { type = "target", input = "last", path = "out.csv" }
`+nodes)
	}

	pipeline(`last = { type = "custom", inputs = ["ids", "labels"], extension = "p", class = "label" }`)
	p.gives(t, "id,label\n1,one\n1,one\n,na\n")

	pipeline(`both = { type = "custom", inputs = ["ids", "labels"], extension = "p", class = "tally" }
last = { type = "aggregate", input = "both", group_by = ["counts"], aggregates = ["count(*) AS n"], sort = ["counts"] }`)
	p.gives(t, "counts,n\n0+1,1\n1+0,1\n2+1,1\n")

	const every = `if(id = 1, NULL, named_struct('a', array(true, NULL, false), 'm', map(label, array(1.25, NULL)), 'v', NULL, ` +
		`'n', named_struct('a b', 1Y, 's', 2S, 'i', 3, 'f', float(0.5), 'd', 1e-1), 'b', binary(label), ` +
		`'t', named_struct('d', date'2024-02-29', 't', timestamp'2024-02-29 01:02:03', 'n', timestamp_ntz'1960-01-01 00:00:00')))`
	pipeline(`wide = { type = "derive", input = "labels", columns = ["` + every + ` AS x"] }
copied = { type = "custom", input = "wide", extension = "p", class = "copy" }
last = { type = "derive", input = "copied", columns = ["string(x) <=> string(` + every + `) AS x", "p.half(id * 4) AS half"] }`)
	p.gives(t, "id,label,x,half\n3,three,true,6\n1,one,true,2\n")

	pipeline(`last = { type = "derive", input = "labels", columns = ["p.half(id * 4321) AS half"] }`)
	p.fails(t, "run pipeline.toml", "it is odd", "4321")
	pipeline(`last = { type = "derive", input = "labels", columns = ["p.half(id * 13) AS half"] }`)
	p.fails(t, "run pipeline.toml", "unlucky number", "src/lib.rs:")
}
