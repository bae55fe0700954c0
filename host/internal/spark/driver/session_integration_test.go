//go:build integration

package driver

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/internal/config"
)

// exercise gives every command, ends by cancelling a job, and looks for the secret wherever it must not be.
func exercise(tt *testing.T, cluster config.Cluster, logs ...string) {
	tt.Setenv("WEFT_TEST_SECRET", secret)
	cluster.Settings = merged(cluster.Settings, map[string]string{"spark.sql.weft.hidden": secret, "spark.sql.files.openCostInBytes": "77"})
	t := trial{tt, start(tt, cluster)}
	if slots, err := t.session.Slots(t.Context()); err != nil || slots < 2 {
		t.Fatalf("%d slots: %v", slots, err)
	}
	t.query("zone", "SELECT CAST(current_timezone() || '${x}' AS BINARY)", "b binary")
	t.expect("zone", "[Asia/Tokyo${x}]")
	t.query("setting", "SET spark.sql.files.openCostInBytes", "name string, text string")
	t.query("value", "SELECT CAST(text AS BINARY) FROM setting", "b binary")
	t.expect("value", "[77]")
	t.mapsWithShippedFile()
	t.countsEachRowOnce()
	t.explainsFailures()
	t.readsExactlyTheNamedFiles()
	t.cancelsRunningJob()
	for _, path := range append(logs, t.session.options.LogFile) {
		if text, err := os.ReadFile(path); err != nil || len(text) == 0 || strings.Contains(string(text), secret) {
			t.Errorf("%s is empty or has the secret (%v)", path, err)
		}
	}
}

func (t trial) processes() string {
	table, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	t.must(err)
	return string(table)
}

func (t trial) cancelsRunningJob() {
	began, interrupted := filepath.Join(t.TempDir(), "began"), errors.New("interrupted")
	t.must(t.session.Map(t.Context(), "stalled", "seven", []byte("stall "+began), t.schema("b binary")))
	ctx, cancel := context.WithCancelCause(t.Context())
	_, before := t.session.Progress()
	result := make(chan error, 1)
	go func() {
		_, err := t.session.Collect(ctx, "stalled")
		result <- err
	}()
	for running := false; !running && len(result) == 0; time.Sleep(100 * time.Millisecond) {
		_, err := os.Stat(began)
		done, total := t.session.Progress()
		running = err == nil && total > before && done < total
	}
	if strings.Contains(t.processes(), secret) {
		t.Error("the secret is in a command line")
	}
	cancel(interrupted)
	if err := <-result; !errors.Is(err, interrupted) {
		t.Errorf("got %v, want the cause", err)
	}
	t.must(t.session.Close())
	if _, err := os.Stat(t.session.folder); err == nil || strings.Contains(t.processes(), t.session.folder) {
		t.Error("the driver's folder or one of its processes is left")
	}
	if t.session.process.err != nil {
		t.Errorf("the driver did not stop by itself: %v", t.session.process.err)
	}
}

func TestIntegrationDriverDies(t *testing.T) {
	settings := map[string]string{"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1"}
	session := start(t, config.Cluster{Master: "local[3]", Submit: realSubmit(t), Settings: settings})
	if slots, err := session.Slots(t.Context()); err != nil || slots != 3 {
		t.Fatalf("%d slots: %v", slots, err)
	}
	if err := session.process.command.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if _, err := session.Slots(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "Spark's driver stopped (signal: killed)") {
		t.Errorf("got %v", err)
	}
}

func TestIntegrationConnect(t *testing.T) {
	server, remote := serveSpark(t, "connect.py")
	log := filepath.Join(server, "server.log")
	exercise(t, config.Cluster{Remote: remote + "/;x-key=" + secret}, log)

	last := trial{t, start(t, config.Cluster{Remote: remote, StartTimeout: 25 * time.Second})}
	last.query("endless", "SELECT CAST(CAST(max(id % 7) AS STRING) AS BINARY) FROM range(1000000000000)", "b binary")
	go func() {
		for _, total := last.session.Progress(); total == 0 && t.Context().Err() == nil; _, total = last.session.Progress() {
			time.Sleep(100 * time.Millisecond)
		}
		_ = exec.Command("sh", "-c", `kill -9 "$(cat "$0")"`, filepath.Join(server, "pid")).Run()
	}()
	if _, err := last.session.Collect(t.Context(), "endless"); err == nil || !strings.HasPrefix(err.Error(), "lost the Spark Connect server: ") {
		t.Errorf("a server that died gave %v", err)
	}
}

func TestIntegrationStandalone(t *testing.T) {
	folder, master := os.Getenv("WEFT_TEST_SPARK"), config.LocalMaster // which its stand-in takes for the running cluster
	if folder == "" {
		folder, master = serveSpark(t, "cluster.py")
	}
	exercise(t, config.Cluster{Master: master, Submit: filepath.Join(folder, "bin", "spark-submit")})
}

func TestIntegrationUnusableClusters(t *testing.T) {
	submit, bare := realSubmit(t), filepath.Join(t.TempDir(), "python")
	if err := os.WriteFile(bare, []byte("#!/bin/sh\nexec python -S \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	vacant, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	vacant.Close()
	for want, cluster := range map[string]config.Cluster{
		"Master must either be yarn or start with": {Master: "sprak://x", Submit: submit},
		"lacks the package pyarrow":                {Master: "local", Submit: submit, Python: bare},
		"cannot use the Spark Connect server":      {Remote: "sc://" + vacant.Addr().String()},
	} {
		if _, err := start(t, cluster).Slots(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want %q on one line", err, want)
		}
	}
}
