//go:build integration && unix

package host_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
)

// feedVariable makes the test binary run the feed in the folder that it names, once its standard input ends.
const feedVariable = "WEFT_TEST_FEED"

func TestMain(m *testing.M) {
	dir := os.Getenv(feedVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	r := builtin.Registry()
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	if _, err := runFeed(context.Background(), dir, r); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runner is a process that is ready to run the feed.
type runner struct {
	*exec.Cmd
	gate   io.Closer
	stderr bytes.Buffer
}

func (f *feed) runner() *runner {
	r := &runner{Cmd: exec.CommandContext(f.Context(), os.Args[0])}
	r.Env, r.Stderr = append(os.Environ(), feedVariable+"="+f.dir), &r.stderr
	var err error
	r.gate, err = r.StdinPipe()
	f.ok(err)
	stdout, err := r.StdoutPipe()
	f.ok(err)
	f.ok(r.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	f.ok(err)
	return r
}

func (r *runner) wait() error {
	if err := r.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, &r.stderr)
	}
	return nil
}

func TestIntegrationKillsLoseNothing(t *testing.T) {
	const killsPerRun = 13 // for 2 runs in 8 formats
	eachFormat(t, tableFormats, func(f *feed) {
		random := rand.New(rand.NewPCG(5, uint64(len(f.format))))
		f.eachDelivery(func(count int, restore func()) {
			// span follows how long a run takes, so that the kills fall all over it.
			for kills, span := 0, time.Hour; kills < killsPerRun; {
				restore()
				r := f.runner()
				delay, start := time.Duration(random.Int64N(int64(span))), time.Now()
				f.ok(r.gate.Close())
				timer := time.AfterFunc(delay, func() { _ = r.Process.Kill() })
				err := r.wait()
				if timer.Stop(); r.ProcessState.Exited() {
					f.ok(err)
					span = time.Since(start) * 5 / 4
					continue
				}
				kills++
				if err := f.recovers(count); err != nil {
					f.Errorf("delivery %d, killed after %v: %v", count, delay, err)
				}
			}
		})
	})
}

func TestIntegrationProcessesNeverBothWin(t *testing.T) {
	const rounds, processes = 2, 3
	eachFormat(t, tableFormats[:5], func(f *feed) {
		f.eachDelivery(func(count int, restore func()) {
			for range rounds {
				restore()
				var runners [processes]*runner
				for i := range runners {
					runners[i] = f.runner()
				}
				for _, r := range runners {
					f.ok(r.gate.Close())
				}
				f.ok(f.vacuum())
				for _, r := range runners {
					f.ok(r.wait())
				}
				f.ok(f.settled(count))
			}
		})
	})
}

func TestIntegrationEveryFailedOperationLosesNothing(t *testing.T) {
	eachFormat(t, []string{"uniform", "iceberg"}, func(f *feed) { f.sweep(1, failure, lostAnswer) })
}

// A run that has no lease so far is only a reader, and may fail when the version that it is reading is vacuumed.
func TestIntegrationAnOvertakenRunLosesNothing(t *testing.T) {
	overtaking := mishap{name: "another run and a vacuum", anyError: true, strike: beside(func(f *feed) error {
		return errors.Join(f.run(), f.vacuum())
	})}
	eachFormat(t, logFormats, func(f *feed) { f.sweep(7, overtaking, outage) })
}
