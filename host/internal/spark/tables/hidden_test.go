package tables

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weft/weft/host/plan"
)

// hidePartitions does what another writer would to partition an Iceberg table by a bucket of its first column.
func (f *fixture) hidePartitions() {
	file := slices.Max(must(filepath.Glob(filepath.Join(f.table().Place.Location, "metadata", "*.metadata.json"))))
	var metadata map[string]json.RawMessage
	must(0, json.Unmarshal(must(os.ReadFile(file)), &metadata))
	metadata["default-spec-id"], metadata["last-partition-id"] = []byte("1"), []byte("1000")
	metadata["partition-specs"] = []byte(`[{"spec-id":0,"fields":[]},
		{"spec-id":1,"fields":[{"source-id":1,"field-id":1000,"name":"id_bucket","transform":"bucket[3]"}]}]`)
	must(0, os.WriteFile(file, must(json.Marshal(metadata)), 0o600))
}

// hiddenRows counts the rows of each hidden partition.
func (f *fixture) hiddenRows() map[string]int64 {
	rows := map[string]int64{}
	for _, file := range f.files() {
		rows[file.Hidden] += file.Rows
	}
	return rows
}

func TestHiddenPartitionsHoldTheRowsOfANativeRun(t *testing.T) {
	for _, name := range []string{"append", "by key", "history"} {
		native, split := newFixture(t, 1), newFixture(t, 1)
		r := run{sync: plan.Sync{Format: "iceberg", Properties: syncs()[name]}, schema: eventSchema(), rows: events(split.random, 0)}
		same(native, split, r)
		native.hidePartitions()
		split.hidePartitions()
		for _, count := range []int{60, 5} {
			r.rows = events(split.random, count)
			same(native, split, r)
			if got, want := split.hiddenRows(), native.hiddenRows(); !maps.Equal(got, want) || len(got) != 3 || got[""] > 0 {
				t.Errorf("%s: the partitions have %v rows, want %v", name, got, want)
			}
		}
	}
}
