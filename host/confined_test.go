package host_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
)

// fenced is a workspace beside a folder that is not its own.
type fenced struct {
	t             *testing.T
	root, outside string
}

func newFenced(t *testing.T) fenced {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	top := t.TempDir()
	f := fenced{t, top + "/work", top + "/work-other"}
	for _, name := range []string{"data/a.csv", "linked/a.csv", ".git/a.csv", "data/.weft/a.csv", "extensions/a.csv", ".env", "key.txt", "notes.toml", "../work-other/a.csv"} {
		f.write(name, "id\n1\n")
	}
	f.write("weft.toml", "[config]\ns3_session_token = '${file:key.txt}'\n")
	for name, target := range map[string]string{"away": f.outside, "linked/b.csv": f.outside + "/a.csv", "gone.csv": f.outside + "/new.csv", "git": ".git", "near": "data"} {
		f.must(os.Symlink(target, filepath.Join(f.root, name)))
	}
	return f
}

func (f fenced) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fenced) write(name, text string) {
	f.must(os.MkdirAll(filepath.Dir(filepath.Join(f.root, name)), 0o755))
	f.must(os.WriteFile(filepath.Join(f.root, name), []byte(text), 0o644))
}

func (f fenced) run(source, target string, allowed ...string) error {
	text := "[nodes.in]\ntype = 'source'\n" + source + "\n[nodes.out]\ntype = 'target'\ninput = 'in'\n" + target
	f.write("pipelines/p.toml", strings.ReplaceAll(text, "OUTSIDE", f.outside))
	w, err := host.Open(f.root, builtin.Registry())
	f.must(err)
	p, err := w.Confined(allowed...).Load(f.root+"/pipelines/p.toml", host.Options{})
	f.must(err)
	_, err = p.Run(f.t.Context())
	return err
}

const fencedSource, fencedTarget = "path = 'near/*.csv'", "path = 'out/rows.csv'"

func TestAConfinedPipelineLeavesTheWorkspaceOnlyForAllowedPaths(t *testing.T) {
	f := newFenced(t)
	cases := [][2]string{
		{"path = 'OUTSIDE/a.csv'", fencedTarget},
		{"path = '../work-other/*.csv'", fencedTarget},
		{"path = 'file://OUTSIDE/a.csv'", fencedTarget},
		{"path = 'away/a.csv'", fencedTarget},
		{"path = 'aw*/a.csv'", fencedTarget},
		{"path = 'linked'", fencedTarget},
		{fencedSource + "\ncomment = '${file:OUTSIDE/a.csv}'", fencedTarget},
		{fencedSource + "\n[nodes.c]\ntype = 'cleanse'\ninput = 'in'\ncolumn = 'id'\nvalue = 'id'\nlookup.path = 'away/a.csv'", fencedTarget},
		{fencedSource, "path = 'away/deep/new.csv'"},
		{fencedSource, "path = 'gone.csv'"},
		{fencedSource, "table = 'a.moved'\npath = 'OUTSIDE/table'"},
		{fencedSource, "table = 'a.ice'\nformat = 'iceberg'\n[config]\niceberg_catalog = 'sqlite:OUTSIDE/ice.db'"},
	}
	for _, c := range cases {
		if err := f.run(c[0], c[1]); err == nil || !strings.Contains(err.Error(), "--allow-path") {
			t.Errorf("%q: got %v", c, err)
		}
	}
	if left, _ := os.ReadDir(f.outside); len(left) != 1 {
		t.Errorf("outside lie %v", left)
	}
	for _, c := range cases {
		if err := f.run(c[0], c[1], f.outside); err != nil {
			t.Errorf("%q, allowed: %v", c, err)
		}
	}
}

func TestAConfinedPipelineKeepsOffTheWorkspacesOwnFiles(t *testing.T) {
	f := newFenced(t)
	for _, name := range []string{".git/a.csv", "git/a.csv", ".GIT/a.csv", "data/.weft/a.csv", "extensions/a.csv", ".env", "key.txt", "weft.toml", "pipelines/p.toml", "notes.toml"} {
		keys := "format = 'csv'\npath = '" + name + "'"
		for _, err := range []error{f.run(keys, fencedTarget, filepath.Dir(f.root)), f.run(fencedSource, keys, filepath.Dir(f.root))} {
			if err == nil || !strings.Contains(err.Error(), name) || (!strings.Contains(err.Error(), "weft serve") && !strings.Contains(err.Error(), "overwrite")) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestAConfinedTablesLogCannotPointOutside(t *testing.T) {
	f := newFenced(t)
	f.must(f.run(fencedSource, "table = 'a.b'"))
	folder := f.root + "/warehouse/a/b"
	files, _ := filepath.Glob(folder + "/*.parquet")
	name, log := filepath.Base(files[0]), "warehouse/a/b/_delta_log/00000000000000000000.json"
	f.must(os.Rename(files[0], f.outside+"/"+name))
	commit, err := os.ReadFile(f.root + "/" + log)
	f.must(err)
	for _, prefix := range []string{"file://" + f.outside + "/", f.outside + "/", f.root + "/away/"} {
		f.write(log, strings.ReplaceAll(string(commit), name, prefix+name))
		if err := f.run("table = 'a.b'", fencedTarget); err == nil || !strings.Contains(err.Error(), "--allow-path") {
			t.Errorf("%s: got %v", prefix, err)
		}
	}
}

func TestAConfinedIcebergTableCannotPointOutside(t *testing.T) {
	f := newFenced(t)
	f.must(f.run(fencedSource, "table = 'a.far'\nformat = 'iceberg'\npath = 'OUTSIDE/far'", f.outside))
	f.must(os.CopyFS(f.root+"/near.ice", os.DirFS(f.outside+"/far")))
	// A table that has moved reads its files from its new place, unless it says that it was always there.
	names, _ := filepath.Glob(f.root + "/near.ice/metadata/*.metadata.json")
	for _, name := range names {
		metadata, err := os.ReadFile(name)
		f.must(err)
		f.must(os.WriteFile(name, []byte(strings.ReplaceAll(string(metadata), f.outside+`/far"`, f.root+`/near.ice"`)), 0o644))
	}
	const source = "path = 'near.ice'\nformat = 'iceberg'"
	if err := f.run(source, fencedTarget); err == nil || !strings.Contains(err.Error(), "--allow-path") {
		t.Errorf("got %v", err)
	}
	f.must(f.run(source, fencedTarget, f.outside))
}

func TestWhatTheWorkspaceFileNamesIsTrusted(t *testing.T) {
	f := newFenced(t)
	f.write("weft.toml", "warehouse = '../lake'\nconfig.s3_session_token = '${file:away/a.csv}'\nconnections.db.url = 'sqlite:away/a.db'\n")
	for _, format := range []string{"delta", "iceberg", "uniform", "parquet"} {
		for range 2 {
			f.must(f.run(fencedSource, "sync = 'merge'\nnatural_keys = ['id']\ntable = 'a."+format+"'\nformat = '"+format+"'"))
		}
		f.must(f.run("table = 'a."+format+"'", "connection = 'db'\ntable = 'rows'"))
	}
	f.must(f.run("connection = 'db'\nquery = '''-- it's;\nSELECT id AS a$b, ';' AS \"c;\" /* ; */ FROM rows LIMIT 1;\n'''", fencedTarget))
	if got, _ := os.ReadFile(f.root + "/out/rows.csv"); string(got) != "a$b,c;\n1,;\n" {
		t.Errorf("got %q", got)
	}
	query := "connection = 'db'\nquery = \"SELECT 1); ATTACH 'OUTSIDE/b.db' AS b; SELECT * FROM (SELECT 1\""
	if err := f.run(query, fencedTarget); err == nil || !strings.Contains(err.Error(), "one whole SELECT") {
		t.Errorf("got %v", err)
	}
}
