package lake

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/weft/weft/host/table"
)

// Commit makes a change's version, and then tells the catalog. A nil record leaves the table's last one in force.
func (t *Table) Commit(ctx context.Context, change table.Change, commit table.Commit, record *Record) (int64, error) {
	if record != nil {
		stamped := *record
		stamped.Version = recordVersion
		data, err := json.Marshal(stamped)
		if err != nil {
			return 0, err
		}
		if len(data) > table.MaxRecordBytes {
			return 0, fmt.Errorf("weft's record of %s has %d bytes, more than the limit of %d", t.Place.Name, len(data), table.MaxRecordBytes)
		}
		commit.Record = data
	}
	return change.Commit(ctx, commit)
}
