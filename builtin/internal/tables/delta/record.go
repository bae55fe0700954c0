package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// A record is a file, written before its commit and named by the commit's txn action. Every writer carries txn actions
// into its checkpoints, so the record outlives the commit's own file, and metaData need not change.
const (
	recordApp    = "weft"
	recordFolder = table.OwnFolder + "/records"
	// recordChoices keeps apart the records of writers that race for one version.
	recordChoices = 1_000_000
)

func recordPath(number int64) string { return fmt.Sprintf("%s/%d.json", recordFolder, number) }

func (t *Table) recordLocation(number int64) string {
	return store.Join(t.place.Location, recordPath(number))
}

func (t *Table) writeRecord(ctx context.Context, version int64, record []byte) (*txn, error) {
	if len(record) > table.MaxRecordBytes {
		return nil, fmt.Errorf("%s: weft's record has %d bytes, more than the limit of %d", t.place.Name, len(record), table.MaxRecordBytes)
	}
	for tries := 3; ; tries-- {
		number := version*recordChoices + rand.Int64N(recordChoices)
		err := store.WriteFile(ctx, t.place.Store, t.recordLocation(number), record, true)
		if !errors.Is(err, fs.ErrExist) || tries == 0 {
			return &txn{AppID: recordApp, Version: number}, err
		}
	}
}

func (s *snapshot) loadRecord(ctx context.Context) (err error) {
	pointer := s.state.txns[recordApp]
	if pointer == nil {
		return nil
	}
	location := s.table.recordLocation(pointer.Version)
	s.record, err = store.ReadFile(ctx, s.table.place.Store, location, table.MaxRecordBytes)
	if errors.Is(err, fs.ErrNotExist) {
		s.recordLost = fmt.Errorf("weft's record %s is missing; a table must be copied with its folder %s. "+
			"If that is lost, move the table's folder away and build it again", location, table.OwnFolder)
		return nil
	}
	return err
}
