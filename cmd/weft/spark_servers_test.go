//go:build integration && linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// clusterVariable names the folder of a cluster that is running already, as `python cluster.py FOLDER` makes one.
const clusterVariable = "WEFT_TEST_SPARK"

// sparkCluster is a standalone master with two workers. One long-lived driver has a one-core executor on each, and each
// has one more core for an application that is really submitted.
type sparkCluster struct {
	// Bin holds the stand-in for spark-submit, and goes first on the PATH.
	Folder, Bin, Master string
}

// startSpark returns the cluster that clusterVariable names, or else one that lasts as long as the test.
func startSpark(t *testing.T) *sparkCluster {
	t.Helper()
	folder := os.Getenv(clusterVariable)
	if folder == "" {
		folder, _ = serveSpark(t, "cluster.py")
	}
	master, err := os.ReadFile(filepath.Join(folder, "master"))
	if err != nil {
		t.Fatalf("no Spark is running in %s: %v", folder, err)
	}
	return &sparkCluster{Folder: folder, Bin: filepath.Join(folder, "bin"), Master: string(master)}
}

// Executors returns the process ids of the executors. One that is killed is replaced within seconds.
func (c *sparkCluster) Executors() (pids []int, err error) {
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

// serveSpark runs a script of testcluster until the test ends. It returns the server's folder, with its log, and its URL.
func serveSpark(t *testing.T, script string) (folder, url string) {
	t.Helper()
	folder, err := os.MkdirTemp("", "spark") // t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	server := exec.Command("sh", "-c", `exec python "$0" "$1" >"$1/server.log" 2>&1`, "../../host/internal/spark/testcluster/"+script, folder)
	lifeline, err := server.StdinPipe() // it stops when this is closed, however the test ends
	if err != nil {
		t.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Run() }()
	t.Cleanup(func() { lifeline.Close(); <-exited })
	for deadline := time.Now().Add(5 * time.Minute); len(exited) == 0 && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if url, err := os.ReadFile(filepath.Join(folder, "master")); err == nil {
			return folder, string(url)
		}
	}
	output, _ := os.ReadFile(filepath.Join(folder, "server.log"))
	t.Fatalf("Spark did not start (see .ci/install):\n%s", output)
	return "", ""
}

// realSubmit returns the spark-submit that is not a stand-in.
func realSubmit(t *testing.T) string {
	t.Helper()
	launcher, err := exec.LookPath("spark-class")
	if err != nil {
		t.Fatalf("Spark is needed (see .ci/install): %v", err)
	}
	return filepath.Join(filepath.Dir(launcher), "spark-submit")
}
