package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/host"
)

const eventsPipeline = lineageSources + `n = { type = "derive", input = "a", columns = ["x * y AS z"], select = ["z"] }
kept = { type = "filter", input = "n", where = "z > 0" }
out = { type = "target", input = "kept", table = "s.t" }
file = { type = "target", input = "b", path = "out.csv" }
`

// runFor runs a pipeline, and returns its warnings.
func runFor(ctx context.Context, w *host.Workspace, file string) (report *host.Report, warnings string, err error) {
	p, err := w.Load(filepath.Join(w.Root(), file), host.Options{OnEvent: func(e host.Event) {
		if e.Warning != nil {
			warnings += e.Warning.Message + "\n"
		}
	}})
	if err == nil {
		report, err = p.Run(ctx)
	}
	return report, warnings, err
}

// member returns what a path of keys and positions leads to in an event, as text.
func member(t *testing.T, event string, path ...any) string {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(event), &value); err != nil {
		t.Fatal(err, event)
	}
	for _, step := range path {
		if key, isKey := step.(string); isKey {
			object, _ := value.(map[string]any)
			value = object[key]
		} else if list, _ := value.([]any); step.(int) < len(list) {
			value = list[step.(int)]
		}
	}
	return fmt.Sprint(value)
}

func eventsIn(t *testing.T, w *host.Workspace) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(w.Root(), "log", "events.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func TestOpenLineageEventsReachAFileAndAServer(t *testing.T) {
	posted := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted <- fmt.Sprint(r.Method, " ", r.URL.Path, " ", r.Header.Get("Authorization"), " ", r.Header.Get("Content-Type"), " ", string(body))
	}))
	defer server.Close()
	t.Setenv("EVENTS_KEY", "opensesame")
	w := lineageWorkspace(t, map[string]string{
		"weft.toml": fmt.Sprintf("[openlineage]\nfile = 'log/events.jsonl'\nurl = %q\napi_key = '${env:EVENTS_KEY}'\n", server.URL),
		"p.toml":    eventsPipeline,
		"q.toml": `[nodes]
t = { type = "source", table = "s.t" }
n = { type = "derive", input = "t", columns = ["z div (z - z) AS z"] }
out = { type = "target", input = "n", path = "q.csv" }`,
	})
	report, warnings, err := runFor(t.Context(), w, "p.toml")
	if _, _, failure := runFor(t.Context(), w, "q.toml"); err != nil || warnings != "" || failure == nil {
		t.Fatal(err, warnings, failure)
	}
	events := eventsIn(t, w)
	if len(events) != 4 || len(posted) != 4 {
		t.Fatal(len(posted), events)
	}
	for i, kind := range []string{"START", "COMPLETE", "START", "FAIL"} {
		if got := <-posted; got != "POST /api/v1/lineage Bearer opensesame application/json "+events[i]+"\n" || member(t, events[i], "eventType") != kind {
			t.Errorf("want %s, got %s", kind, got)
		}
	}
	root, _ := filepath.EvalSymlinks(w.Root())
	for _, c := range []struct {
		event int
		path  []any
		want  string
	}{
		{0, []any{"run", "runId"}, report.RunID},
		{0, []any{"outputs", 0, "outputFacets"}, "<nil>"},
		{1, []any{"run", "runId"}, report.RunID},
		{1, []any{"job", "name"}, "default.p"},
		{1, []any{"inputs", 0, "name"}, root + "/a.csv"},
		{1, []any{"outputs", 0, "name"}, root + "/warehouse/s/t"},
		{1, []any{"outputs", 0, "facets", "schema", "fields"}, "[map[name:z type:bigint]]"},
		{1, []any{"outputs", 0, "facets", "version", "datasetVersion"}, "0"},
		{1, []any{"outputs", 0, "facets", "columnLineage", "fields", "z", "inputFields", 1, "field"}, "y"},
		{1, []any{"outputs", 0, "facets", "columnLineage", "fields", "z", "inputFields", 1, "transformations"}, "[map[description:x * y AS z subtype:TRANSFORMATION type:DIRECT]]"},
		{1, []any{"outputs", 0, "facets", "columnLineage", "dataset", 0, "transformations", 0, "subtype"}, "FILTER"},
		{1, []any{"outputs", 0, "outputFacets", "outputStatistics", "rowCount"}, "1"},
		{1, []any{"outputs", 1, "outputFacets", "outputStatistics", "rowCount"}, "1"},
		{3, []any{"inputs", 0, "name"}, root + "/warehouse/s/t"},
		{3, []any{"inputs", 0, "facets", "version", "datasetVersion"}, "0"},
		{3, []any{"outputs", 0, "outputFacets"}, "<nil>"},
	} {
		if got := member(t, events[c.event], c.path...); got != filepath.ToSlash(c.want) {
			t.Errorf("event %d, %v: got %s, want %s", c.event, c.path, got, c.want)
		}
	}
	if got := member(t, events[3], "run", "facets", "errorMessage", "message"); !strings.Contains(got, "zero") {
		t.Errorf("the error is %q", got)
	}
}

func TestOpenLineageFailuresOnlyWarn(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case "/slow":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		case "/elsewhere":
			t.Error("a redirect was followed")
		default:
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	for settings, want := range map[string]string{
		"url = 'URL/moved'":                               "COMPLETE was not sent: the server answered 307",
		"url = 'URL/slow'\ntimeout = '20ms'":              "COMPLETE was not sent: the server did not answer within 20ms",
		"url = 'URL'\napi_key = 'opensesame'":             "START was not sent: the server answered 401 Unauthorized\n",
		"url = 'URL'\napi_key = '${env:WEFT_TEST_UNSET}'": "no OpenLineage event is sent",
		"file = 'a.csv/events'":                           "START was not written",
	} {
		w := lineageWorkspace(t, map[string]string{"p.toml": eventsPipeline, "weft.toml": "[openlineage]\n" + strings.Replace(settings, "URL", server.URL, 1)})
		if _, warnings, err := runFor(t.Context(), w, "p.toml"); err != nil || !strings.Contains(warnings, want) || strings.Contains(warnings, "sesame") {
			t.Errorf("%s: got %v, and %s", settings, err, warnings)
		}
	}
}

func TestOpenLineageTellsOfACancelledRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { cancel() }))
	defer server.Close()
	w := lineageWorkspace(t, map[string]string{
		"weft.toml": fmt.Sprintf("[openlineage]\nfile = 'log/events.jsonl'\nurl = %q\n", server.URL),
		"p.toml": lineageSources + `l = { type = "split", input = "a", expr = "sequence(1, 200000)", as = ["i"], select = ["i"] }
pairs = { type = "join", input = "l", joins = [{ with = "l", as = "r", on = "l.i + r.i < 0" }] }
out = { type = "target", input = "pairs", path = "out.csv" }`,
	})
	if _, _, err := runFor(ctx, w, "p.toml"); err == nil {
		t.Fatal("the run was not cancelled")
	}
	if events := eventsIn(t, w); len(events) != 2 || member(t, events[1], "eventType") != "ABORT" {
		t.Error(events)
	}
}

func TestOpenLineageLinesOfRunsSideBySideDoNotMix(t *testing.T) {
	const runs = 6
	files := map[string]string{"weft.toml": "[openlineage]\nfile = 'log/events.jsonl'\n"}
	for i := range runs {
		files[fmt.Sprint(i, ".toml")] = lineageSources + fmt.Sprintf(`n = { type = "derive", input = "a", columns = ["x AS %s"] }
out = { type = "target", input = "n", path = "%d.csv" }`, strings.Repeat("z", 50_000), i)
	}
	w := lineageWorkspace(t, files)
	var group sync.WaitGroup
	for i := range runs {
		group.Go(func() {
			if _, warnings, err := runFor(t.Context(), w, fmt.Sprint(i, ".toml")); err != nil || warnings != "" {
				t.Error(err, warnings)
			}
		})
	}
	group.Wait()
	seen := map[string]bool{}
	for _, event := range eventsIn(t, w) {
		seen[member(t, event, "job", "name")+member(t, event, "eventType")] = true
	}
	if len(seen) != 2*runs {
		t.Error(seen)
	}
}
