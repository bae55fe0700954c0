package fuel

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// runCommand runs a rewritten WASI program, and returns what it prints.
func runCommand(t *testing.T, module []byte, args ...string) []byte {
	t.Helper()
	rewritten, err := Rewrite(t.Context(), module)
	if err != nil {
		t.Fatal(err)
	}
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
	refuel := runtime.NewHostModuleBuilder(ImportModule).NewFunctionBuilder().WithFunc(func() int32 { return Refill })
	if _, err := refuel.Export(ImportName).Instantiate(t.Context()); err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	config := wazero.NewModuleConfig().WithStdout(&output).WithStderr(&output).WithArgs(args...).WithSysNanotime()
	if _, err := runtime.InstantiateWithConfig(t.Context(), rewritten, config); err != nil {
		t.Fatalf("%v\n%s", err, output.Bytes())
	}
	return output.Bytes()
}

func TestStraightenedGoAgreesWithNativeGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jumps.wasm")
	build := exec.Command("go", "build", "-o", path, "./testdata/jumps")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	module, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, err := exec.Command("go", "run", "./testdata/jumps").Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := runCommand(t, module, "jumps"); !bytes.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	parts, err := split(module[len(header):])
	if err != nil || !parts.fromGo {
		t.Fatalf("the module was not known as Go's: %v", err)
	}
	code, functions, changed := &reader{data: parts.bodies[codeSection]}, 0, 0
	code.vector(func() {
		body := code.sized()
		if functions++; !bytes.Equal(straighten(body), body) {
			changed++
		}
	})
	if changed < functions/2 {
		t.Errorf("only %d of %d functions were straightened: has Go's output changed?", changed, functions)
	}
}
