package delta

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func TestFeaturesAreRefusedByName(t *testing.T) {
	legacy := protocol{Reader: 1, Writer: 6}
	for _, c := range []struct {
		protocol               protocol
		column, property, want string
		appends                bool
	}{
		{legacy, "", "delta.appendOnly", "appendOnly", true},
		{legacy, "", "delta.enableChangeDataFeed", "changeDataFeed", true},
		{legacy, "", "delta.constraints.positive", `"positive"`, false},
		{legacy, "", "delta.enableInCommitTimestamps", "inCommitTimestamp", false},
		{legacy, `"delta.invariants":"{}"`, "", "invariants", false},
		{legacy, `"delta.generationExpression":"1"`, "", "generatedColumns", false},
		{legacy, `"delta.identity.start":1`, "", "identityColumns", false},
		{protocol{1, 7, nil, []string{"rowTracking"}}, "", "", "rowTracking", false},
		{protocol{Reader: 1, Writer: 8}, "", "", "writer version 8", false},
	} {
		tb := foreignTable(t.TempDir(), c.protocol, c.column, map[string]string{c.property: "true"})
		wantError(t, latest(tb).Writable(true), c.want)
		err := appendRows(tb, define("x bigint"), []any{1})
		if c.appends {
			must(0, err)
			err = write(tb, define("x bigint"), table.Commit{Remove: filesOf(latest(tb))})
		} else if len(must(os.ReadDir(tb.place.Location))) != 1 {
			t.Errorf("%s: something was written", c.want)
		}
		wantError(t, err, c.want)
	}
	_, err := foreignTable(t.TempDir(), withFeature("catalogManaged"), "", nil).Snapshot(ctx, table.Latest)
	wantError(t, err, "catalogManaged")
}

func TestNotNullIsEnforcedAtAnyDepth(t *testing.T) {
	tb, d := tableAt(t.TempDir()), define("x bigint, s struct<a:array<int>>")
	m := *must(reshape(nil, d)).metadata
	m.SchemaString = strings.NewReplacer(`"long","nullable":true`, `"long","nullable":false`, `"containsNull":true`, `"containsNull":false`).Replace(m.SchemaString)
	foreignCommit(tb, action{Protocol: &protocol{Reader: 1, Writer: 2}}, action{Metadata: &m})
	wantError(t, appendRows(tb, d, []any{nil, nil}), "NOT NULL")
	wantError(t, appendRows(tb, d, []any{1, []any{[]any{nil}}}), "s.a.element is declared NOT NULL")
	must(0, appendRows(tb, d, []any{1, nil}, []any{2, []any{[]any{3}}}))
}

func mappedTable(folder, mode string) *Table {
	tb := foreignTable(folder, protocol{Reader: 2, Writer: 5}, `"delta.columnMapping.id":1,"delta.columnMapping.physicalName":"col-1"`,
		map[string]string{mappingProperty: mode, maxIDProperty: "7"})
	must(0, appendRows(tb, define("x bigint"), []any{1}))
	must(0, appendRows(tb, define("x bigint, s struct<a:int>"), []any{2, []any{3}}))
	return tb
}

func TestColumnMapping(t *testing.T) {
	for mode, rename := range map[string]*strings.Replacer{
		"name": strings.NewReplacer(`"x"`, `"y"`, `"a"`, `"b"`),
		"id":   strings.NewReplacer(`"x"`, `"y"`, `"a"`, `"b"`, "col-", "other-"),
	} {
		tb := mappedTable(t.TempDir(), mode)
		m := *latest(tb).(*snapshot).metadata
		if m.Configuration[maxIDProperty] != "9" || !strings.Contains(filesOf(latest(tb))[0].Own.(origin).add.Stats, "col-1") {
			t.Errorf("got %+v", m)
		}
		m.SchemaString = rename.Replace(m.SchemaString)
		foreignCommit(tb, action{Metadata: &m})
		wantRows(t, latest(tb), []any{1, nil}, []any{2, []any{3}})
	}
}

func TestChangesOfOneBaseAgreeOnPhysicalNames(t *testing.T) {
	tb, d := mappedTable(t.TempDir(), "name"), define("x bigint, s struct<a:int>, y int, z int")
	first, second := must(tb.begin(latest(tb), d)), must(tb.begin(latest(tb), d))
	if first.metadata.SchemaString != second.metadata.SchemaString || first.storedName(2) == first.storedName(3) {
		t.Errorf("got %s and %s", first.metadata.SchemaString, second.metadata.SchemaString)
	}
}

func TestAColumnThatComesBackHasNoneOfItsOldValues(t *testing.T) {
	for _, mode := range []string{"name", "id"} {
		tb, names := mappedTable(t.TempDir(), mode), map[string]bool{}
		without := *must(tb.Snapshot(ctx, 1)).(*snapshot).metadata
		for _, columns := range []string{"x bigint, y int", "x bigint, y int", "x bigint, y string"} {
			// Another writer drops the column, which leaves the files, and the schema as it once was.
			without.Configuration = latest(tb).(*snapshot).metadata.Configuration
			foreignCommit(tb, action{Metadata: &without})
			must(0, write(tb, define(columns), table.Commit{Operation: table.Append}))
			names[latest(tb).(*snapshot).storedName(1)] = true
			for _, batch := range contents(latest(tb)) {
				if batch.Columns[1].NullCount() != batch.Rows {
					t.Errorf("%s: %s has old values", mode, columns)
				}
			}
			if strings.HasSuffix(columns, " int") {
				must(0, appendRows(tb, define(columns), []any{3, 4}))
			}
		}
		if len(names) != 3 {
			t.Errorf("%s: three columns have the names %v", mode, names)
		}
	}
}

func TestWidenedTypes(t *testing.T) {
	tb := tableAt(t.TempDir())
	must(0, appendRows(tb, define("a int, b float, c date, d decimal(4,2), e int, f int, g array<smallint>"), []any{1, float32(1.5), 1, 125, 2, 3, []any{4}}))
	m := *must(reshape(nil, define("a bigint, b double, c timestamp_ntz, d decimal(20,3), e double, f decimal(12,1), g array<int>"))).metadata
	foreignCommit(tb, action{Metadata: &m}, action{Protocol: new(withFeature("typeWidening"))})
	wantRows(t, latest(tb), []any{1, 1.5, secondsInDay * 1_000_000, 1250, 2.0, 30, []any{4}})
}

func bitmapOf(rows ...uint32) []byte {
	data := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, bitmapMagic), 1)
	return append(append(data, 0, 0, 0, 0), must(roaring.BitmapOf(rows...).ToBytes())...)
}

func encodeZ85(data []byte) (text string) {
	for word := range slices.Chunk(append(data, make([]byte, -len(data)&3)...), 4) {
		for n, unit := binary.BigEndian.Uint32(word), uint32(85*85*85*85); unit > 0; unit /= 85 {
			text += string(z85Digits[n/unit%85])
		}
	}
	return text
}

// tableWithVector holds 10, 20 and 30 in one file, of which another writer then deletes 30.
func tableWithVector(folder, storage string) *Table {
	tb := foreignTable(folder, withFeature("deletionVectors"), "", nil)
	must(0, appendRows(tb, define("x bigint"), []any{10}, []any{20}, []any{30}))
	file, data := *filesOf(latest(tb))[0].Own.(origin).add, bitmapOf(2)
	file.DeletionVector = &deletionVector{storage, encodeZ85(data), nil, int64(len(data)), 1}
	if storage == "u" {
		file.DeletionVector.PathOrInline, file.DeletionVector.Offset = "ab"+encodeZ85([]byte("0123456789abcdef")), new(int64(1))
		framed := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(data))), data...)
		location := store.Join(tb.place.Location, "ab/deletion_vector_30313233-3435-3637-3839-616263646566.bin")
		must(0, store.WriteFile(ctx, tb.place.Store, location, binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(data)), true))
	}
	foreignCommit(tb, action{Add: &file}, action{Remove: &remove{Path: file.Path, DataChange: true}})
	return tb
}

func TestDeletedRowsNeverReturn(t *testing.T) {
	for _, storage := range []string{"i", "u"} {
		tb, d := tableWithVector(t.TempDir(), storage), define("x bigint")
		whole, deleted := must(tb.Snapshot(ctx, 1)), latest(tb)
		wantRows(t, deleted, []any{10}, []any{20})
		must(0, write(tb, d, table.Commit{Operation: table.Merge, Remove: filesOf(deleted)}, contents(deleted)...))
		wantRows(t, latest(tb), []any{10}, []any{20})
		for _, earlier := range []table.Snapshot{whole, deleted, deleted} {
			must(0, write(tb, d, table.Commit{Operation: table.Restore, Add: filesOf(earlier), Remove: filesOf(latest(tb))}))
			sameRows(t, contents(latest(tb)), contents(earlier)...)
		}
		must(tb.Vacuum(ctx, table.Retention{From: 99, Since: time.Now().Add(time.Hour)}))
		wantRows(t, latest(tb), []any{10}, []any{20})
	}
}

func TestDamagedVectorIsAnError(t *testing.T) {
	tb := tableWithVector(t.TempDir(), "u")
	s := latest(tb)
	location := store.Join(tb.place.Location, must(filesOf(s)[0].Own.(origin).add.DeletionVector.path()))
	data := must(os.ReadFile(location))
	data[len(data)-6]--
	must(0, os.WriteFile(location, data, 0o600))
	_, err := batchesOf(s.Read(filesOf(s)))
	wantError(t, err, "checksum")
}

func FuzzDeletionVector(f *testing.F) {
	f.Add(bitmapOf(1, 2, 70000), uint16(3))
	runs := roaring.BitmapOf(70000)
	runs.AddRange(5, 100)
	runs.RunOptimize()
	f.Add(append(bitmapOf()[:16], must(runs.ToBytes())...), uint16(96))
	f.Add(append(bitmapOf()[:16], 0x3b, 0x30, 0, 0, 1, 0, 0, 0, 0, 0, 0), uint16(1)) // a container of no runs
	f.Fuzz(func(t *testing.T, data []byte, count uint16) {
		_, _ = (&deletionVector{StorageType: "u", PathOrInline: string(data)}).path()
		if rows, err := decodeBitmap(data, int64(count)); err == nil && (len(rows) != int(count) || !slices.IsSorted(rows)) {
			t.Errorf("got %v for %d rows", rows, count)
		}
	})
}

func FuzzLog(f *testing.F) {
	s := must(reshape(nil, define("p date, s string, d decimal(9,2), m map<string,array<struct<a:int>>>", "p")))
	file := &add{Path: "a%20b", PartitionValues: map[string]*string{"p": new("2026-01-01")}, Stats: `{"numRecords":1,"minValues":{"s":"a","d":1}}`}
	f.Add(encodeActions([]action{{Protocol: s.protocol}, {Metadata: s.metadata}, {Add: file}, {Remove: &remove{Path: "c"}}}))
	schema := must(vec.ParseSchema(checkpointSchema))
	f.Fuzz(func(t *testing.T, data []byte) {
		actions, _ := decodeActions(data)
		state := newState()
		if state.apply(0, actions); state.protocol == nil || state.metadata == nil {
			return
		}
		s, err := tableAt("/t").snapshotOf(state)
		if err != nil {
			return
		}
		_ = s.Writable(true)
		files, _ := s.Files(ctx)
		for _, file := range files {
			for _, column := range s.definition.Schema {
				if file.Stats == nil {
					continue
				}
				if bound := file.Stats(column.Name).Min; bound != nil && !bound.Type.Equal(column.Type) {
					t.Errorf("%s has a bound of type %s", column.Name, bound.Type)
				}
			}
		}
		checkpointBatch(schema, state.checkpointRows())
	})
}
