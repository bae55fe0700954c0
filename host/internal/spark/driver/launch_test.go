//go:build unix

package driver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/host/internal/config"
)

// scripted returns a cluster whose spark-submit is a shell script.
func scripted(t *testing.T, script string) config.Cluster {
	t.Helper()
	path := filepath.Join(t.TempDir(), "spark-submit")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return config.Cluster{Name: "big", Master: "yarn", Submit: path}
}

func TestMissingSparkSubmit(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("SPARK_HOME", "")
	if _, err := Start(t.Context(), Options{Cluster: config.Cluster{Master: "local"}}); err == nil || !strings.Contains(err.Error(), "cannot find the program spark-submit") {
		t.Errorf("got %v", err)
	}
}

func TestFailedStartGivesOnlyItsCause(t *testing.T) {
	for script, want := range map[string]string{
		`echo "Error: Unrecognized option: $3"; echo "Usage: more"; exit 1`: `cluster "big": weft needs Spark 4 or later, and this spark-submit is older (`,
		`echo "JAVA_HOME is not set" >&2; exit 1`:                           `cluster "big": Spark did not start (exit status 1): JAVA_HOME is not set (`,
		`printf 'Exception in thread "main" a.b.SparkException: outer\n\tat a.b(C.scala)\nCaused by: java.io.IOException: no ` + secret +
			`\n\tat d\n'; exit 3`: `cluster "big": Spark did not start (exit status 3): no *** (`,
	} {
		if _, err := start(t, scripted(t, script)).Slots(t.Context()); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSecretsReachSparkOnlyInItsSettings(t *testing.T) {
	t.Setenv("WEFT_TEST_SECRET", secret)
	seen := filepath.Join(t.TempDir(), "seen")
	cluster := scripted(t, `{ echo "$@"; env; } >'`+seen+`'; cat "$2"`)
	cluster.Settings = map[string]string{"spark.hadoop.pass": secret, "spark.odd key": "é=\n"}
	session := start(t, cluster)
	<-session.over
	if text, err := os.ReadFile(seen); err != nil || strings.Contains(string(text), secret) {
		t.Errorf("the secret is in the arguments or the environment (%v)", err)
	}
	log, _ := os.ReadFile(session.options.LogFile)
	for _, want := range []string{"spark.hadoop.pass=***\n", `|spark\u005c.hadoop\u005c.pass` + "\n", `spark.odd\u0020key=\u00e9\u003d\u000a` + "\n"} {
		if !strings.Contains(string(log), want) {
			t.Errorf("no %s in\n%s", want, log)
		}
	}
}

func TestSparkThatNeverAnswers(t *testing.T) {
	cluster := scripted(t, "exec sleep 600")
	cluster.StartTimeout = 50 * time.Millisecond
	if _, err := start(t, cluster).Slots(t.Context()); err == nil || !strings.Contains(err.Error(), "did not start within 50ms") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsTheProcess(t *testing.T) {
	session, late := start(t, scripted(t, "sleep 600 & wait")), errors.New("late")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, late)
	defer cancel()
	if _, err := session.Slots(ctx); !errors.Is(err, late) {
		t.Errorf("got %v, want the cause", err)
	}
	session.Close()
	if pid := session.process.command.Process.Pid; syscall.Kill(pid, 0) == nil {
		t.Error("the process is left: " + strconv.Itoa(pid))
	}
	if _, err := os.Stat(session.folder); err == nil {
		t.Error("the folder is left")
	}
}
