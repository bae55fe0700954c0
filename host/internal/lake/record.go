// Package lake finds a workspace's tables, and commits targets' rows to them. A table's own commit is the truth about it;
// the catalog is an index that can be rebuilt from the records that commits carry.
package lake

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/weft/weft/host/table"
)

const recordVersion = 1

// Record is what weft stores with each of its commits. docs/storage.md describes it.
type Record struct {
	Version int `json:"version"`
	// Name is "schema.table", and Format its format's name.
	Name   string `json:"name"`
	Format string `json:"format"`
	Owner  Owner  `json:"owner"`
	// Properties are the owner's target keys that another pipeline's reference, and maintenance, must follow.
	Properties Properties `json:"properties"`
	// Marks are by domain, pipeline, target and the node that has the watermark.
	Marks map[string]Blob `json:"marks,omitempty"`
	// Memory is the merge's own account of its remembered rows.
	Memory json.RawMessage `json:"memory,omitempty"`
	// State lists every file under StateFolder that this version needs, by its path from there.
	State []string  `json:"state,omitempty"`
	RunID string    `json:"run_id,omitempty"`
	Time  time.Time `json:"time"`
}

// StateFolder, within a table's folder, holds the files that records name.
const StateFolder = table.OwnFolder + "/state"

// Owner is the pipeline that builds a table.
type Owner struct {
	Domain   string `json:"domain"`
	Pipeline string `json:"pipeline"`
}

// Properties are a table's target keys.
type Properties struct {
	Sync        string   `json:"sync"`
	Managed     string   `json:"managed"`
	NaturalKeys []string `json:"natural_keys,omitempty"`
	SortBy      []string `json:"sort_by,omitempty"`
	// MetadataRetention is in days.
	MetadataRetention int64 `json:"metadata_retention,omitempty"`
}

// Blob is some bytes: in Data if they are few, and otherwise in a file under StateFolder.
type Blob struct {
	Data []byte `json:"data,omitempty"`
	File string `json:"file,omitempty"`
}

// RecordOf returns a snapshot's record, or nil if weft has never committed to the table.
func RecordOf(snapshot table.Snapshot) (*Record, error) {
	data := snapshot.Record()
	if data == nil {
		return nil, nil
	}
	// A later version may give any other key another shape.
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err == nil && head.Version != recordVersion {
		return nil, fmt.Errorf("weft's record in the table has version %d, and this weft reads version %d", head.Version, recordVersion)
	}
	var record Record
	if err := json.Unmarshal(data, &record); err != nil {
		return nil, fmt.Errorf("weft's record in the table is damaged: %w", err)
	}
	return &record, nil
}
