//go:build integration

package examples_test

import (
	"path/filepath"
	"testing"
)

func TestIntegrationPayments(t *testing.T) {
	plugin, err := filepath.Abs("../plugins/fifo")
	if err != nil {
		t.Fatal(err)
	}
	folder := copyOf(t, "payments")
	run(t, folder, "plugin", "add", plugin, "--domain", "default")
	run(t, folder, "run", "pipeline.toml")
	requireExpected(t, folder)
}
