//go:build integration

package python_test

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestIntegrationUnitTests(t *testing.T) {
	sdk, err := filepath.Abs(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{"tests", "../../plugins/fifo"} {
		command := exec.CommandContext(t.Context(), "python3", "-B", "-m", "unittest")
		command.Dir = folder
		command.Env = append(command.Environ(), "PYTHONPATH="+sdk)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", folder, err, output)
		}
	}
}
