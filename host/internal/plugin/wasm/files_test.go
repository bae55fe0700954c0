package wasm

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/abi"
	w "github.com/weft/weft/host/internal/plugin/wasm/wasmtest"
	"github.com/weft/weft/host/vec"
)

// grantedFolder has a file that says "ok", and lies beside one that must stay unread.
func grantedFolder(t *testing.T) string {
	if runtime.GOOS == "windows" {
		t.Skip("it needs symbolic links and named pipes")
	}
	dir := filepath.Join(t.TempDir(), "granted")
	at := func(name string) string { return filepath.Join(dir, name) }
	for _, err := range []error{
		os.MkdirAll(at("sub"), 0o700), os.WriteFile(at("sub/word"), []byte("ok"), 0o600), os.WriteFile(at("../beside"), []byte("no"), 0o600),
		os.Symlink("sub/word", at("inside")), os.Symlink("../beside", at("up")), os.Symlink(at("../beside"), at("absolute")),
		os.Symlink("..", at("parent")), exec.Command("mkfifo", at("pipe")).Run(),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// readingGuest sends the two bytes of a file as its value, and traps if read_file does not return 2.
func readingGuest(name string) []byte {
	const value, notEqual, opIf = w.DataAt + 64, 0x47, 0x04
	return w.Guest{
		Data: w.Join(batchOf(abi.String, 2, "??"), []byte(name)),
		Call: w.Join(w.Call(w.ReadFile, value+2, int32(len(name)), value, 2), w.I32(2), w.Code{notEqual, opIf, 0x40, w.Unreachable, w.End}, sendBatch),
	}.Assemble()
}

func TestReadFile(t *testing.T) {
	dir := grantedFolder(t)
	for _, c := range []struct{ dir, name, refusal string }{
		{"", "sub/word", "granted no files"},
		{filepath.Join(dir, "gone"), "word", "granted cannot be opened"},
		{dir, "../beside", "outside the granted folder"},
		{dir, "/data/sub/../../beside", "outside the granted folder"},
		{dir, filepath.Join(dir, "../beside"), "outside the granted folder"},
		{dir, "up", "escapes"},
		{dir, "absolute", "escapes"},
		{dir, "parent/beside", "escapes"},
		{dir, "pipe", "neither a plain file nor a folder"},
		{dir, "sub", "it is a folder"},
		{dir, "missing", `the file "missing": no such file`},
		{dir, strings.Repeat("a/", maxFileName), "a name is at most"},
		{dir, "sub/word", ""},
		{dir, "/data/sub/word", ""},
		{dir, "inside", ""},
	} {
		code := readingGuest(c.name)
		registration := registered(code, 8<<20, time.Minute)
		registration.FilesPath = c.dir
		results, err := processRowAs(t.Context(), Runtime{}, registration, code, abi.ShapeColumns)
		if c.refusal == "" && (err != nil || results[0].Columns[0].Value(0) != "ok") {
			t.Errorf("%s: got %v, %v", c.name, results, err)
		} else if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%.50s: got %v, want %q", c.name, err, c.refusal)
		}
	}
}

func testGoFiles(t *testing.T, m *module) {
	try := func(how, name string) string {
		got, err := openClass(t, m, "file", nil, abi.Value{Name: "how", Texts: []string{how}}, abi.Value{Name: "name", Texts: []string{name}})(vec.Batch{Rows: 1})
		if err != nil {
			return "failed: " + err.Error()
		}
		return got.Columns[0].Value(0).(string)
	}
	if got := try("sdk", "sub/word"); !strings.Contains(got, "granted no files") {
		t.Errorf("without a grant: %s", got)
	}
	m.files = grantedFolder(t)
	defer func() { m.files = "" }()
	for _, c := range [][3]string{
		{"write", "/data/sub/word", "Read-only"}, {"write", "/data/new", "Read-only"}, {"remove", "/data/sub/word", "failed"},
		{"read", "/data/../beside", "failed"}, {"read", "/data/up", "escapes"}, {"read", "/data/pipe", "neither a plain file"},
		{"hoard", "/data/inside", "64 files open"}, {"list", "/data/sub", "word"},
		{"read", "/data/sub/word", "ok"}, {"sdk", "sub/word", "ok"},
	} {
		if got := try(c[0], c[1]); got != c[2] && (c[2] == "ok" || !strings.Contains(got, c[2])) {
			t.Errorf("%s %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
