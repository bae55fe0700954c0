package extism

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/vec"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func buildSample(t testing.TB) []byte {
	file := filepath.Join(t.TempDir(), "sample.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o", file, "./testdata/sample")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	code, err := os.ReadFile(file)
	must(t, err)
	return code
}

func load(t testing.TB, code []byte, limits plugin.Limits, files string) plugin.Module {
	r := &plugin.Registration{SHA256: fmt.Sprintf("%x", sha256.Sum256(code)), Limits: limits, FilesPath: files}
	m, err := Runtime{}.Load(t.Context(), r, code)
	must(t, err)
	t.Cleanup(m.Close)
	return m
}

// apply gives values to a function of a new instance.
func apply(t testing.TB, m plugin.Module, name string, values ...any) (*vec.Column, error) {
	started, err := m.Start(t.Context(), func(abi.Log) {})
	if err != nil {
		return nil, err
	}
	defer started.Close()
	described, err := started.Describe(t.Context())
	must(t, err)
	must(t, described.Check())
	for position, f := range described.Functions {
		if f.Name == name {
			column := vec.Of(plugin.SchemaOf(f.Args)[0].Type, values...)
			return started.Function(t.Context(), position, f.Result, vec.Batch{Rows: len(values), Columns: []*vec.Column{column}})
		}
	}
	return nil, fmt.Errorf("no function %q", name)
}

func TestSample(t *testing.T) {
	dir := t.TempDir()
	granted := filepath.Join(dir, "granted")
	must(t, os.Mkdir(granted, 0o700))
	must(t, os.WriteFile(filepath.Join(granted, "words"), []byte("inside"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "other"), []byte("outside"), 0o600))
	must(t, os.Symlink("../other", filepath.Join(granted, "link")))
	m := load(t, buildSample(t), plugin.Limits{Memory: 64 << 20, Time: time.Minute, Output: 8 << 20}, granted)
	texts := func(name string, values ...any) (got []any) {
		t.Helper()
		results, err := apply(t, m, name, values...)
		must(t, err)
		for row := range results.Len() {
			got = append(got, results.Value(row))
		}
		return got
	}
	long := strings.Repeat("é.", 700_001)
	for _, c := range []struct {
		function  string
		in, wants []any
	}{
		{"echo", []any{"a", "", nil, long, "eight ch", ""}, []any{"a", "", nil, long, "eight ch", ""}},
		{"echo_binary", []any{[]byte{0xff, 0}}, []any{[]byte{0xff, 0}}},
		{"count", []any{"", nil, ""}, []any{"1", nil, "2"}},
		{"look", []any{"environment", "read /data/words"}, []any{"", "inside"}},
	} {
		if got, want := fmt.Sprintf("%q", texts(c.function, c.in...)), fmt.Sprintf("%q", c.wants); got != want {
			t.Errorf("%s gives %.200s, want %.200s", c.function, got, want)
		}
	}
	if first := texts("look", "random")[0]; first == texts("look", "random")[0] {
		t.Errorf("two instances both drew %s", first)
	}
	if seconds, _ := strconv.ParseInt(texts("look", "clock")[0].(string), 10, 64); time.Since(time.Unix(seconds, 0)).Abs() > time.Hour {
		t.Errorf("its clock says %d", seconds)
	}
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request got through") }))
	defer server.Close()
	for input, want := range map[string]string{
		"get " + server.URL: "an HTTP request, which the sandbox does not allow", "read /data/link": "could not read the file",
		"read /data/../other": "open /data/../other", "read " + filepath.Join(dir, "other"): "open ", "write /data/words": "Read-only",
		"sleep": "would sleep past its time limit", "hoard": "ran out of memory, of which its limit is 64MiB", "panic": "panic: lost",
	} {
		_, err := apply(t, m, "look", "clock", input)
		wantError(t, err, want)
		if said, ok := errors.AsType[*abi.Error](err); !ok || !said.HasRow || said.Row != 1 {
			t.Errorf("%s: %#v is not about row 1", input, err)
		}
	}
}

func BenchmarkEcho(b *testing.B) {
	m := load(b, buildSample(b), plugin.Limits{Memory: 64 << 20, Time: time.Minute, Output: plugin.DefaultOutput}, "")
	values := make([]any, b.N)
	for i := range values {
		values[i] = "someone@example.com"
	}
	b.ResetTimer()
	_, err := apply(b, m, "echo", values...)
	must(b, err)
}
