package host_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/notify/notifytest"
)

const hourly = `run_interval = "1 hour"`

func TestRunnerCatchesUpOnceAndSharesItsCatalog(t *testing.T) {
	s := newSite(t)
	s.pipeline("a", hourly, "in.csv")
	first, stop := s.serve()
	s.want("a succeeded", 0, first)
	stop()
	s.pass(330 * time.Minute)
	one, _ := s.serve()
	two, _ := s.serve()
	s.pass(59 * time.Minute)
	s.want("a succeeded, a succeeded", 0, one, two)
	s.pass(time.Minute)
	s.want("a succeeded, a succeeded, a succeeded", 0, one, two)
	if run := s.runs()[2]; run.Actor != "schedule" || run.Pipeline.File != "pipelines/a.toml" {
		t.Errorf("got %+v", run)
	}
}

func TestRunnerFollowsFiles(t *testing.T) {
	s := newSite(t)
	r, _ := s.serve()
	wantNext := func(want string) {
		t.Helper()
		if s.pass(time.Minute); r.NextRun("pipelines/a.toml").UTC().Format("2 15:04") != want {
			t.Errorf("the next run is at %s, want %s", r.NextRun("pipelines/a.toml"), want)
		}
	}
	s.pipeline("a", `cron = "0 2 * * *"`, "in.csv")
	wantNext("5 01:00")
	s.pipeline("a", `cron = "30 2 * * *"`, "in.csv")
	wantNext("5 01:30")
	s.pass(2 * time.Hour)
	s.want("a succeeded", 0, r)
	s.write("pipelines/a.toml", "[nodes")
	s.pass(time.Minute)
	s.pass(48 * time.Hour)
	if s.want("a succeeded, a failed", 0, r); !strings.Contains(s.wantPosts(1), "invalid TOML") || r.Figures().Broken != 1 {
		t.Errorf("got %q", s.posts.Messages())
	}
	s.pipeline("a", `cron = "30 2 * * *"`, "in.csv")
	wantNext("8 01:30")
	s.want("a succeeded, a failed, a succeeded", 0, r)
	s.check(os.Remove(filepath.Join(s.root, "pipelines/a.toml")))
	s.pass(400 * 24 * time.Hour)
	s.pipeline("a", `cron = "30 2 * * *"`, "in.csv")
	s.pass(time.Minute)
	s.pass(2 * time.Second)
	if r.NextRun("pipelines/a.toml").Before(s.Now()) || r.Figures().Totals[1].Runs != 2 {
		t.Errorf("a file that returned was caught up: %v", r.Figures())
	}
}

func TestRunnerRetriesInDependencyOrder(t *testing.T) {
	s := newSite(t)
	s.pipeline("a", hourly, "z.csv")
	s.pipeline("z", hourly+"\nretries = 1\nretry_delay = \"5m\"", "late.csv")
	r, _ := s.serve()
	awaitRest := func(failures int) {
		s.await("a pause", func() bool { return strings.Count(s.history(), "failed") == failures && r.Figures().Running == 0 })
	}
	awaitRest(1)
	s.pass(5 * time.Minute)
	s.await("the end", func() bool {
		return strings.Count(s.history(), "failed") == 3 && r.Figures().Waiting+r.Figures().Running == 0
	})
	s.wantPosts(2)
	if all := strings.Join(s.posts.Messages(), ""); !strings.Contains(all, "attempt 2") || !strings.Contains(all, "is skipped") {
		t.Errorf("got %s", all)
	}
	s.pass(55 * time.Minute)
	awaitRest(4)
	s.write("late.csv", "a\n7\n")
	s.pass(5 * time.Minute)
	s.await("both", func() bool { return strings.HasSuffix(s.history(), "z failed, z succeeded, a succeeded") })
	s.wantPosts(2)
}

func TestRunnerRetriesOnlyWhatMayPass(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = connection.Close()
		}
	}()
	for source, retried := range map[string]int{
		`type = "source", path = "in.csv", where = "nope > 1"`:                                 0,
		`type = "source", path = "in.csv", where = "a / 0 > 1"`:                                1,
		`type = "source", path = "none/*.csv"`:                                                 1,
		`type = "source", table = "not.yet"`:                                                   1,
		`type = "source", connection = "down", table = "public.t"`:                             1,
		`type = "source", connection = "down", query = "select 1 as a"`:                        1,
		`type = "gate", input = "file" }` + "\n" + `file = { type = "source", path = "in.csv"`: 1,
	} {
		s := newSite(t)
		t.Setenv("WEFT_TEST_DATABASE", "postgres://etl:hunter22@"+listener.Addr().String()+"/db")
		s.write("weft.toml", `connections.down.url = "${env:WEFT_TEST_DATABASE}"`)
		timeout := "1h"
		if s.setGate(true); strings.Contains(source, "gate") {
			timeout = "10ms"
		}
		s.write("pipelines/a.toml", fmt.Sprintf("retries = 1\ntimeout = %q\n[nodes]\nin = { %s }\nout = { type = \"target\", input = \"in\", path = \"o.csv\" }", timeout, source))
		r, _ := s.serve()
		_, err := r.Start(t.Context(), s.load("a", host.Options{}))
		s.check(err)
		s.await("a failure", func() bool { return s.history() == "a failed" && r.Figures().Running == 0 })
		if r.Figures().Waiting != retried {
			t.Errorf("%s: %d retries after %s", source, r.Figures().Waiting, s.runs()[0].Error)
		}
	}
}

func TestRunsOfAPipelineNeverOverlap(t *testing.T) {
	s := newSite(t)
	s.pipeline("a", hourly+"\nretries = 3", "in.csv")
	s.setGate(true)
	one, _ := s.serve()
	two, _ := s.serve()
	s.pass(3 * time.Hour)
	s.want("a running", 1, one, two)
	for _, r := range []*host.Runner{one, two} {
		if _, err := r.Start(t.Context(), s.load("a", host.Options{})); !errors.Is(err, host.ErrRunning) {
			t.Errorf("got %v", err)
		}
	}
	s.write("direct.toml", "name = \"a\"\n[nodes]\nin = { type = \"source\", path = \"in.csv\" }\nout = { type = \"target\", input = \"in\", path = \"o.csv\" }")
	warned, done := make(chan string, 9), make(chan error)
	var waiting time.Time
	direct, err := s.open().Load(filepath.Join(s.root, "direct.toml"), host.Options{OnEvent: func(e host.Event) {
		if e.Warning != nil {
			waiting = time.Now()
			warned <- e.Warning.Message
		}
	}})
	s.check(err)
	go func() { _, err := direct.Run(t.Context()); done <- err }()
	id := s.runs()[0].RunID
	if warning := <-warned; !strings.Contains(warning, "waits for the run "+id) || two.Cancel(t.Context(), id) || !one.Cancel(host.WithActor(t.Context(), "ann"), id) {
		t.Errorf("got %q", warning)
	}
	s.check(<-done)
	if s.want("a cancelled, a succeeded", 0, one, two); !strings.Contains(s.runs()[0].Error, "cancelled by ann") || len(s.posts.Messages()) > 0 {
		t.Errorf("got %v and %q", s.runs()[0], s.posts.Messages())
	}
	if runTime := s.runs()[1].RunTime; runTime.Before(waiting) {
		t.Errorf("the run time %s is from before the wait", runTime)
	}
}

func TestRunnerStopsCleanly(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"a", "b", "c"} {
		s.pipeline(name, `cron = "@daily"`, "in.csv")
	}
	count := func(status string) int { return strings.Count(s.history(), status) }
	stopWhileBusy := func(r *host.Runner, cancelled int, then func()) {
		s.await("two at work", func() bool { return r.Figures().Running == 2 && r.Figures().Waiting == 1 })
		s.locked(func() { s.servers-- })
		done := make(chan struct{})
		go func() { r.Stop(context.Background(), time.Minute); close(done) }()
		s.await("the waiting run to be cancelled", func() bool { return count("cancelled") == cancelled })
		then()
		<-done
		s.pass(time.Hour)
	}
	s.setGate(true)
	r, _ := s.serve()
	s.pass(24 * time.Hour)
	stopWhileBusy(r, 1, func() { s.await("the rest", func() bool { s.pass(time.Minute); return count("cancelled") == 3 }) })
	if _, err := r.Start(t.Context(), s.load("a", host.Options{})); !errors.Is(err, host.ErrStopped) {
		t.Errorf("got %v", err)
	}
	r, _ = s.serve() // what the stop cut off is due again
	stopWhileBusy(r, 4, func() { s.setGate(false) })
	if count("succeeded") != 2 {
		t.Errorf("got %s", s.history())
	}
}

func TestRunTellsSubscribersAndKeepsALog(t *testing.T) {
	s, mailbox := newSite(t), &notifytest.Mail{Password: "open sesame"}
	t.Setenv("WEFT_TEST_PASSWORD", "open sesame")
	s.write("weft.toml", fmt.Sprintf(`smtp = { server = "127.0.0.1", port = %d, tls = "none", user = "weft", password = "${env:WEFT_TEST_PASSWORD}", sender = "weft@example.com" }`, mailbox.Start(t)))
	s.write("pipelines/a.toml", `subscribers = [
  { email = "ops@example.com", on = ["success"] }, { slack = "${env:WEFT_TEST_HOOK}" }, { slack = "${env:WEFT_TEST_UNSET}", on = ["quarantine"] },
]
[nodes]
in = { type = "source", path = "in.csv" }
big = { type = "expect", input = "in", rules = { big = "a > 1" }, on_fail = "quarantine" }
out = { type = "target", input = "big", table = "s.t" }`)
	_, err := s.load("a", host.Options{}).Run(t.Context())
	s.check(err)
	for text, parts := range map[string][]string{
		strings.Join(mailbox.Messages(), ""): {"Subject: weft: default/a succeeded", "Read: 2 rows", "Quarantined: 1 rows", "s.t: 1 inserted"},
		s.logOf(s.runs()[0]):                 {"started by", `warning big the rule "big"`, "succeeded after", "told subscriber 1", "WEFT_TEST_UNSET is not set"},
	} {
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%q is not in %s", part, text)
			}
		}
	}
	s.check(os.Remove(filepath.Join(s.root, "in.csv")))
	if _, err = s.load("a", host.Options{}).Run(t.Context()); err == nil || !strings.Contains(s.wantPosts(1), "in.csv") {
		t.Errorf("got %v and %q", err, s.posts.Messages())
	}
}
