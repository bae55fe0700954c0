//go:build unix

package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// endlessCommand prepares weft in a folder with a pipeline that would take hours to write out/all.csv.
func endlessCommand(t *testing.T, args ...string) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	command, stderr := exec.CommandContext(t.Context(), "weft", args...), &bytes.Buffer{}
	command.Dir, command.Stderr = t.TempDir(), stderr
	for name, text := range map[string]string{
		"in.csv": "id\n" + strings.Repeat("1\n", 5000),
		"p.toml": `[nodes]
a = { type = "source", path = "in.csv" }
all = { type = "join", input = "a", joins = [{ with = "a", as = "b", kind = "cross" }, { with = "a", as = "c", kind = "cross" }] }
out = { type = "target", input = "all", path = "out/all.csv" }`,
	} {
		if err := os.WriteFile(filepath.Join(command.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return command, stderr
}

func outputFiles(command *exec.Cmd) []os.DirEntry {
	entries, _ := os.ReadDir(filepath.Join(command.Dir, "out"))
	return entries
}

func TestASignalLeavesNoOutput(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		command, stderr := endlessCommand(t, "run", "p.toml", "--json", "--timeout", "30s")
		var stdout bytes.Buffer
		command.Stdout = &stdout
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(20 * time.Second); len(outputFiles(command)) == 0; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("nothing was staged")
			}
		}
		if err := command.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		_ = command.Wait()
		if command.ProcessState.ExitCode() != exitFailed || !strings.Contains(stdout.String(), `"status": "cancelled"`) {
			t.Errorf("%v: got %v\n%s%s", signal, command.ProcessState, &stdout, stderr)
		}
		if left := outputFiles(command); len(left) > 0 {
			t.Errorf("%v left %v", signal, left)
		}
	}
}

func TestATimeoutLeavesNoOutput(t *testing.T) {
	command, stderr := endlessCommand(t, "run", "p.toml", "--timeout", "200ms")
	_ = command.Run()
	if command.ProcessState.ExitCode() != exitFailed || !strings.Contains(stderr.String(), "timed out after 200ms") {
		t.Errorf("got %v\n%s", command.ProcessState, stderr)
	}
	if left := outputFiles(command); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAClosedPipeIsQuiet(t *testing.T) {
	command, stderr := endlessCommand(t, "preview", "p.toml", "--limit", "0", "--format", "csv", "--timeout", "30s")
	pipe, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	header, _ := bufio.NewReader(pipe).ReadString('\n')
	pipe.Close()
	if err := command.Wait(); err != nil || stderr.Len() > 0 || header != "id,id_b,id_c\n" {
		t.Errorf("got %v, %q, %q", err, header, stderr)
	}
}

func TestAKilledRunShowsAsSuch(t *testing.T) {
	command, _ := endlessCommand(t, "run", "p.toml", "--timeout", "30s")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	runs := func() string {
		list := exec.CommandContext(t.Context(), "weft", "runs")
		list.Dir = command.Dir
		out, _ := list.CombinedOutput()
		return string(out)
	}
	for deadline := time.Now().Add(20 * time.Second); !strings.Contains(runs(), " running "); {
		if time.Now().After(deadline) {
			t.Fatalf("got %s", runs())
		}
	}
	_ = command.Process.Kill()
	_ = command.Wait()
	if got := runs(); !strings.Contains(got, " killed ") {
		t.Errorf("got %s", got)
	}
}
