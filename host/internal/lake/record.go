// Package lake finds a workspace's tables, and commits targets' rows to them. A table's own commit is the truth about it;
// the catalog is an index that can be rebuilt from the records that commits carry.
package lake

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/weft/weft/host/format"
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
	// Side marks a history or quarantine table, to which any pipeline may add.
	Side bool `json:"side,omitempty"`
	// Made names the columns that took values of another type.
	Made []string `json:"made,omitempty"`
	// Properties are the owner's target keys that another pipeline's reference, and maintenance, must follow.
	Properties Properties `json:"properties"`
	// Marks are by "domain/pipeline/node", of the node that has the watermark.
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

// Properties are plan.Properties as they are stored.
type Properties struct {
	Mode              table.Operation   `json:"sync"`
	Managed           string            `json:"managed"`
	NaturalKeys       []string          `json:"natural_keys,omitempty"`
	SequenceBy        string            `json:"sequence_by,omitempty"`
	SCD2              bool              `json:"scd2,omitempty"`
	Granularity       string            `json:"granularity,omitempty"`
	NonSCD2Columns    []string          `json:"non_scd2_columns,omitempty"`
	DeleteColumn      string            `json:"delete_column,omitempty"`
	HardDelete        bool              `json:"hard_delete,omitempty"`
	DeleteMissing     bool              `json:"delete_missing,omitempty"`
	RowID             bool              `json:"row_id,omitempty"`
	PartitionBy       []string          `json:"partition_by,omitempty"`
	SortBy            []string          `json:"sort_by,omitempty"`
	Buckets           int               `json:"buckets,omitempty"`
	BucketBy          []string          `json:"bucket_by,omitempty"`
	HiveCompatible    bool              `json:"hive_compatible,omitempty"`
	IndexColumns      []string          `json:"index_columns,omitempty"`
	Compression       string            `json:"compression,omitempty"`
	CSV               *format.CSV       `json:"csv,omitempty"`
	MetadataRetention int64             `json:"metadata_retention,omitempty"`
	Comment           string            `json:"comment,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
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
