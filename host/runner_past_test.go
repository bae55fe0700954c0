package host_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host"
)

func TestNextServerTellsOfAKilledRun(t *testing.T) {
	const rootVariable = "WEFT_TEST_DOOMED_SERVER"
	if root := os.Getenv(rootVariable); root != "" {
		s := &site{t: t, root: root, shut: true}
		_, err := s.open().NewRunner(host.RunnerOptions{}).Start(t.Context(), s.load("a", host.Options{}))
		s.check(err)
		fmt.Println("started")
		time.Sleep(time.Minute)
		return
	}
	s := newSite(t)
	s.pipeline("a", "", "in.csv")
	doomed := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	doomed.Env = append(os.Environ(), rootVariable+"="+s.root)
	output, err := doomed.StdoutPipe()
	s.check(err)
	s.check(doomed.Start())
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "started\n" {
		t.Fatal(line, err)
	}
	one, stopOne := s.serve()
	s.want("a running", 0, one)
	s.check(doomed.Process.Kill())
	_ = doomed.Wait()
	_, stopTwo := s.serve()
	s.pass(time.Minute)
	stopOne()
	stopTwo()
	if notice := s.wantPosts(1); !strings.Contains(notice, "default/a killed") || s.history() != "a killed" {
		t.Errorf("got %q after %s", notice, s.history())
	}
}

func TestLastSuccessOutlastsARestart(t *testing.T) {
	s := newSite(t)
	s.pipeline("a", "", "in.csv")
	s.pipeline("never", "", "in.csv")
	_, err := s.load("a", host.Options{}).Run(t.Context())
	s.check(err)
	r, _ := s.serve()
	run, totals := s.runs()[0], r.Figures().Totals
	if len(totals) != 1 || totals[0].Runs != 0 || totals[0].Status != host.Succeeded || !totals[0].Last.Equal(run.Started.Add(run.Elapsed)) {
		t.Errorf("got %+v after %+v", totals, run)
	}
}
