//go:build integration && linux

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestIntegrationPython(t *testing.T) {
	scripts, err := filepath.Glob("testdata/integration/python/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	params := scriptParams(t, scripts)
	addWaitingCommands(params)
	testscript.Run(t, params)
}

// addWaitingCommands gives scripts these commands, each of which waits a while:
//
//	appears FILE  the file exists
//	gone FILE     the processes whose ids the file lists have ended
func addWaitingCommands(params testscript.Params) {
	params.Cmds["appears"] = scriptCommand(1, func(ts *testscript.TestScript, args []string) {
		waitUntil(ts, time.Minute, args[0]+" to appear", func() bool {
			_, err := os.Stat(ts.MkAbs(args[0]))
			return err == nil
		})
	})
	params.Cmds["gone"] = scriptCommand(1, func(ts *testscript.TestScript, args []string) {
		for id := range strings.FieldsSeq(ts.ReadFile(args[0])) {
			waitUntil(ts, 10*time.Second, "process "+id+" to end", func() bool {
				stat, err := os.ReadFile("/proc/" + id + "/stat")
				return err != nil || bytes.Contains(stat, []byte(") Z "))
			})
		}
		ts.Check(os.Remove(ts.MkAbs(args[0])))
	})
}

func waitUntil(ts *testscript.TestScript, limit time.Duration, what string, done func() bool) {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("waited %v for %s", limit, what)
		}
	}
}
