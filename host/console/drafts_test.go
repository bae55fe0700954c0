package console

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

type checkedDraft struct {
	Diagnostics []diagnosticJSON
	Parsed      bool
	Values      json.RawMessage
	Nodes       []struct {
		Name, Type     string
		Values, Inputs json.RawMessage
		From, To       int
		Schema         []columnJSON
	}
}

func (f *fixture) checkDraft(token, file, text string) (outline checkedDraft) {
	f.t.Helper()
	f.call(token, "POST", "/draft/check", map[string]string{"file": file, "text": text}).want(200).into(&outline)
	return outline
}

func (f *fixture) previewDraft(token, file, text string) reply {
	f.t.Helper()
	return f.call(token, "POST", "/draft/preview", map[string]string{"file": file, "text": text})
}

func (r reply) saying(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.body, part) {
			r.t.Errorf("%s: %s lacks %s", r.asked, r.body, part)
		}
	}
	return r
}

// sourceDraft is a pipeline of sales with one source.
func sourceDraft(keys string) string {
	return "domain = 'sales'\n[nodes.rows]\ntype = 'source'\n" + keys + "\n"
}

func TestADraftWithAnErrorKeepsItsOtherSchemas(t *testing.T) {
	f := newFixture(t)
	plain := "# 😀 é\n" + strings.Replace(ordersText, "amount >", "amout >", 1) + "\n[nodes.ids]\ntype = 'distinct'\ninput = 'orders'\ncolumns = ['id']\n"
	for _, text := range []string{plain, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n")} {
		outline := f.checkDraft(f.token(editor, "sales"), ordersFile, text)
		between := func(from, to int) string { return string(utf16.Decode(utf16.Encode([]rune(text))[from:to])) }
		if len(outline.Diagnostics) != 1 || len(outline.Nodes) != 4 {
			t.Fatalf("got %+v", outline)
		}
		if d := outline.Diagnostics[0]; d.Node != "large" || d.Key != "where" || d.Line != 13 || between(*d.From, *d.To) != "amout" {
			t.Errorf("got %+v at %q", d, between(*d.From, *d.To))
		}
		var widths []int
		for _, node := range outline.Nodes {
			widths = append(widths, len(node.Schema))
		}
		if !slices.Equal(widths, []int{3, 0, 0, 1}) {
			t.Errorf("the nodes have %v columns", widths)
		}
		large := outline.Nodes[1]
		if place := between(large.From, large.To); !strings.HasPrefix(place, "[nodes.large]") || !strings.HasSuffix(place, `100"`) {
			t.Errorf("the node stands at %q", place)
		}
		if got := string(outline.Values) + string(large.Inputs); got != `{"domain":"sales","tags":["finance"]}[{"node":"orders","path":["nodes","large","input"]}]` {
			t.Errorf("got %s", got)
		}
	}
	if outline := f.checkDraft(f.admin, ordersFile, "a = "); outline.Parsed || outline.Diagnostics[0].From == nil {
		t.Errorf("got %+v", outline)
	}
	if got := f.read(ordersFile); got != ordersText {
		t.Errorf("the file became %q", got)
	}
}

func TestASourceIsInferredAgainOnlyWhenItChanges(t *testing.T) {
	f, then := newFixture(t), time.Now().Add(-time.Hour)
	typeOf := func(content string, modified time.Time, keys string) string {
		f.write("data/t.csv", "A title\n\na,b\n"+content+",1\n"+content+",2\n")
		f.check(os.Chtimes(filepath.Join(f.root, "data/t.csv"), modified, modified))
		outline := f.checkDraft(f.admin, ordersFile, sourceDraft("path = 'data/t.csv'\n"+keys))
		if len(outline.Diagnostics) != 1 || outline.Diagnostics[0].Key != "path" {
			t.Errorf("want a warning of the title, got %+v", outline.Diagnostics)
		}
		return outline.Nodes[0].Schema[0].Type
	}
	// Only a change that keeps the size and the time shows that the file was not read.
	got := []string{typeOf("100", then, ""), typeOf("1.5", then, "limit = 5"), typeOf("1.5", then.Add(1e9), ""), typeOf("1.5", then.Add(1e9), "types.a = 'string'")}
	if !slices.Equal(got, []string{"bigint", "bigint", "double", "string"}) {
		t.Errorf("got %v", got)
	}
	for range 2 {
		f.previewDraft(f.admin, ordersFile, sourceDraft("path = 'data/t.csv'")).want(200).saying(`[["1.5","1"],["1.5","2"]]`)
	}
}

func TestPreviewsUseTheNativeEngineAndWriteNothing(t *testing.T) {
	f := newFixture(t)
	f.write("weft.toml", "[domains.sales]\n[clusters.big]\nmaster = 'local[1]'\n")
	t.Setenv("PATH", "")
	f.previewDraft(f.admin, "pipelines/new.toml", "compute_cluster = 'big'\n"+ordersText).want(200).saying(`[["2","bob","150"],["3",null,"250"]]`)
	f.call(f.token(viewer, "sales"), "GET", "/pipeline/preview?node=orders&limit=1&file="+ordersFile, nil).want(200).saying(`[["1","ann","50"]]`, `"more":true`)
	f.previewDraft(f.admin, ordersFile, "a = ").want(422)
	for _, name := range []string{"warehouse", "pipelines/new.toml"} {
		if _, err := os.Stat(filepath.Join(f.root, name)); err == nil {
			t.Errorf("%s was written", name)
		}
	}
}

func TestAPreviewThatFailsOnItsDataSaysWhere(t *testing.T) {
	f := newFixture(t)
	f.write(ordersFile, strings.Replace(ordersText, "amount > 100", "int(customer) > 1", 1))
	for _, answer := range []reply{f.previewDraft(f.admin, ordersFile, f.read(ordersFile)), f.call(f.admin, "GET", "/pipeline/preview?file="+ordersFile, nil)} {
		answer.want(422).saying(`"node":"large"`, `"line":12`, "ann")
	}
}

func TestRenamingANodeRenamesWhatNamesIt(t *testing.T) {
	const text = `[nodes.OLD] # a
type = "source"
[nodes.j]
type = "join"
input = 'OLD'
joins = [{ with = "u", on = "OLD.id = u.a.id and u.note <> 'a.id'" }]
[nodes.u]
type = "union"
inputs = ["b", "OLD"]
mapping.OLD = { a = "a" }
`
	f := newFixture(t)
	send := func(edits string) reply {
		return f.call(f.admin, "POST", "/draft/edit", map[string]any{"text": strings.ReplaceAll(text, "OLD", "a"), "edits": json.RawMessage(edits)})
	}
	var edited struct{ Text string }
	send(`[{"op": "rename", "path": ["nodes", "a"], "value": "first"}, {"op": "set", "path": ["nodes", "u", "inputs", 2], "value": "c"}]`).want(200).into(&edited)
	if want := strings.NewReplacer(`"OLD"]`, `"first", "c"]`, "OLD", "first").Replace(text); edited.Text != want {
		t.Errorf("got %s", edited.Text)
	}
	for _, bad := range []string{
		`{"op": "move"}`, `{"op": "set", "path": ["a"]}`, `{"op": "set", "path": [{}], "value": 1}`, `{"op": "remove", "path": [1.5]}`,
		`{"op": "remove"}`, `{"op": "rename", "path": ["nodes", "a"], "value": "j"}`, `{"op": "rename", "path": ["nodes", "a"], "value": 1}`,
	} {
		send("[" + bad + "]").want(400).saying("edit 1")
	}
}

func TestDeclarationsAreListed(t *testing.T) {
	f := newFixture(t)
	f.call(f.admin, "GET", "/nodes", nil).want(200).saying(`"type":"filter"`, `"kind":"input_or_source"`, `"name":"select"`, `"name":"cron"`)
	if body := f.call(f.admin, "GET", "/functions", nil).want(200).saying(`"name":"date_add"`).body; strings.Contains(body, `"name":"+"`) {
		t.Error("an operator is listed")
	}
}
