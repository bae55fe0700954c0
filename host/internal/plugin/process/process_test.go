//go:build unix

package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, r *plugin.Registration, args ...string) *instance {
	m := must(loadSelf(r, args...))
	t.Cleanup(m.Close)
	return another(t, m)
}

func another(t *testing.T, m plugin.Module) *instance {
	in := must(m.Start(t.Context(), func(abi.Log) {}))
	t.Cleanup(in.Close)
	return in.(*instance)
}

func open(t *testing.T, in *instance, class string, schema vec.Schema) *instance {
	r := &abi.Request{Class: class, Inputs: []abi.Input{{Columns: plugin.FieldsOf(schema)}}}
	if err := in.Open(t.Context(), r, must(in.Plan(t.Context(), r))); err != nil {
		t.Fatal(err)
	}
	return in
}

func textSchema() vec.Schema { return vec.Schema{{Name: "text", Type: vec.Type{Kind: vec.String}}} }

func process(t *testing.T, in *instance, b vec.Batch) (batches []vec.Batch) {
	for _, result := range must(in.Process(t.Context(), plan.TransformCall{Batches: []plan.TransformRows{{Batch: b}}})) {
		batches = append(batches, result.Batch)
	}
	return batches
}

func requireError(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want an error with %q", err, want)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until", what)
		}
	}
}

func requireGone(t *testing.T, pids ...string) {
	t.Helper()
	for _, pid := range pids {
		eventually(t, "process "+pid+" is gone", func() bool {
			stat, _ := os.ReadFile("/proc/" + pid + "/stat")
			return syscall.Kill(must(strconv.Atoi(pid)), 0) != nil || bytes.Contains(stat, []byte(") Z "))
		})
	}
}

func TestEveryTypeComesBackUnchanged(t *testing.T) {
	in, r := start(t, registration()), rand.New(rand.NewPCG(1, 2))
	for range 150 {
		schema := vectest.Schema(r, 3, 2)
		if strings.Contains(vec.StructOf(schema...).String(), "interval") {
			continue
		}
		open(t, in, "copy", schema)
		for _, rows := range []int{0, 1, 70} {
			batch := vectest.Batch(r, schema, rows+3).Slice(3, rows+3)
			if got, want := vectest.Rows(process(t, in, batch)...), vectest.Rows(batch); !slices.Equal(got, want) {
				t.Fatalf("%v: got %q, want %q", schema, got, want)
			}
		}
	}
	if children := len(in.module.children); children > 2 {
		t.Errorf("one instance took %d processes", children)
	}
}

func TestGroupsFlagsAndSourceRowsPass(t *testing.T) {
	in := open(t, start(t, registration()), "firsts", textSchema())
	results := must(in.Process(t.Context(), plan.TransformCall{
		Continued: true, Batches: []plan.TransformRows{{Batch: vec.Batch{Rows: 7}, Groups: []int32{0, 2, 3, 6, 7}}},
	}))
	if len(results) != 1 || !slices.Equal(results[0].SourceRows, []int32{2, 3, 6}) {
		t.Fatalf("got %v", results)
	}
}

func TestLargeValuesPass(t *testing.T) {
	in := open(t, start(t, registration()), "copy", textSchema())
	for _, batch := range []vec.Batch{texts(strings.Repeat("é", 10<<20)), texts(slices.Repeat([]string{strings.Repeat("k", 1000)}, 10_000)...)} {
		got, want := process(t, in, batch)[0].Columns[0].Strings(), batch.Columns[0].Strings()
		if !bytes.Equal(got.Data, want.Data) || !slices.Equal(got.Offsets, want.Offsets) {
			t.Errorf("a batch of %d rows has changed", batch.Rows)
		}
	}
}

func TestFaultsEndTheCallAndTheNextWorks(t *testing.T) {
	for what, wants := range map[string][]string{
		"fail": {"no good"}, "die": {"exit status 7", "last words"}, "garble": {"UTF-8"}, "flood": {"time limit of 500ms"},
		"large": {"over its limit of 1MiB"}, "hoard": {"of memory", "limit of 64MiB"},
	} {
		t.Run(what, func(t *testing.T) {
			r := registration()
			if r.Limits.Output, r.Limits.Memory = 1<<20, 64<<20; what == "flood" {
				r.Limits.Time = 500 * time.Millisecond
			} else if what == "hoard" && runtime.GOOS != "linux" {
				t.Skip("memory is measured on Linux only")
			}
			in := start(t, r)
			_, err := act(t.Context(), in, what)
			requireError(t, err, wants...)
			must(act(t.Context(), another(t, in.module), "nothing"))
		})
	}
}

func TestPrintsReachTheLog(t *testing.T) {
	in := start(t, registration())
	var lines []string
	in.log = func(entry abi.Log) { lines = append(lines, entry.Text[:min(len(entry.Text), 14)]) }
	must(act(t.Context(), in, "print"))
	if want := []string{"a print before", "xxxxxxxxxxxxxx", "\uFFFDdone"}; !slices.Equal(lines, want) {
		t.Fatalf("got %q", lines)
	}
}

func TestChildGetsNoSecretsAndNeedsTheToken(t *testing.T) {
	t.Setenv("DB_PASSWORD", "hunter2")
	in := start(t, registration())
	seen := must(act(t.Context(), in, "environment"))
	c := in.module.children[0]
	if strings.Contains(seen, "hunter2") || strings.Contains(seen, c.token) || !strings.Contains(seen, "PATH=") {
		t.Errorf("the child sees %s", seen)
	}
	c.token = "wrong"
	if err := must(c.newStream()).RecvMsg(new([]byte)); status.Code(err) != codes.Unauthenticated {
		t.Errorf("with a wrong token: %v", err)
	}
}

func TestFailedStartShowsWhy(t *testing.T) {
	_, err := start(t, registration(), "broken").Describe(t.Context())
	requireError(t, err, "exit status 3", "no module named grpc")
	_, err = start(t, registration(), "unbound").Describe(t.Context())
	requireError(t, err, "3 tries", "lost the race")
}

func TestNoProcessOutlivesItsUse(t *testing.T) {
	for name, end := range map[string]func(*instance){
		"time limit": func(in *instance) {
			in.module.children[0].limits.Time = 50 * time.Millisecond
			_, err := act(t.Context(), in, "sleep")
			requireError(t, err, "time limit")
		},
		"cancelled": func(in *instance) {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			if _, err := act(ctx, in, "sleep"); !errors.Is(err, context.DeadlineExceeded) {
				t.Error(err)
			}
		},
		"death": func(in *instance) {
			_, err := act(t.Context(), in, "die")
			requireError(t, err, "exit status 7")
		},
		"close": func(in *instance) { in.module.Close() },
	} {
		in := start(t, registration())
		pids := strings.Fields(must(act(t.Context(), in, "spawn")))
		t.Log(name)
		end(in)
		requireGone(t, pids...)
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		host := exec.CommandContext(t.Context(), must(os.Executable()), "host")
		output := must(host.StdoutPipe())
		var child, grandchild, dir string
		must(0, host.Start())
		must(fmt.Fscanln(output, &child, &grandchild, &dir))
		eventually(t, "the child is frozen", func() bool {
			stat, err := os.ReadFile("/proc/" + child + "/stat")
			return err != nil || bytes.Contains(stat, []byte(") T "))
		})
		must(0, host.Process.Signal(signal))
		requireGone(t, child, grandchild)
		eventually(t, "its folder is gone", func() bool { _, err := os.Stat(dir); return err != nil })
		_ = host.Wait()
	}
}

// takePorts holds a run of ports, and makes them a registration's range.
func takePorts(t *testing.T, r *plugin.Registration, count int) (held []net.Listener) {
	for port := 26000 + rand.IntN(4000); len(held) < count; port++ {
		listener, err := net.Listen("tcp4", loopback(port))
		if err != nil {
			held = nil
			continue
		}
		t.Cleanup(func() { listener.Close() })
		held, r.Settings.FirstPort, r.Settings.LastPort = append(held, listener), port-count+1, port
	}
	return held
}

func TestPortRangePartlyThenWhollyTaken(t *testing.T) {
	r := registration()
	takePorts(t, r, 8)[5].Close()
	in := start(t, r)
	if got := must(act(t.Context(), in, "port")); got != strconv.Itoa(r.Settings.FirstPort+5) {
		t.Errorf("it listens on %s, in %v", got, r.Settings)
	}
	for range 3 {
		if got := process(t, open(t, another(t, in.module), "copy", textSchema()), texts("a")); got[0].Rows != 1 {
			t.Errorf("an instance that shares the port gave %v", got)
		}
	}
	_, err := start(t, r).Describe(t.Context())
	requireError(t, err, "3 tries", "address already in use")
	for port := r.Settings.FirstPort; port <= r.Settings.LastPort; port++ {
		requireError(t, err, strconv.Itoa(port))
	}
}

func TestPortFreedBetweenTriesIsFound(t *testing.T) {
	r := registration()
	held := takePorts(t, r, 1)
	r.Settings.MaxTries = 20
	time.AfterFunc(100*time.Millisecond, func() { held[0].Close() })
	must(start(t, r).Describe(t.Context()))
}
