//go:build integration

package driver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/vec"
)

// mapper does what its task says, and answers with one row for each partition.
const mapper = `
def mapper(common, task):
    def run(batches):
        import pathlib, time
        import pyarrow as pa
        from pyspark import SparkFiles
        rows = sum(batch.num_rows for batch in batches)
        verb, _, argument = task.decode().partition(" ")
        if verb == "raise":
            raise RuntimeError(argument)
        if verb == "stall":
            pathlib.Path(argument).touch()
            time.sleep(600)
        text = pathlib.Path(SparkFiles.get(argument)).read_text()
        yield pa.record_batch({"b": [f"{rows} {text} {len(common)}".encode()]})
    return run
`

// trial gives a session commands that must succeed.
type trial struct {
	*testing.T
	session *Session
}

func (t trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t trial) schema(text string) vec.Schema {
	t.Helper()
	schema, err := vec.ParseSchema(text)
	t.must(err)
	return schema
}

func (t trial) query(view, sql, schema string) {
	t.Helper()
	t.must(t.session.Query(t.Context(), view, sql, t.schema(schema)))
}

func (t trial) expect(view, want string) map[string]int64 {
	t.Helper()
	got, err := t.session.Collect(t.Context(), view)
	t.must(err)
	if text := fmt.Sprintf("%s", got.Values); text != want {
		t.Errorf("%s gave %s, want %s", view, text, want)
	}
	return got.Observed
}

func (t trial) failure(view string) (failure *step.Failure) {
	t.Helper()
	if _, err := t.session.Collect(t.Context(), view); !errors.As(err, &failure) {
		t.Fatalf("%s gave %v, want a failure", view, err)
	}
	if strings.Contains(failure.Message, "\tat ") || strings.Contains(failure.Message, "Traceback") {
		t.Errorf("the message has a stack: %s", failure.Message)
	}
	return failure
}

func (t trial) mapsWithShippedFile() {
	path := filepath.Join(t.TempDir(), "other name")
	t.must(os.WriteFile(path, []byte("shipped"), 0o600))
	for range 2 {
		t.must(t.session.Ship(t.Context(), "weft-test-note", path))
	}
	t.must(os.Remove(path))
	t.must(t.session.Prepare(t.Context(), mapper, []byte(secret)))
	t.query("seven", "SELECT id FROM range(0, 7, 1, 2)", "n bigint")
	t.must(t.session.Map(t.Context(), "mapped", "seven", []byte("read weft-test-note"), t.schema("b binary")))
	t.expect("mapped", fmt.Sprintf("[3 shipped %d 4 shipped %[1]d]", len(secret)))
}

func (t trial) countsEachRowOnce() {
	t.must(t.session.Observe(t.Context(), "seen", "seven"))
	t.must(t.session.Observe(t.Context(), "unused", "seven"))
	t.query("sorted", "SELECT CAST(CAST(n AS STRING) AS BINARY) FROM seen WHERE n > 4 ORDER BY n DESC", "b binary")
	t.query("none", "SELECT X'00' FROM (SELECT n FROM seen WHERE n > 9 GROUP BY n) JOIN seven USING (n)", "b binary")
	t.query("pruned", "SELECT X'00' FROM seen WHERE false", "b binary")
	t.query("twice", "SELECT CAST(CAST(count(*) AS STRING) AS BINARY) FROM seen a JOIN seen b ON a.n = b.n + 1", "b binary")
	for _, c := range [][3]string{
		{"sorted", "[6 5]", "map[seen:7]"}, {"none", "[]", "map[seen:7]"}, {"twice", "[6]", "map[seen:7]"}, {"pruned", "[]", "map[]"},
	} {
		if observed := fmt.Sprint(t.expect(c[0], c[1])); observed != c[2] {
			t.Errorf("%s observed %s, want %s", c[0], observed, c[2])
		}
	}
}

func (t trial) explainsFailures() {
	t.query("divided", "SELECT CAST(CAST(1 div (n - 3) AS STRING) AS BINARY) FROM seven", "b binary")
	t.query("outer", "SELECT max(b) FROM divided", "b binary")
	if f := t.failure("outer"); f.Class != "DIVIDE_BY_ZERO" || f.Fragment != "1 div (n - 3)" || f.Start != 17 || f.Params["config"] == "" {
		t.Errorf("got %#v", f)
	}
	t.must(t.session.Map(t.Context(), "raising", "seven", []byte("raise one: two\nthree"), t.schema("b binary")))
	if f := t.failure("raising"); f.Raised != "one: two\nthree" {
		t.Errorf("got %#v", f)
	}
	var f *step.Failure
	if err := t.session.Query(t.Context(), "v", "SELECT absent FROM seven", t.schema("n int")); !errors.As(err, &f) || f.Fragment != "absent" {
		t.Errorf("got %#v", err)
	}
}

func (t trial) readsExactlyTheNamedFiles() {
	folder := filepath.Join(t.TempDir(), "_x", "k=9")
	t.must(os.MkdirAll(folder, 0o755))
	names := []string{"a", "b,c.parquet", "f %20é#.parquet", "other.parquet"}
	write := exec.Command("python", append([]string{"-c", `import sys, pyarrow as pa, pyarrow.parquet as pq
for i, name in enumerate(sys.argv[1:]):
    pq.write_table(pa.table({"k": [1], "a.b c": [i]}), open(name, "wb"))`}, names...)...)
	write.Dir = folder
	t.must(write.Run())
	var locations []string
	for _, name := range names[:3] {
		locations = append(locations, filepath.Join(folder, name))
	}
	const joined = "SELECT CAST(array_join(sort_array(collect_list(a_b_c * k)), '') AS BINARY) FROM files"
	for want, named := range map[string][]string{"[012]": locations, "[]": nil} {
		t.must(t.session.Parquet(t.Context(), "files", named, t.schema("`a.b c` bigint, k bigint")))
		t.query("joined", joined, "b binary")
		t.expect("joined", want)
	}
}
