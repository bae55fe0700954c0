package delta

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/weft/weft/host/table"
)

type commitInfo struct {
	Timestamp  int64                      `json:"timestamp"`
	Operation  string                     `json:"operation"`
	Parameters map[string]any             `json:"operationParameters"`
	Metrics    map[string]json.RawMessage `json:"operationMetrics,omitempty"`
	Engine     string                     `json:"engineInfo"`
	// ID makes each commit's bytes its own, so that reading it back tells who wrote it.
	ID   string   `json:"txnId"`
	Weft *ownInfo `json:"weft,omitempty"`
}

type ownInfo struct {
	Version   int               `json:"version"`
	Operation table.Operation   `json:"operation"`
	Summary   map[string]string `json:"summary,omitempty"`
}

// describe names a commit both as weft does, and as Delta's other writers would.
func describe(commit table.Commit, id string) commitInfo {
	info := commitInfo{
		Timestamp: commit.Time.UnixMilli(), Operation: "WRITE", Parameters: map[string]any{}, Engine: "weft", ID: id,
		Weft: &ownInfo{storedVersion, commit.Operation, commit.Summary},
	}
	if commit.Time.IsZero() {
		info.Timestamp = time.Now().UnixMilli()
	}
	switch commit.Operation {
	case table.Append:
		info.Parameters["mode"] = "Append"
	case table.Overwrite, table.InsertOverwrite:
		info.Parameters["mode"] = "Overwrite"
	case table.Merge:
		info.Operation = "MERGE"
	case table.Restore:
		info.Operation = "RESTORE"
	case table.Compact:
		info.Operation = "OPTIMIZE"
	}
	return info
}

// History returns the versions that the log can still rebuild.
func (t *Table) History(ctx context.Context) ([]table.Version, error) {
	l, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	if l.latest < 0 {
		return nil, fmt.Errorf("%s: %w", t.place.Name, table.ErrNoTable)
	}
	var versions []table.Version
	from := l.oldest()
	if _, ok := l.commits[from]; !ok {
		versions, from = append(versions, table.Version{Number: from}), from+1
	}
	err = t.eachCommit(ctx, from, l.latest, func(number int64, actions []action) {
		version := table.Version{Number: number, Time: l.commits[number].Modified.UTC()}
		for _, a := range actions {
			if a.CommitInfo != nil {
				readInfo(a.CommitInfo, &version)
			}
		}
		versions = append(versions, version)
	})
	return versions, err
}

func readInfo(data []byte, version *table.Version) {
	var info commitInfo
	_ = json.Unmarshal(data, &info) // it may hold any JSON, and what fits is kept
	if info.Timestamp != 0 {
		version.Time = time.UnixMilli(info.Timestamp).UTC()
	}
	if info.Weft != nil {
		version.Operation, version.Summary = string(info.Weft.Operation), info.Weft.Summary
		return
	}
	version.Operation, version.Summary = info.Operation, map[string]string{}
	for name, raw := range info.Metrics {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		version.Summary[name] = text
	}
}
