package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// action is one line of a commit, or one row of a checkpoint.
type action struct {
	CommitInfo json.RawMessage `json:"commitInfo,omitempty"`
	Protocol   *protocol       `json:"protocol,omitempty"`
	Metadata   *metadata       `json:"metaData,omitempty"`
	Txn        *txn            `json:"txn,omitempty"`
	Domain     *domain         `json:"domainMetadata,omitempty"`
	Add        *add            `json:"add,omitempty"`
	Remove     *remove         `json:"remove,omitempty"`
	ChangeData *reference      `json:"cdc,omitempty"`
	Sidecar    *reference      `json:"sidecar,omitempty"`
}

type metadata struct {
	ID               string            `json:"id"`
	Name             string            `json:"name,omitempty"`
	Description      string            `json:"description,omitempty"`
	Format           fileFormat        `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	CreatedTime      *int64            `json:"createdTime,omitempty"`
}

type fileFormat struct {
	Provider string            `json:"provider"`
	Options  map[string]string `json:"options"`
}

type txn struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated *int64 `json:"lastUpdated,omitempty"`
}

type domain struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

type add struct {
	Path             string             `json:"path"`
	PartitionValues  map[string]*string `json:"partitionValues"`
	Size             int64              `json:"size"`
	ModificationTime int64              `json:"modificationTime"`
	DataChange       bool               `json:"dataChange"`
	Stats            string             `json:"stats,omitempty"`
	Tags             map[string]string  `json:"tags,omitempty"`
	DeletionVector   *deletionVector    `json:"deletionVector,omitempty"`
}

type remove struct {
	Path                 string             `json:"path"`
	DeletionTimestamp    int64              `json:"deletionTimestamp"`
	DataChange           bool               `json:"dataChange"`
	ExtendedFileMetadata bool               `json:"extendedFileMetadata"`
	PartitionValues      map[string]*string `json:"partitionValues,omitzero"`
	Size                 int64              `json:"size"`
	DeletionVector       *deletionVector    `json:"deletionVector,omitempty"`
}

func (a *add) removal(now int64, dataChange bool) *remove {
	r := &remove{Path: a.Path, DeletionTimestamp: now, DataChange: dataChange, Size: a.Size, DeletionVector: a.DeletionVector}
	// The values are optional here, and a NULL among them breaks delta-rs's vacuum.
	if !slices.Contains(slices.Collect(maps.Values(a.PartitionValues)), nil) {
		r.ExtendedFileMetadata, r.PartitionValues = true, nonNil(a.PartitionValues)
	}
	return r
}

type reference struct {
	Path string `json:"path"`
}

func decodeActions(data []byte) ([]action, error) {
	var actions []action
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		var next action
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) && len(actions) == 0:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return actions, nil
		case err != nil:
			return nil, fmt.Errorf("action %d: %w", len(actions)+1, err)
		}
		actions = append(actions, next)
	}
}

func encodeActions(actions []action) []byte {
	var data []byte
	for _, a := range actions {
		data = append(append(data, toJSON(a)...), '\n')
	}
	return data
}

// toJSON encodes one of this package's own values, none of which can fail.
func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
