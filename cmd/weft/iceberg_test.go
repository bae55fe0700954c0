//go:build integration

package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestIntegrationIceberg(t *testing.T) {
	python := os.Getenv("WEFT_ICEBERG_PYTHON")
	if python == "" {
		t.Fatal("WEFT_ICEBERG_PYTHON must name a Python that has pyiceberg: source .ci/env")
	}
	params := scriptParams(t, []string{"testdata/integration/iceberg/merge.txtar"})
	params.Cmds["pyiceberg"] = scriptCommand(1, func(ts *testscript.TestScript, args []string) {
		ts.Check(ts.Exec(python, "peer.py", args[0]))
	})
	testscript.Run(t, params)
}
