//go:build unix

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/rogpeppe/go-internal/txtar"
)

// TestDocsRun follows each page from top to bottom, as a reader would, but for the blocks that need another program.
func TestDocsRun(t *testing.T) {
	cache, counts := t.TempDir(), map[string]int{}
	for _, page := range readDocPages(t) {
		var steps []docBlock
		for _, b := range page.blocks {
			switch {
			case b.has("needs"):
				counts["integration"]++
			case b.runs():
				steps = append(steps, b)
			case b.language == "toml" || b.has("from") || weftLine.MatchString(b.text):
				counts["checked"]++
			}
		}
		if counts["run"] += len(steps); len(steps) > 0 {
			t.Run(page.path, func(t *testing.T) {
				t.Parallel()
				newReader(t, page, "WEFT_CACHE_DIR="+cache).follow(steps)
			})
		}
	}
	t.Logf("%d blocks run here, %d run in the integration suite, and %d are only checked", counts["run"], counts["integration"], counts["checked"])
}

// runs reports whether a block is one to save or to run: marked so, a shell's with weft in it, or TOML with nodes.
func (b docBlock) runs() bool {
	return !b.has("not run") && (b.has("run") || b.has("needs") || b.has("file") || len(b.nodes()) > 0 ||
		(b.language == "sh" && weftLine.MatchString(b.text)))
}

func (b docBlock) nodes() map[string]map[string]any {
	var document struct{ Nodes map[string]map[string]any }
	if _, err := toml.Decode(b.text, &document); err != nil || b.language != "toml" {
		return nil // TestDocsChecked reports it
	}
	return document.Nodes
}

// reader has a scratch workspace with testdata/docs/common.archive, and over it the archive named after the page, if any.
// An archive's comment is a script that prepares the workspace, and its file "env" holds variables.
type reader struct {
	t         *testing.T
	page      docPage
	dir       string
	variables []string
}

func newReader(t *testing.T, page docPage, variables ...string) *reader {
	checkout, err := filepath.Abs(repository)
	r := &reader{t, page, t.TempDir(), append(variables, "REPOSITORY="+checkout, "CGO_ENABLED=0")}
	r.must(err)
	var script []byte
	for _, name := range []string{"common", strings.TrimSuffix(filepath.Base(page.path), ".md")} {
		archive, err := txtar.ParseFile(filepath.Join("testdata", "docs", name+".archive"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		r.must(err)
		for _, file := range archive.Files {
			if r.write(file.Name, string(file.Data)); file.Name == "env" {
				r.variables = append(r.variables, strings.Fields(string(file.Data))...)
			}
		}
		script = append(script, archive.Comment...)
	}
	r.load("sqlite", filepath.Join(r.dir, "sample.db"), "sqlite.sql")
	r.must(r.shell(string(script)))
	return r
}

func (r *reader) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) write(name, text string) {
	path := filepath.Join(r.dir, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(text), 0o644))
}

// load runs the statements of a file in a database, if the page has that file.
func (r *reader) load(driver, address, file string) {
	statements, err := os.ReadFile(filepath.Join(r.dir, file))
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	r.must(err)
	db, err := sql.Open(driver, address)
	r.must(err)
	defer db.Close()
	_, err = db.ExecContext(r.t.Context(), string(statements))
	r.must(err)
}

func (r *reader) shell(script string) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), 10*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-exc", script)
	command.Dir, command.WaitDelay = r.dir, time.Second
	command.Env = append(command.Environ(), r.variables...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func (r *reader) follow(blocks []docBlock) {
	for _, b := range blocks {
		if err := r.take(b); err != nil {
			r.t.Errorf("%s:%d: %v", r.page.path, b.line, err)
		}
	}
	if _, err := os.Stat(filepath.Join(r.dir, "expect.sh")); err == nil && !r.t.Failed() {
		r.must(r.shell(". ./expect.sh"))
	}
}

func (r *reader) take(b docBlock) error {
	if err := b.vet(); err != nil {
		return fmt.Errorf("%w, so the block needs a marker, as in docs/contributing.md", err)
	}
	switch file := b.markers["file"]; {
	case file != "":
		if r.write(file, b.text); len(b.nodes()) > 0 {
			return r.shell("weft check " + file)
		}
		return nil
	case b.language == "toml":
		return r.runNodes(b)
	case b.language == "cron":
		times := regexp.MustCompile(`(?m)^(?:[\d*/,-]+ +){5}`)
		return r.shell(strings.ReplaceAll(times.ReplaceAllString(b.text, ""), "/srv/etl", r.dir))
	}
	err := r.shell(b.text)
	if entered := regexp.MustCompile(`(?m)^cd (\S+)`).FindStringSubmatch(b.text); entered != nil {
		r.dir = filepath.Join(r.dir, entered[1]) // as the reader's shell stays there
	}
	return err
}

// vet keeps a new block from reaching another machine, starting another program or serving for ever, unless it is marked.
func (b docBlock) vet() error {
	if len(b.markers) > 0 {
		return nil
	} else if strings.Contains(b.text, "://") {
		return errors.New("it has a URL")
	}
	plain := regexp.MustCompile(`^(?:(?:weft|bin/weft|cd|mkdir|cat) [^|&;$` + "`" + `]*|#.*|)$`)
	for line := range strings.Lines(b.text) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), " # ")
		if b.language == "sh" && (!plain.MatchString(line) || strings.Contains(line, "weft serve")) {
			return fmt.Errorf("it has the line %q", line)
		}
	}
	return nil
}

// runNodes gives each input that the block lacks a source, the last file data/NAME.*. Without a target, it previews.
func (r *reader) runNodes(b docBlock) error {
	nodes, file, writes := b.nodes(), fmt.Sprintf("line_%d.toml", b.line), false
	inputs := map[string]bool{}
	for _, node := range nodes {
		collectInputs(node, inputs)
		writes = writes || node["type"] == "target"
	}
	text := b.text
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if nodes[name] == nil {
			samples, _ := fs.Glob(os.DirFS(r.dir), "data/"+name+".*")
			if len(samples) == 0 {
				return fmt.Errorf("testdata/docs has no data/%s.csv for this page", name)
			}
			text += fmt.Sprintf("\n[nodes.%s]\ntype = 'source'\npath = %q\n", name, samples[len(samples)-1])
		}
	}
	if r.write(file, text); writes {
		return r.shell("weft run " + file)
	}
	var problems []error
	for name := range nodes {
		problems = append(problems, r.shell("weft preview "+file+" "+name))
	}
	return errors.Join(problems...)
}

func collectInputs(node map[string]any, inputs map[string]bool) {
	for _, key := range []string{"input", "inputs", "inner", "lookup", "joins", "with"} {
		values, isList := node[key].([]any)
		if !isList {
			values = []any{node[key]}
		}
		for _, value := range values {
			switch value := value.(type) {
			case string:
				inputs[value] = true
			case map[string]any:
				collectInputs(value, inputs)
			}
		}
	}
}
