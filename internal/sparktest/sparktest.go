// Package sparktest gives integration tests a real Spark cluster on loopback, from the pyspark package on the PATH.
// One long-lived driver runs every job, so that a run of weft does not wait for a JVM.
package sparktest

import (
	"bytes"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Variable names the folder of a cluster that is running already, as `python cluster.py FOLDER` makes one.
const Variable = "WEFT_TEST_SPARK"

const startLimit = 5 * time.Minute

//go:embed cluster.py
var script string

// Cluster is a standalone master with two workers. The shared driver has a one-core executor on each, and each has
// one more core for an application that is really submitted.
type Cluster struct {
	// Folder is the value for Variable. Bin holds the stand-in for spark-submit, and goes first on the PATH.
	Folder, Bin string
	// Master is the master's URL, and Submit the real spark-submit.
	Master, Submit string
}

// Start returns the cluster that Variable names, or else one that lasts as long as the test.
func Start(t testing.TB) *Cluster {
	t.Helper()
	folder := os.Getenv(Variable)
	if folder == "" {
		folder = launch(t)
	}
	master, masterErr := os.ReadFile(filepath.Join(folder, "master"))
	submit, submitErr := os.ReadFile(filepath.Join(folder, "submit"))
	if err := errors.Join(masterErr, submitErr); err != nil {
		t.Fatalf("no Spark is running in %s: %v", folder, err)
	}
	return &Cluster{Folder: folder, Bin: filepath.Join(folder, "bin"), Master: string(master), Submit: string(submit)}
}

func launch(t testing.TB) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "spark") // t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	path := filepath.Join(folder, "cluster.py")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, exec.Command("python", path, folder), func() bool {
		_, err := os.Stat(filepath.Join(folder, "master"))
		return err == nil
	})
	return folder
}

// run starts a server that stops when its input ends, as it does however the test ends. It returns the path of its log.
func run(t testing.TB, server *exec.Cmd, ready func() bool) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "server.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	server.Stdout, server.Stderr = log, log
	var lifeline io.Closer
	if lifeline, err = server.StdinPipe(); err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatalf("Spark is needed (see .ci/install): %v", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // it ends by killing its own group
		close(exited)
	}()
	t.Cleanup(func() {
		lifeline.Close()
		<-exited
	})
	for deadline := time.After(startLimit); !ready(); {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("Spark did not start:\n%s", output)
	}
	return log.Name()
}

// Path returns the PATH with the stand-in first.
func (c *Cluster) Path() string { return c.Bin + string(os.PathListSeparator) + os.Getenv("PATH") }

// Executors returns the process ids of the executors. One that is killed is replaced within seconds.
func (c *Cluster) Executors() (pids []int, err error) {
	workers, err := os.ReadFile(filepath.Join(c.Folder, "workers"))
	if err != nil {
		return nil, err
	}
	table, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	for line := range bytes.Lines(table) {
		var pid, parent int
		if _, err := fmt.Sscan(string(line), &pid, &parent); err != nil {
			return nil, fmt.Errorf("listing processes: %w", err)
		}
		if slices.Contains(strings.Split(string(workers), ","), strconv.Itoa(parent)) {
			pids = append(pids, pid)
		}
	}
	return pids, nil
}
