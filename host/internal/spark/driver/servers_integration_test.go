//go:build integration

package driver

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// serveSpark runs a script of testcluster until the test ends. It returns the server's folder, with its log, and its URL.
func serveSpark(t *testing.T, script string) (folder, url string) {
	t.Helper()
	folder, err := os.MkdirTemp("", "spark") // t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	server := exec.Command("sh", "-c", `exec python "$0" "$1" >"$1/server.log" 2>&1`, "../testcluster/"+script, folder)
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
