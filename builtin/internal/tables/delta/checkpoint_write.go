package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

const (
	defaultCheckpointInterval = 10
	defaultTombstoneLife      = 7 * 24 * time.Hour
	checkpointChunkRows       = 1 << 16

	vectorType       = "struct<storageType:string,pathOrInlineDv:string,offset:int,sizeInBytes:int,cardinality:bigint>"
	checkpointSchema = "protocol struct<minReaderVersion:int,minWriterVersion:int,readerFeatures:array<string>,writerFeatures:array<string>>," +
		"metaData struct<id:string,name:string,description:string,format:struct<provider:string,options:map<string,string>>," +
		"schemaString:string,partitionColumns:array<string>,configuration:map<string,string>,createdTime:bigint>," +
		"txn struct<appId:string,version:bigint,lastUpdated:bigint>," +
		"domainMetadata struct<domain:string,configuration:string,removed:boolean>," +
		"add struct<path:string,partitionValues:map<string,string>,size:bigint,modificationTime:bigint,dataChange:boolean," +
		"stats:string,tags:map<string,string>,deletionVector:" + vectorType + ">," +
		"remove struct<path:string,deletionTimestamp:bigint,dataChange:boolean,deletionVector:" + vectorType + ">"
)

// The columns of checkpointSchema.
const (
	protocolColumn = iota
	metadataColumn
	txnColumn
	domainColumn
	addColumn
	removeColumn
)

type checkpointRow struct {
	column int
	fields []any
}

// takesCheckpoints is false for a table that wants statistics as structs, whose checkpoints are left to its other writers.
func (m *metadata) takesCheckpoints() bool {
	return !m.enabled("delta.checkpoint.writeStatsAsStruct") && !strings.EqualFold(m.Configuration["delta.checkpoint.writeStatsAsJson"], "false")
}

func (m *metadata) checkpointDue(version int64) bool {
	interval, err := strconv.ParseInt(m.Configuration["delta.checkpointInterval"], 10, 64)
	if err != nil || interval < 1 {
		interval = defaultCheckpointInterval
	}
	return version > 0 && version%interval == 0 && m.takesCheckpoints()
}

// writeCheckpoint writes a classic checkpoint, which every kind of table allows.
func (t *Table) writeCheckpoint(ctx context.Context, s *state, newest bool) error {
	schema, err := vec.ParseSchema(checkpointSchema)
	if err != nil {
		return err
	}
	file, err := t.place.Store.Create(ctx, t.inLog(fmt.Sprintf("%020d.checkpoint.parquet", s.version)), true)
	if err != nil {
		return err
	}
	defer file.Abort()
	writer, err := parquet.Format().Create(file, schema, format.WriteOptions{Settings: t.place.Settings})
	if err != nil {
		return err
	}
	rows := s.checkpointRows()
	for chunk := range slices.Chunk(rows, checkpointChunkRows) {
		add, err := writer.Encode([]vec.Batch{checkpointBatch(schema, chunk)})
		if err == nil {
			err = add()
		}
		if err != nil {
			return err
		}
	}
	if err := writer.Close(); err != nil {
		return err
	}
	switch err := file.Commit(); {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil || !newest:
		return err
	}
	hint := fmt.Appendf(nil, `{"version":%d,"size":%d,"numOfAddFiles":%d}`, s.version, len(rows), len(s.files))
	return store.WriteFile(ctx, t.place.Store, t.inLog("_last_checkpoint"), hint, false)
}

func checkpointBatch(schema vec.Schema, rows []checkpointRow) vec.Batch {
	batch := vec.Batch{Rows: len(rows)}
	for i, field := range schema {
		builder := vec.NewBuilder(field.Type)
		for _, row := range rows {
			if row.column == i {
				builder.AppendValue(row.fields)
			} else {
				builder.AppendNull()
			}
		}
		batch.Columns = append(batch.Columns, builder.Finish())
	}
	return batch
}

func (s *state) checkpointRows() (rows []checkpointRow) {
	put := func(column int, fields ...any) { rows = append(rows, checkpointRow{column, fields}) }
	p, m := s.protocol, s.metadata
	put(protocolColumn, int(p.Reader), int(p.Writer), listIf(p.Reader >= featureReader, p.ReaderFeatures), listIf(p.Writer >= featureWriter, p.WriterFeatures))
	put(metadataColumn, m.ID, unlessEmpty(m.Name), unlessEmpty(m.Description), []any{m.Format.Provider, textEntries(m.Format.Options)},
		m.SchemaString, listIf(true, m.PartitionColumns), textEntries(m.Configuration), orNull(m.CreatedTime))
	for _, app := range sortedKeys(s.txns) {
		put(txnColumn, app, s.txns[app].Version, orNull(s.txns[app].LastUpdated))
	}
	for _, name := range sortedKeys(s.domains) {
		if d := s.domains[name]; !d.Removed {
			put(domainColumn, name, d.Configuration, false)
		}
	}
	for _, f := range s.live() {
		put(addColumn, f.Path, mapEntries(f.PartitionValues, orNull), f.Size, f.ModificationTime, false,
			unlessEmpty(f.Stats), textEntries(f.Tags), f.DeletionVector.fields())
	}
	expired := time.Now().Add(-m.tombstoneLife()).UnixMilli()
	for _, r := range s.tombstones {
		if r.DeletionTimestamp > expired {
			put(removeColumn, r.Path, r.DeletionTimestamp, false, r.DeletionVector.fields())
		}
	}
	return rows
}

// tombstoneLife is how long other writers' vacuums must be told of a removed file. When in doubt, it is for ever.
func (m *metadata) tombstoneLife() time.Duration {
	text, set := m.Configuration["delta.deletedFileRetentionDuration"]
	if !set {
		return defaultTombstoneLife
	}
	const forever = 100 * 365
	if span, ok := textual.ParseCalendar(text); ok && span.Months == 0 && span.Days < forever && span.Micros < forever*24*time.Hour.Microseconds() {
		return time.Duration(span.Days)*24*time.Hour + time.Duration(span.Micros)*time.Microsecond
	}
	return forever * 24 * time.Hour
}

func (d *deletionVector) fields() any {
	if d == nil {
		return nil
	}
	var offset any
	if d.Offset != nil {
		offset = int(*d.Offset)
	}
	return []any{d.StorageType, d.PathOrInline, offset, int(d.Size), d.Cardinality}
}

func orNull[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func unlessEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func listIf(present bool, texts []string) any {
	if !present {
		return nil
	}
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

func mapEntries[V any](m map[string]V, value func(V) any) []vec.Entry {
	list := make([]vec.Entry, 0, len(m))
	for _, key := range sortedKeys(m) {
		list = append(list, vec.Entry{Key: key, Value: value(m[key])})
	}
	return list
}

func textEntries(m map[string]string) []vec.Entry {
	return mapEntries(m, func(text string) any { return text })
}
