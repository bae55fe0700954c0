//go:build integration && unix

package host_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

const sparkSource = `[nodes.src]
type = "source"
path = "in.csv"

[nodes.typed]
type = "derive"
input = "src"
columns = [
  "cast(n AS bigint) AS id",
  "CASE n % 5 WHEN 0 THEN NULL WHEN 1 THEN 'a,\"é\"' ELSE concat('n', n, '-', turn) END AS name",
  "cast(n / 8 - 9 AS decimal(12,3)) AS price",
  "cast(n AS double) / 4 AS share",
  "n % 2 = 0 AS even",
  "date_add(date'1969-12-01', cast(n AS int)) AS day",
  "timestamp_micros(cast(n AS bigint) * 86400123000 - 864000000000) AS seen",
  "CASE (n + turn) % 3 WHEN 0 THEN NULL WHEN 1 THEN 'a b/c=%' ELSE 'north' END AS zone",
]
`

const sparkTarget = `
[nodes.%[1]s]
type = "target"
input = "typed"
table = "m.%[1]s"
format = %[1]q
sync = "merge"
natural_keys = ["id"]
partition_by = ["zone"]
`

// The second run moves every third row to another partition, so each folder has had files replaced.
func TestIntegrationSparkReadsTables(t *testing.T) {
	f, pipeline := newFeed(t, ""), sparkSource
	for name, layout := range map[string]string{
		"parquet": "buckets = 4\nindex_columns = [\"name\", \"id\"]\n", "orc": "buckets = 4\nindex_columns = [\"name\", \"id\"]\n",
		"json": "buckets = 4\n", "csv": "buckets = 4\n", "delta": "",
	} {
		pipeline += fmt.Sprintf(sparkTarget, name) + layout
	}
	f.write("p.toml", pipeline)
	for turn, stride := range []int{1, 3} {
		var rows strings.Builder
		for n := 0; n < 200; n += stride {
			fmt.Fprintf(&rows, "%d,%d\n", n, turn)
		}
		f.write("in.csv", "n,turn\n"+rows.String())
		f.ok(f.run())
	}
	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/spark_reads.py", f.warehouse+"/m").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
