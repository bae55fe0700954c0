//go:build integration && linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// The first instance that comes to its second batch makes the gate, a link that names its process, and stays there.
	stallingClass = `import contextlib, os, time
import pyarrow.compute as pc
from weft import CustomTransformation

class Shout(CustomTransformation):
    reads, adds, batches = ["word"], ["word string"], 0

    def initialise_context(self, properties, context):
        self.gate = properties["gate"]

    def transform(self, rows):
        self.batches += 1
        if self.batches == 2:
            with contextlib.suppress(FileExistsError):
                os.symlink(str(os.getpid()), self.gate)
                time.sleep(3600)
        return pc.utf8_upper(rows["word"])
`
	historyPipeline = `params = { path = "", gate = "", table = "" }
[nodes]
src = { type = "source", path = "${path}", schema = ["id int", "at timestamp", "word string"] }
loud = { type = "custom", input = "src", extension = "stall", class = "stall.Shout", properties = { gate = "${gate}" } }
out = { type = "target", input = "loud", table = "s.${table}", sync = "merge", scd = 2, natural_keys = ["id"], sequence_by = "at" }`
	historyRows = `params = { table = "" }
nodes.src = { type = "source", table = "s.${table}", sort = ["id", "ziw_target_start_timestamp"] }`

	storedKeys = 400_000
)

// killTrial is a workspace in which executors die under a run.
type killTrial struct {
	*testing.T
	cluster *sparkCluster
	folder  string
	// ended is closed when the run on Spark ends.
	ended  chan struct{}
	stderr bytes.Buffer
}

// killExecutors kills three in one run: in a plugin, while an SCD 2 merge writes its new rows, and while it writes a
// stored file again.
func killExecutors(tt *testing.T, cluster *sparkCluster) {
	if os.Getenv(clusterVariable) != "" { // others may be using that one
		tt.Setenv(clusterVariable, "")
		cluster = startSpark(tt)
	}
	t := &killTrial{T: tt, cluster: cluster, folder: tt.TempDir(), ended: make(chan struct{})}
	for name, text := range map[string]string{
		"weft.toml": "", "p.toml": historyPipeline, "rows.toml": historyRows, "stall/stall.py": stallingClass,
		"first.csv":  wordsCSV(storedKeys, 1, "2020-01-10"),
		"next/a.csv": wordsCSV(storedKeys+50_000, 3, "2020-01-20"), "next/late.csv": wordsCSV(storedKeys, 5, "2020-01-05"),
	} {
		path := filepath.Join(t.folder, name)
		t.check(os.MkdirAll(filepath.Dir(path), 0o700))
		t.check(os.WriteFile(path, []byte(text), 0o600))
	}
	t.weft("plugin", "add", "stall", "--domain", "default", "--max-time", "10m")
	merge := func(table, path, gate string) []string {
		return []string{"run", "p.toml", "--json", "--set", "table=" + table, "--set", "path=" + path, "--set", "gate=" + gate}
	}
	t.weft(merge("native", "first.csv", t.folder)...)
	t.weft(merge("killed", "first.csv", t.folder)...)
	want := t.weft(merge("native", "next", t.folder)...)
	table := filepath.Join(t.folder, "warehouse", "s", "killed")
	stored := t.dataFiles(table)

	var got bytes.Buffer
	gate := filepath.Join(t.folder, "gate")
	run := t.command(append(merge("killed", "next", gate), "--engine", "spark")...)
	run.Stdout, run.Stderr = &got, &t.stderr
	t.check(run.Start())
	go func() {
		_ = run.Wait() // its status is looked at later
		close(t.ended)
	}()
	t.Cleanup(func() { _ = run.Process.Kill() })

	t.killExecutorOf("a plugin's second batch", func() int {
		target, _ := os.Readlink(gate)
		pid, _ := strconv.Atoi(target)
		return pid
	})
	t.killExecutorOf("the writing of merged rows", nextWriter(table))
	t.killExecutorOf("the rewriting of a stored file", nextWriter(table, stored[0]))
	if <-t.ended; !run.ProcessState.Success() {
		t.Fatalf("%v\n%s", run.ProcessState, &t.stderr)
	}

	if got, want := t.countsIn(got.Bytes()), t.countsIn(want); !reflect.DeepEqual(got, want) || len(want.Tables) != 1 {
		t.Errorf("the run counted %+v, and a native one %+v", got, want)
	}
	t.weft("table", "vacuum", "s.killed", "--keep", "1")
	if held, found := t.heldFiles(table), t.dataFiles(table); !slices.Equal(held, found) {
		t.Errorf("the log holds\n%q\nand after a vacuum the folder has\n%q", held, found)
	}
	rows := func(table string) []byte {
		return t.weft("preview", "rows.toml", "--set", "table="+table, "--limit", "0", "--format", "csv")
	}
	if got, want := rows("killed"), rows("native"); !bytes.Equal(got, want) || bytes.Count(want, []byte("\n")) < storedKeys*3/2 {
		t.Errorf("its %d rows differ from a native run's %d", bytes.Count(got, []byte("\n")), bytes.Count(want, []byte("\n")))
	}
}

func wordsCSV(keys, step int, day string) string {
	text := []byte("id,at,word\n")
	for id := 0; id < keys; id += step {
		text = fmt.Appendf(text, "%d,%s 00:00:00,w%x\n", id, day, uint64(id+step)*0x9e3779b97f4a7c15)
	}
	return string(text)
}

func (t *killTrial) check(err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func (t *killTrial) command(args ...string) *exec.Cmd {
	command := exec.Command("weft", args...)
	command.Dir, command.Env = t.folder, append(os.Environ(), "PATH="+t.cluster.Bin+":"+os.Getenv("PATH"), "SPARK_LOCAL_IP=127.0.0.1")
	return command
}

func (t *killTrial) weft(args ...string) []byte {
	var stderr bytes.Buffer
	command := t.command(args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("weft %s: %v\n%s", args, err, &stderr)
	}
	return output
}

// killExecutorOf waits until find names a process, and kills the executor above it. The process must then end by itself.
func (t *killTrial) killExecutorOf(moment string, find func() int) {
	t.Helper()
	pid := find()
	for deadline := time.After(4 * time.Minute); pid == 0; pid = find() {
		select {
		case <-t.ended:
			t.Fatalf("the run ended before %s:\n%s", moment, &t.stderr)
		case <-deadline:
			t.Fatal("waited in vain for " + moment)
		case <-time.After(2 * time.Millisecond):
		}
	}
	executors, err := t.cluster.Executors()
	t.check(err)
	executor := pid
	for !slices.Contains(executors, executor) {
		if _, executor = processState(executor); executor == 0 {
			t.Fatalf("process %d, in %s, is under no executor", pid, moment)
		}
	}
	t.check(syscall.Kill(executor, syscall.SIGKILL))
	t.awaitEnd(executor)
	t.Logf("killed executor %d in %s", executor, moment)
	_ = syscall.Kill(pid, syscall.SIGCONT) // it may have gone already
	t.awaitEnd(pid)
}

func (t *killTrial) awaitEnd(pid int) {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if state, _ := processState(pid); state == "" || state == "Z" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("process %d outlives the kill", pid)
		}
	}
}

type runCounts struct {
	Nodes []struct {
		RowsIn  int64 `json:"rows_in"`
		RowsOut int64 `json:"rows_out"`
	}
	Tables []struct{ Version, Inserted, Updated, Deleted, Unchanged int64 }
}

func (t *killTrial) countsIn(report []byte) runCounts {
	var result struct{ Runs [1]runCounts }
	t.check(json.Unmarshal(report, &result))
	return result.Runs[0]
}

// dataFiles lists the table's folder, with any unfinished files.
func (t *killTrial) dataFiles(table string) (files []string) {
	entries, err := os.ReadDir(table)
	t.check(err)
	for _, entry := range entries {
		if !entry.IsDir() {
			files = append(files, filepath.Join(table, entry.Name()))
		}
	}
	return files
}

// heldFiles replays a Delta log. A file that was added twice is listed twice.
func (t *killTrial) heldFiles(table string) (files []string) {
	commits, _ := filepath.Glob(filepath.Join(table, "_delta_log", "*.json"))
	for _, commit := range commits {
		text, err := os.ReadFile(commit)
		t.check(err)
		for line := range strings.Lines(string(text)) {
			var action struct{ Add, Remove *struct{ Path string } }
			if t.check(json.Unmarshal([]byte(line), &action)); action.Add != nil {
				files = append(files, filepath.Join(table, action.Add.Path))
			} else if action.Remove != nil {
				files = slices.DeleteFunc(files, func(file string) bool { return file == filepath.Join(table, action.Remove.Path) })
			}
		}
	}
	slices.Sort(files)
	return files
}
