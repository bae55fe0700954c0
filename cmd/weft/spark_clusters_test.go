//go:build integration && linux

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	clusterSecret = "sesame-4471-open"
	quickJVM      = "config.spark.driver.extraJavaOptions = '-XX:TieredStopAtLevel=1'\n"

	quickPipeline = `[nodes]
src = { type = "source", path = "words.csv" }
kept = { type = "filter", input = "src", where = "word <> '${env:WEFT_TEST_SECRET}'" }
sums = { type = "aggregate", input = "kept", group_by = ["word"], aggregates = ["sum(n) AS n"], sort = ["word"] }
out = { type = "target", input = "sums", path = "sums.csv" }`

	// It would take hours.
	slowPipeline = `[nodes]
src = { type = "source", path = "sums.csv" }
a = { type = "source", path = "numbers.csv" }
all = { type = "join", input = "src", joins = [
  { with = "a", kind = "cross" }, { with = "a", as = "b", kind = "cross" }, { with = "a", as = "c", kind = "cross" }] }
top = { type = "aggregate", input = "all", aggregates = ["max(n * (i + i_b) % (i_c + 1)) AS top"] }
out = { type = "target", input = "top", path = "never.csv" }`
)

// clusterTrial is a run of two pipelines on one Spark that is really started: the first ends, and the second is stopped.
type clusterTrial struct {
	*testing.T
	folder, temporary string
	weft              *exec.Cmd
	stderr            bytes.Buffer
	exited            chan struct{}
}

func startOnCluster(tt *testing.T, cluster, slowKeys string) *clusterTrial {
	t := &clusterTrial{T: tt, folder: tt.TempDir(), temporary: tt.TempDir(), exited: make(chan struct{})}
	for name, text := range map[string]string{
		"weft.toml":  "[clusters.c]\nconfig.spark.sql.weft.hidden = '${env:WEFT_TEST_SECRET}'\n" + cluster,
		"quick.toml": quickPipeline, "slow.toml": slowKeys + slowPipeline,
		"words.csv": "word,n\nb,1\na,2\nb,3\n", "numbers.csv": "i\n" + strings.Repeat("1\n2\n", 10_000),
	} {
		if err := os.WriteFile(filepath.Join(t.folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.weft = exec.Command("weft", "run", "quick.toml", "slow.toml", "--cluster", "c")
	t.weft.Dir, t.weft.Stderr = t.folder, &t.stderr
	t.weft.Env = append(os.Environ(), "WEFT_TEST_SECRET="+clusterSecret, "TMPDIR="+t.temporary, "SPARK_LOCAL_IP=127.0.0.1")
	if err := t.weft.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = t.weft.Wait() // its status is looked at later
		close(t.exited)
	}()
	t.Cleanup(func() { _ = t.weft.Process.Kill() })
	t.await("the first pipeline's rows", func() bool {
		select {
		case <-t.exited:
			t.Fatalf("weft ended early:\n%s", &t.stderr)
		default:
		}
		sums, _ := os.ReadFile(filepath.Join(t.folder, "sums.csv"))
		return string(sums) == "word,n\na,2\nb,4\n"
	})
	if strings.Contains(t.commandLines(), clusterSecret) {
		t.Error("the secret is in a command line")
	}
	return t
}

func (t *clusterTrial) await(what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

func (t *clusterTrial) commandLines() string {
	table, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(table)
}

// signal stops the slow pipeline once a log shows that its tasks have begun.
func (t *clusterTrial) signal(signal os.Signal) {
	logs, _ := filepath.Glob(filepath.Join(t.folder, ".weft", "logs", "spark-*"))
	if len(logs) != 1 {
		t.Fatalf("Spark's logs are %v", logs)
	}
	tasks := func() int {
		text, _ := os.ReadFile(logs[0])
		return bytes.Count(text, []byte("Starting task"))
	}
	before := tasks()
	t.await("a task", func() bool { return tasks() > before })
	if err := t.weft.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

// ends checks weft's last words, that the driver has gone, and that no file under the folders has the secret.
func (t *clusterTrial) ends(words string, folders ...string) {
	<-t.exited
	if got := t.stderr.String(); t.weft.ProcessState.Success() || !strings.Contains(got, words) || strings.Contains(got, "\tat ") {
		t.Errorf("%v, and want %q in:\n%s", t.weft.ProcessState, words, got)
	}
	t.await("the driver to go", func() bool {
		left, _ := filepath.Glob(filepath.Join(t.temporary, "weft-spark-*"))
		return len(left) == 0 && !strings.Contains(t.commandLines(), t.temporary)
	})
	if _, err := os.Stat(filepath.Join(t.folder, "never.csv")); err == nil {
		t.Error("the stopped pipeline wrote its target")
	}
	for _, folder := range append(folders, t.folder) {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			// An executor has the bundle, with the pipeline's secrets, among its files.
			if err != nil || (folder != t.folder && filepath.Ext(path) != ".log" && !strings.HasPrefix(entry.Name(), "std")) {
				return nil //nolint:nilerr // Spark removes files meanwhile
			}
			if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(clusterSecret)) {
				t.Errorf("the secret is in %s", path)
			}
			return nil
		})
	}
}

func submitKeys(t *testing.T, master string) string {
	return fmt.Sprintf("master = %q\nspark_submit = %q\nconfig.spark.log.level = 'INFO'\n%s", master, realSubmit(t), quickJVM)
}

func TestIntegrationLocalSparkIsInterrupted(t *testing.T) {
	trial := startOnCluster(t, submitKeys(t, "local[*]"), "")
	trial.signal(os.Interrupt)
	trial.ends("interrupt")
}

func TestIntegrationSparkConnectTimesOut(t *testing.T) {
	server, remote := serveSpark(t, "connect.py")
	log := filepath.Join(server, "server.log")
	trial := startOnCluster(t, "remote = '"+remote+"/;x-key=${env:WEFT_TEST_SECRET}'", "timeout = '12s'\n")
	trial.ends("timed out after 12s", server)
	trial.await("the server to cancel the job", func() bool {
		text, _ := os.ReadFile(log)
		return bytes.Contains(text, []byte("Asked to cancel job"))
	})
}

// killOnMaster kills weft while its own application runs on a standalone cluster.
func killOnMaster(t *testing.T, cluster *sparkCluster) {
	trial := startOnCluster(t, submitKeys(t, cluster.Master)+`config.spark.ui.enabled = false
config.spark.cores.max = 1
config.spark.executor.extraJavaOptions = '-XX:TieredStopAtLevel=1'`, "")
	trial.signal(syscall.SIGKILL)
	trial.ends("ran quick on Spark", cluster.Folder)
}
