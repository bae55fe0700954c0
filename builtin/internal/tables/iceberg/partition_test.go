package iceberg_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	ice "github.com/apache/iceberg-go"

	"github.com/weft/weft/host/table"
)

func TestAnEmptyPartitionValueBoundsItsManifest(t *testing.T) {
	f, d := byPath(t), define("id int, s string, b binary", "s", "b")
	must(f.commit(nil, d, table.Commit{Operation: table.Append}, []row{{1, "", []byte{}}}, []row{{2, "a", []byte("a")}}))
	f.add(d, row{3, "", []byte{}})
	want := rowsOf(f.latest(), []table.File{f.files()[0], f.files()[2]})
	must(f.commit(f.latest(), d, table.Commit{Operation: table.Merge, Remove: f.files()[1:2]}))
	f.want(want)
	summaries := 0
	for _, list := range must(filepath.Glob(f.place.Location + "/metadata/snap-*")) {
		for _, manifest := range must(ice.ReadManifestList(bytes.NewReader(must(os.ReadFile(list))))) {
			for _, s := range manifest.Partitions() {
				if summaries++; s.ContainsNull || s.LowerBound == nil || s.UpperBound == nil {
					t.Errorf("%s has the summary %+v", list, s)
				}
			}
		}
	}
	if summaries != 10 {
		t.Errorf("found %d summaries", summaries)
	}
}
