//go:build integration && unix

package pgcapture_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// churn changes the table in small transactions until it is told to stop.
func churn(stop context.Context, url string, seed uint64) error {
	ctx, random := context.WithoutCancel(stop), rand.New(rand.NewPCG(seed, 1))
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	changes := []string{
		"insert into t values (%[1]d, 'n%[2]d', 0) on conflict do nothing;",
		"insert into t values (%[1]d, " + largeText + ", %[2]d) on conflict do nothing;",
		"update t set qty = qty + 1 where id in (%d, %d);",
		"update t set id = %[2]d where id = %[1]d and not exists (select from t where id = %[2]d);",
		"delete from t where id = %[1]d and id <> %[2]d;",
	}
	for stop.Err() == nil {
		statements := "begin;"
		for range 1 + random.IntN(5) { // each writer has its own keys, so none waits for another
			statements += fmt.Sprintf(changes[random.IntN(len(changes))], 2*random.Uint64N(40)+seed, 2*random.Uint64N(40)+seed)
		}
		statements += "select pg_sleep(0.01);" + []string{"commit", "commit", "commit", "rollback"}[random.IntN(4)]
		if err := conn.Exec(ctx, statements).Close(); err != nil {
			return err
		}
	}
	return nil
}

// runUntil runs the pipeline in a process that is killed after a delay, and returns how long it took if it ended first.
func (s *site) runUntil(delay time.Duration) (took time.Duration, killed bool) {
	var stderr bytes.Buffer
	child := exec.CommandContext(s.Context(), os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), pipelineVariable+"="+s.file), &stderr
	stdout, err := child.StdoutPipe()
	s.ok(err)
	s.ok(child.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	s.ok(err)
	start, timer := time.Now(), time.AfterFunc(delay, func() { _ = child.Process.Kill() })
	defer timer.Stop()
	if err := child.Wait(); err != nil && child.ProcessState.Exited() {
		s.Fatalf("%v: %s", err, &stderr)
	}
	return time.Since(start), !child.ProcessState.Exited()
}

func testKills(t *testing.T, url string) {
	const kills = 24
	s := newSite(t, url, plainTable+"; insert into t select i, 'first', 0 from generate_series(0, 200) i", source, current, history, journal)
	writing, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 2)
	for seed := range uint64(2) {
		go func() { ended <- churn(writing, url, seed) }()
	}
	// span follows how long a run takes, so that the kills fall all over it, and over the first snapshot too.
	random, span := rand.New(rand.NewPCG(6, 1)), 50*time.Millisecond
	for count := 0; count < kills; {
		if took, killed := s.runUntil(time.Duration(random.Int64N(int64(span)))); killed {
			count, span = count+1, span*5/4
		} else {
			span = took
		}
	}
	s.run()
	stop()
	s.ok(<-ended)
	s.ok(<-ended)
	s.run()
	s.inStep()
	// Every row that the journal ever gained it lost again, once, unless the table still has it.
	gained, lost := s.read(`table = "m.log", where = "not _deleted"`), s.read(`table = "m.log", where = "_deleted"`)
	s.same(gained, slices.Sorted(slices.Values(append(lost, s.read(`connection = "db", table = "t"`)...))))
	if len(lost) == 0 {
		t.Error("no change was captured")
	}
}
