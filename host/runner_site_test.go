package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/notify/notifytest"
	"github.com/weft/weft/host/plan"
)

// site is a workspace with a clock that moves only when it is told to. Its nodes of type gate wait while it is shut.
type site struct {
	t     *testing.T
	root  string
	posts *notifytest.Inbox

	mutex  sync.Mutex
	now    time.Time
	timers map[chan time.Time]time.Time
	shut   bool
	// servers counts the schedulers, each of which holds one short timer while it sleeps.
	servers int
}

func newSite(t *testing.T) *site {
	s := &site{t: t, root: t.TempDir(), now: time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), timers: map[chan time.Time]time.Time{}}
	hook, posts := notifytest.Webhook(t)
	t.Setenv("WEFT_TEST_HOOK", hook)
	s.posts = posts
	s.write("weft.toml", "[config]\ntime_zone = \"Europe/Oslo\"\n")
	s.write("in.csv", "a\n1\n2\n")
	return s
}

func (s *site) Now() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.now
}

func (s *site) After(d time.Duration) <-chan time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	timer := make(chan time.Time, 1)
	if s.timers[timer] = s.now.Add(d); d == 0 {
		delete(s.timers, timer)
		close(timer)
	}
	return timer
}

func (s *site) locked(work func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	work()
}

// pass moves the clock, and returns when each scheduler has had a look.
func (s *site) pass(d time.Duration) {
	s.t.Helper()
	s.locked(func() {
		s.now = s.now.Add(d)
		for timer, at := range s.timers {
			if !at.After(s.now) {
				delete(s.timers, timer)
				close(timer)
			}
		}
	})
	s.await("the schedulers to sleep", func() (asleep bool) {
		s.locked(func() {
			short := 0
			for _, at := range s.timers {
				if at.Sub(s.now) <= 2*time.Second {
					short++
				}
			}
			asleep = short >= s.servers
		})
		return asleep
	})
}

func (s *site) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s; the runs are %q", what, s.history())
		}
	}
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	path := filepath.Join(s.root, name)
	s.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)))
}

// pipeline writes one that copies a file to NAME.csv, and tells the webhook of failures.
func (s *site) pipeline(name, keys, from string) {
	s.write("pipelines/"+name+".toml", fmt.Sprintf(`%s
subscribers = [{ slack = "${env:WEFT_TEST_HOOK}" }]
[nodes]
in = { type = "source", path = %q }
gate = { type = "gate", input = "in" }
out = { type = "target", input = "gate", path = "%s.csv" }`, keys, from, name))
}

func (s *site) open() *host.Workspace {
	r := builtin.Registry()
	r.Nodes = append(r.Nodes, plan.Node{
		Type: "gate", Options: []plan.Option{{Name: "input", Kind: plan.Input, Required: true}},
		Build: func(b plan.Builder) (*plan.Op, error) {
			for shut := true; shut && b.Env().Ctx.Err() == nil; time.Sleep(time.Millisecond) {
				s.locked(func() { shut = s.shut })
			}
			return b.Input(b.Options().Get("input"))
		},
	})
	w, err := host.Open(s.root, r)
	s.check(err)
	return w
}

func (s *site) setGate(shut bool) { s.locked(func() { s.shut = shut }) }

func (s *site) load(name string, options host.Options) *host.Pipeline {
	p, err := s.open().Load(filepath.Join(s.root, "pipelines", name+".toml"), options)
	s.check(err)
	return p
}

func (s *site) serve() (_ *host.Runner, stop func()) {
	r := s.open().Confined().NewRunner(host.RunnerOptions{Clock: s, Concurrency: 2})
	s.locked(func() { s.servers++ })
	go r.Schedule(s.t.Context())
	s.pass(0)
	stop = sync.OnceFunc(func() {
		r.Stop(context.Background(), 0)
		s.locked(func() { s.servers-- })
		s.pass(2 * time.Second)
	})
	s.t.Cleanup(func() { r.Stop(context.Background(), 0) })
	return r, stop
}

func (s *site) runs() []host.RecordedRun {
	runs, err := s.open().Runs(context.Background(), host.RunFilter{})
	s.check(err)
	slices.Reverse(runs)
	return runs
}

func (s *site) history() string {
	var all []string
	for _, run := range s.runs() {
		all = append(all, run.Pipeline.Name+" "+strings.Replace(string(run.Status), "planning", "running", 1))
	}
	return strings.Join(all, ", ")
}

// want waits until these are the runs, oldest first, and the runners have only so many left in hand.
func (s *site) want(history string, inHand int, runners ...*host.Runner) {
	s.t.Helper()
	s.await(history, func() bool {
		held := 0
		for _, r := range runners {
			figures := r.Figures()
			held += figures.Running + figures.Waiting
		}
		return held == inHand && s.history() == history
	})
}

// wantPosts waits for so many notices, and returns the last.
func (s *site) wantPosts(count int) string {
	s.t.Helper()
	s.await(fmt.Sprint(count, " notices"), func() bool { return len(s.posts.Messages()) == count })
	return s.posts.Messages()[count-1]
}

func (s *site) logOf(run host.RecordedRun) string {
	entries, err := s.open().RunLog(s.t.Context(), run.RunID, 0)
	s.check(err)
	return fmt.Sprint(entries)
}
