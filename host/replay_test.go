package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/internal/explain"
	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/internal/spark"
	"github.com/weft/weft/host/internal/spark/bundle"
	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/plan"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeWorkspace(t testing.TB, archive *txtar.Archive) (dir string) {
	dir = t.TempDir()
	for _, file := range archive.Files {
		path := filepath.Join(dir, file.Name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, file.Data, 0o600))
	}
	return dir
}

// sealed is a client's plan, and what it would send to a cluster.
type sealed struct {
	plan   string
	bundle []byte
	files  map[string]string
}

func describePlan(ops []*plan.Op) string {
	var out strings.Builder
	for _, op := range ops {
		fmt.Fprintf(&out, "%s at %d: %s, giving %v from", op.Node, op.Span.Start, explain.Describe(op), op.Schema)
		for _, input := range op.Inputs {
			fmt.Fprint(&out, " ", slices.Index(ops, input))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// seal fails only if the pipeline has no plan.
func seal(t testing.TB, p *Pipeline, goal bundle.Goal) (made sealed, err error) {
	s := p.begin(t.Context())
	defer s.end()
	t.Cleanup(s.endJob)
	s.goal = goal
	s.pin(pin.Record())
	roots, err := s.planGoal()
	if err != nil {
		return made, err
	}
	made.plan = describePlan(spark.Ops(roots))
	made.bundle, made.files, err = s.pack(t.TempDir())
	must(t, err)
	return made, nil
}

// replay takes away what an executor would not have, while it makes the plan.
func (made sealed) replay(t testing.TB, p *Pipeline) *worker.Plan {
	t.Helper()
	root := p.workspace.Root()
	for _, path := range []string{p.graph.File.Path, filepath.Join(root, "weft.toml"), filepath.Join(root, ".weft")} {
		if os.Rename(path, path+".away") == nil {
			defer func() { must(t, os.Rename(path+".away", path)) }()
		}
	}
	shipped := func(name string) string { return made.files[name] }
	again, err := replay(t.Context(), builtin.Registry(), made.bundle, shipped, worker.Limits{Cores: 1, Scratch: t.TempDir()})
	must(t, err)
	t.Cleanup(again.Close)
	if _, err := os.Stat(filepath.Join(root, ".weft")); err == nil {
		t.Fatal("the replay made a catalog")
	}
	if got := describePlan(again.Ops); got != made.plan {
		t.Fatalf("the worker's plan is\n%sbut the client's is\n%s", got, made.plan)
	}
	return again
}

// TestAWorkerMakesTheClientsPlan follows the scripts as far as they copy files, preview and run. Each run commits
// between the client's plan and the worker's, as another writer might.
func TestAWorkerMakesTheClientsPlan(t *testing.T) {
	for _, folder := range []string{"nodes", "pipelines", "sources", "tables"} {
		scripts, _ := filepath.Glob(filepath.Join("..", "cmd", "weft", "testdata", folder, "*.txtar"))
		compared := 0
		for _, script := range scripts {
			t.Run(folder+"/"+filepath.Base(script), func(t *testing.T) {
				archive, err := txtar.ParseFile(script)
				must(t, err)
				dir := writeWorkspace(t, archive)
				for line := range strings.Lines(string(archive.Comment)) {
					switch words := strings.Fields(strings.TrimPrefix(line, "! ")); {
					case len(words) == 3 && words[0] == "cp":
						if data, err := os.ReadFile(filepath.Join(dir, words[1])); err == nil {
							_ = os.WriteFile(filepath.Join(dir, words[2]), data, 0o600) // any state will do
						}
					case len(words) > 3 && words[1] == "weft" && (words[2] == "run" || words[2] == "preview"):
						if compareCommand(t, dir, words[2], words[3:]) {
							compared++
						}
					}
				}
			})
		}
		t.Logf("%s: %d plans from %d scripts", folder, compared, len(scripts))
		if compared == 0 && !t.Failed() {
			t.Errorf("no plan of %s was compared", folder)
		}
	}
}

func compareCommand(t *testing.T, dir, command string, args []string) bool {
	options := Options{Params: map[string]string{}, FullRefresh: slices.Contains(args, "--full-refresh"), Workers: 3}
	for i, arg := range args[1:] {
		if name, value, ok := strings.Cut(arg, "="); ok && args[i] == "--set" {
			options.Params[name] = value
		}
	}
	pipelines, err := LoadAll([]string{filepath.Join(dir, args[0])}, builtin.Registry(), options)
	if err != nil {
		return false
	}
	p, goal := pipelines[0], bundle.Goal{Preview: command == "preview", Limit: 7}
	if len(args) > 1 && !strings.HasPrefix(args[1], "-") {
		goal.Node = args[1]
	}
	made, err := seal(t, p, goal)
	if err != nil {
		return false
	}
	if !goal.Preview {
		_, _ = p.Run(t.Context()) // some are meant to fail
	}
	made.replay(t, p)
	return true
}
