package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/host/diag"
)

const oneNode = "\n[nodes.a]\ntype = \"source\"\n"

func TestScheduleAndSubscriberKeysAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		`run_interval = "15 minutes"`:                          "",
		`subscribers = [{ slack = "${env:WEFT_TEST_UNSET}" }]`: "",
		`run_interval = "often"`:                               "1:16: run_interval:",
		`run_interval = "10 ms"`:                               "at least 1 second",
		`run_intervall = "1h"`:                                 `did you mean "run_interval"?`,
		"run_interval = \"1h\"\ncron = \"@daily\"":             "2:1: a pipeline cannot have both",
		`cron = "0 25 * * *"`:                                  "1:8: cron: cannot read",
		`cron = "0 0 30 2 *"`:                                  "no day that exists",
		`cron = "TZ=UTC"`:                                      "takes no zone",
		`cron = "@every 1h"`:                                   "use run_interval",
		`cron = ""`:                                            "cannot read",
		`retries = -1`:                                         "1:11: retries must be from 0",
		"retries = 1\nretry_delay = \"soon\"":                  "2:15: retry_delay:",
		`subscribers = [{ email = "a@example.com", on = ["failed"] }]`:    `1:49: each item of on cannot be "failed"`,
		`subscribers = [{ email = "a@example.com", on = [] }]`:            "on must not be empty",
		`subscribers = [{ emial = "a@example.com" }]`:                     `did you mean "email"?`,
		`subscribers = [{ on = ["failure"] }]`:                            "needs either email or slack",
		`subscribers = [{ email = "a@example.com\nBcc: b@example.com" }]`: "must be one address",
		`subscribers = [{ slack = "http://example.com/hook" }]`:           "https://",
		`subscribers = [{ slack = "${hook}" }]`:                           `unknown parameter "hook"`,
	} {
		if p, got := decode(t, text+oneNode, nil); !strings.Contains(got, want) || len(p.Problems) != min(len(want), 1) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestMailServerAndRetentionAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		`run_retention = "long"`:                                               "1:17: run_retention:",
		`smtp = { server = "mail:25", sender = "a@example.com" }`:              "host name alone",
		`smtp = { server = "mail", sender = "a" }`:                             "sender must be one address",
		`smtp = { server = "mail", sender = "a@example.com", port = 0 }`:       "port must be",
		`smtp = { server = "mail", sender = "a@example.com", tls = "ssl" }`:    `tls cannot be "ssl"`,
		`smtp = { server = "mail", sender = "a@example.com", password = "x" }`: "needs a user",
	} {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, WorkspaceFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := OpenWorkspace(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestWebhooksAreNeitherShownNorSent(t *testing.T) {
	t.Setenv("WEFT_TEST_HOOK", "https://example.com/services/unspeakable")
	const hooks = `subscribers = [{ slack = "https://example.com/unspeakable", no = 1 }, { slack = "${hook}" }, { slack = "${env:WEFT_TEST_UNSET}" }]`
	w := &Workspace{Root: t.TempDir(), Secrets: &Redactor{}}
	load := func(text string) (*Pipeline, error) {
		if err := os.WriteFile(w.Path("p.toml"), []byte(text+"\n[params]\nhook = \"${env:WEFT_TEST_HOOK}\""+oneNode), 0o600); err != nil {
			t.Fatal(err)
		}
		return w.Load(w.Path("p.toml"), nil)
	}
	_, syntax := load(hooks + "]")
	wrong, _ := load(hooks)
	right, _ := load(strings.Replace(hooks, ", no = 1", "", 1))
	packed, err := right.Portable(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{diag.At(diag.Span{}, syntax)[0].Render(false), wrong.Problems[0].Render(false), fmt.Sprint(packed)} {
		if strings.Contains(text, "unspeakable") || !strings.Contains(text, "***") {
			t.Errorf("got %s", text)
		}
	}
	if sent, err := packed.Open(); err != nil || len(sent.Problems)+len(sent.Subscribers) > 0 {
		t.Errorf("got %v, %v", sent, err)
	}
	if len(right.Subscribers) != 3 || right.Subscribers[1].Address != os.Getenv("WEFT_TEST_HOOK") || w.Secrets.Text("services") != "services" {
		t.Errorf("got %v", right.Subscribers)
	}
}
