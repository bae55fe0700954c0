package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/weft/weft/host/table"
)

// Keys of a snapshot's summary. The table's properties repeat the last noteKey, with its snapshot's sequence number, so
// that it outlives that snapshot.
const (
	noteKey       = "weft.note"
	sequenceKey   = "weft.note-sequence"
	operationKey  = "weft.operation"
	timeKey       = "weft.time"
	summaryPrefix = "weft.summary."
)

// Table properties.
const (
	commentProperty = "comment"
	labelPrefix     = "label."
	mappingProperty = "schema.name-mapping.default"
)

const (
	noteVersion = 1
	noteFolder  = table.OwnFolder + "/notes"
)

// note is what a commit stores that Iceberg has no place for, or keeps no history of. It is a file of its own, as every
// commit rewrites all the summaries.
type note struct {
	Version      int               `json:"version"`
	Record       *string           `json:"record,omitempty"`
	SpecID       int               `json:"spec_id"`
	Buckets      int               `json:"buckets,omitempty"`
	BucketBy     []string          `json:"bucket_by,omitempty"`
	IndexColumns []string          `json:"index_columns,omitempty"`
	Compression  string            `json:"compression,omitempty"`
	Comment      string            `json:"comment,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
}

// notePath returns the path of the last note at or before a snapshot, or "".
func (m *metadata) notePath(entry *snapshotEntry) string {
	if entry == nil {
		return ""
	}
	oldest := entry
	for _, oldest = range m.ancestors(entry.ID) {
		if path := oldest.Summary[noteKey]; path != "" {
			return path
		}
	}
	if sequence, err := strconv.ParseInt(m.Properties[sequenceKey], 10, 64); err == nil && sequence < oldest.Sequence {
		return m.Properties[noteKey]
	}
	return ""
}

func (f *folder) readNote(ctx context.Context, path string) (n note, err error) {
	// Escaping can make a record six times as long.
	data, err := f.read(ctx, f.location(noteFolder+"/"+baseName(path)), 8*table.MaxRecordBytes)
	if err != nil {
		return n, fmt.Errorf("reading weft's record: %w", err)
	}
	if err := json.Unmarshal(data, &n); err != nil {
		return n, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if n.Version != noteVersion {
		return n, fmt.Errorf("%s has version %d, and this weft reads version %d", path, n.Version, noteVersion)
	}
	return n, nil
}
