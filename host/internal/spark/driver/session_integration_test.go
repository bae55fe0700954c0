//go:build integration

package driver

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/internal/sparktest"
)

func quickJVM(settings map[string]string) map[string]string {
	const options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
	return merged(settings, map[string]string{
		"spark.driver.extraJavaOptions": options, "spark.executor.extraJavaOptions": options,
		"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "3",
	})
}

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

func TestIntegrationLocal(t *testing.T) {
	exercise(t, config.Cluster{Master: "local[2]", Submit: sparktest.RealSubmit(t), Settings: quickJVM(nil)})
}

func TestIntegrationConnect(t *testing.T) {
	remote, log := sparktest.Connect(t)
	exercise(t, config.Cluster{Remote: remote + "/;x-key=" + secret}, log)
}

func TestIntegrationStandalone(t *testing.T) {
	spark := sparktest.Start(t)
	t.Setenv("SPARK_LOCAL_IP", loopback)
	t.Run("shared", func(t *testing.T) {
		exercise(t, config.Cluster{Master: spark.Master, Submit: filepath.Join(spark.Bin, "spark-submit")})
		if pids, err := spark.Executors(); err != nil || len(pids) < 2 {
			t.Errorf("executors %v: %v", pids, err)
		}
	})
	t.Run("submitted", func(t *testing.T) {
		settings := quickJVM(map[string]string{"spark.driver.host": loopback, "spark.cores.max": "1", "spark.task.maxFailures": "1"})
		exercise(t, config.Cluster{Master: spark.Master, Submit: spark.Submit, Settings: settings},
			filepath.Join(spark.Folder, "master.log"), filepath.Join(spark.Folder, "one.log"), filepath.Join(spark.Folder, "two.log"))
	})
}

func TestIntegrationUnusableClusters(t *testing.T) {
	submit := sparktest.RealSubmit(t)
	for want, cluster := range map[string]config.Cluster{
		"Master must either be yarn or start with": {Master: "sprak://x", Submit: submit},
		"cannot use the Spark Connect server":      {Remote: "sc://" + sparktest.FreeAddress(t)},
	} {
		if _, err := start(t, cluster).Slots(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want %q on one line", err, want)
		}
	}
}
