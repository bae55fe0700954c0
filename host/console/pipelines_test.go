package console

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

func (f *fixture) read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.root, name))
	f.check(err)
	return string(data)
}

// save replaces whatever a file holds.
func (f *fixture) save(token, file, text string) reply {
	f.t.Helper()
	revision := ""
	if data, err := os.ReadFile(filepath.Join(f.root, file)); err == nil {
		revision = revisionOf(data)
	}
	return f.call(token, "PUT", "/pipeline?file="+url.QueryEscape(file), map[string]string{"text": text, "revision": revision})
}

func (f *fixture) link(target, name string) {
	f.t.Helper()
	if runtime.GOOS == "windows" {
		f.t.Skip("links need a privilege")
	}
	f.check(os.Symlink(target, filepath.Join(f.root, name)))
}

func TestPipelinesAreListedWithTheirState(t *testing.T) {
	f := newFixture(t)
	f.write(ordersFile, "run_interval = '15 minutes'\n"+ordersText)
	f.write("pipelines/broken.toml", "a = ")
	f.write("pipelines/odd.toml", "domain = 'hr'\n[nodes.a]\ntype = 'sorce'\n")
	id := f.run(ordersFile).RunID
	files := func(token, query string) (names []string) {
		var listed struct{ Pipelines []struct{ Name string } }
		f.call(token, "GET", "/pipelines"+query, nil).want(200).into(&listed)
		for _, p := range listed.Pipelines {
			names = append(names, p.Name)
		}
		return names
	}
	got := slices.Concat(files(f.admin, ""), files(f.token(viewer, "hr", "default"), ""), files(f.admin, "?tag=finance"), files(f.admin, "?domain=none"))
	if strings.Join(got, " ") != "broken odd orders people odd people orders" {
		t.Errorf("got %v", got)
	}
	f.call(f.admin, "GET", "/pipelines", nil).saying(`"schedule":"every 15 minutes"`, `"node_count":3`, "invalid TOML", "unknown node type", id)
	f.call(f.token(viewer), "GET", "/pipeline?file="+ordersFile, nil).want(200).saying(`"can_edit":false`, `"name":"amount"`, id)
	f.call(f.admin, "GET", "/pipeline?file=pipelines/broken.toml", nil).want(200).saying(`"parsed":false`, `"can_edit":true`, `"last_run":null`)
	f.write("pipelines/latin.toml", "# caf\xe9\n")
	f.call(f.admin, "GET", "/pipeline?file=pipelines/latin.toml", nil).want(200).saying(`"can_edit":false`, "UTF-8")
}

func TestSavingKeepsTheModeAndIsRecorded(t *testing.T) {
	f := newFixture(t)
	f.check(f.workspace().NoticeChanges(t.Context()))
	path, token := filepath.Join(f.root, ordersFile), f.token(editor, "sales")
	f.check(os.Chmod(path, 0o640))
	faulty := strings.Replace(ordersText, "amount > 100", "nothing > 1", 1)
	f.save(token, ordersFile, faulty).want(200).saying(revisionOf([]byte(faulty)))
	f.save(token, ordersFile, "a = ").want(422)
	if info, err := os.Stat(path); err != nil || (info.Mode().Perm() != 0o640 && runtime.GOOS != "windows") || f.read(ordersFile) != faulty {
		t.Errorf("got %v, %v and %q", info, err, f.read(ordersFile))
	}
	for _, stale := range []string{"", revisionOf([]byte(ordersText))} {
		f.call(token, "PUT", "/pipeline?file="+ordersFile, map[string]string{"text": ordersText, "revision": stale}).want(409)
	}
	f.call(token, "DELETE", "/pipeline?revision=old&file="+ordersFile, nil).want(409)
	f.call(token, "DELETE", "/pipeline?revision="+revisionOf([]byte(faulty))+"&file="+ordersFile, nil).want(200)
	f.call(token, "GET", "/pipeline?file="+ordersFile, nil).want(404)
	f.save(token, "team/deep/new.toml", ordersText).want(200)
	f.save(token, "team/notes.toml", "domain = 'sales'\n").want(422)

	var trail struct {
		Entries []struct{ Actor, Action, New string }
	}
	f.call(f.admin, "GET", "/audit?kind=pipeline&limit=1000", nil).want(200).into(&trail)
	var actions []string
	for _, entry := range trail.Entries {
		if strings.HasPrefix(entry.Actor, "editor") {
			actions = append(actions, entry.Action)
		}
	}
	if !slices.Equal(slices.Compact(actions), []string{"create", "delete", "update"}) {
		t.Errorf("got %+v", trail)
	}
}

func TestOfSavesAtOnceOneWins(t *testing.T) {
	f := newFixture(t)
	for file, revision := range map[string]string{ordersFile: revisionOf([]byte(ordersText)), "pipelines/new.toml": ""} {
		statuses, texts := make([]int, 6), make([]string, 6)
		var savers sync.WaitGroup
		for i := range statuses {
			texts[i] = ordersText + strings.Repeat("#", i+1)
			body, _ := json.Marshal(map[string]string{"text": texts[i], "revision": revision})
			request := f.newRequest(f.admin, "PUT", "/pipeline?file="+file, json.RawMessage(body))
			savers.Go(func() {
				if response, err := http.DefaultClient.Do(request); err == nil {
					statuses[i] = response.StatusCode
					_ = response.Body.Close()
				}
			})
		}
		savers.Wait()
		if !slices.Equal(slices.Sorted(slices.Values(statuses)), []int{200, 409, 409, 409, 409, 409}) || f.read(file) != texts[slices.Index(statuses, 200)] {
			t.Errorf("%s: got %v", file, statuses)
		}
	}
}

func TestOnlyPipelinesCanBeReadOrWritten(t *testing.T) {
	f, outside := newFixture(t), t.TempDir()
	f.run(ordersFile)
	f.check(os.WriteFile(filepath.Join(outside, "p.toml"), []byte(ordersText), 0o600))
	f.write("pyproject.toml", "[project]\n")
	f.write("inner/weft.toml", "")
	f.write("moved/_delta_log/0.json", "")
	f.link(outside, "away")
	f.link(filepath.Join(outside, "p.toml"), "pipelines/away.toml")
	f.link(filepath.Join(outside, "new.toml"), "pipelines/dangling.toml")
	f.link("../weft.toml", "pipelines/settings.toml")
	for _, file := range []string{
		"weft.toml", "WEFT.toml", "team/weft.toml", "pyproject.toml", "data/orders.csv", "../p.toml", "pipelines/../weft.toml", "./weft.toml",
		filepath.Join(outside, "p.toml"), ".weft/p.toml", ".git/p.toml", "pipelines/.p.toml", "extensions/p.toml", "warehouse/sales/orders/p.toml",
		"moved/p.toml", "inner/p.toml", "away/p.toml", "pipelines/away.toml", "pipelines/dangling.toml", "pipelines/settings.toml",
		`pipelines\p.toml`, "pipelines/a\x00.toml", ordersFile + "/p.toml",
	} {
		query := "?file=" + url.QueryEscape(file)
		f.call(f.admin, "GET", "/pipeline"+query, nil).want(404)
		f.call(f.admin, "DELETE", "/pipeline"+query+"&revision="+revisionOf([]byte(ordersText)), nil).want(404)
		if got := f.save(f.admin, file, ordersText+"#"); got.status != 400 && got.status != 404 {
			t.Errorf("saving %q gave %d: %s", file, got.status, got.body)
		}
	}
	if listed := f.call(f.admin, "GET", "/pipelines", nil).want(200).body; strings.Count(listed, `"node_count"`) != 2 {
		t.Errorf("got %s", listed)
	}
}
