package iceberg_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/tables/iceberg"
	"github.com/weft/weft/builtin/internal/tables/uniform"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
)

func byPath(t *testing.T) fixture { return open(t, iceberg.Format(), t.TempDir(), "s.t", nil) }

func TestLifeCycleByPath(t *testing.T) { lifeCycle(byPath(t)) }

func TestLifeCycleOfUniForm(t *testing.T) {
	f := open(t, uniform.Format(), t.TempDir(), "s.t", nil)
	lifeCycle(f)
	follower := open(t, iceberg.Format(), f.place.Location, "s.t", nil)
	follower.want(rowsOf(f.latest(), f.files()))
	f.refuses(follower.latest().Writable(false), "uniform")
}

func inCatalog(t *testing.T, settings map[string]string) {
	f := open(t, iceberg.Format(), t.TempDir(), "s.t", settings)
	lifeCycle(f)
	_, err := open(t, iceberg.Format(), t.TempDir(), "s.t", settings).Snapshot(ctx, table.Latest)
	f.refuses(err, "give that as its path")
	check(f.Drop(ctx))
	if check(os.RemoveAll(f.place.Location)); f.latest() != nil {
		t.Error("the dropped table is there")
	}
}

func TestLifeCycleInSQLite(t *testing.T) {
	inCatalog(t, map[string]string{"iceberg_catalog": "sqlite:" + filepath.Join(t.TempDir(), "a ?#.db")})
}

func TestUniFormRepairsItsSecondLog(t *testing.T) {
	f, d := open(t, uniform.Format(), t.TempDir(), "s.t", nil), define("id int")
	follower := open(t, iceberg.Format(), f.place.Location, "s.t", nil)
	f.add(d, row{1})
	f.add(define("id int, b int"), row{2, 2})
	check(os.Remove(f.place.Location + "/metadata/v2.metadata.json"))
	follower.want("1")
	check(f.Repair(ctx))
	follower.want("1 NULL; 2 2")
	check(os.RemoveAll(f.place.Location + "/metadata"))
	check(f.Repair(ctx))
	if follower.want("1 NULL; 2 2"); follower.latest().Version() != 1 {
		t.Errorf("the repaired version is %d", follower.latest().Version())
	}
}

func TestTheHintMayLag(t *testing.T) {
	f, d := byPath(t), define("id int")
	f.add(d, row{1})
	f.add(d, row{2})
	hint := f.place.Location + "/metadata/version-hint.text"
	check(os.WriteFile(hint, []byte("1"), 0o600))
	f.want("1; 2")
	if check(f.Repair(ctx)); string(must(os.ReadFile(hint))) != "2" {
		t.Error("the hint still lags")
	}
	first := open(t, iceberg.Format(), f.place.Location+"/metadata/v1.metadata.json", "v1", nil)
	first.want("1")
	f.refuses(first.latest().Writable(false), "one metadata file")
}

func TestACopyLeavesTheOriginalAlone(t *testing.T) {
	f, d := byPath(t), define("id int")
	f.add(d, row{1})
	copied := byPath(t)
	check(os.CopyFS(copied.place.Location, os.DirFS(f.place.Location)))
	must(copied.commit(copied.latest(), d, table.Commit{Operation: table.Overwrite, Remove: copied.files()}, []row{{2}}))
	copied.vacuumAll()
	copied.want("2")
	f.want("1")
}

func TestABucketCountsWhileItsHashIsTheSame(t *testing.T) {
	f, d := byPath(t), define("id int")
	d.Buckets, d.BucketBy = 4, []string{"id"}
	f.add(d, row{1})
	before := f.files()[0].Bucket
	file := f.place.Location + "/metadata/v1.metadata.json"
	check(os.WriteFile(file, bytes.Replace(must(os.ReadFile(file)), []byte(`"int"`), []byte(`"long"`), 1), 0o600))
	if after := f.files()[0].Bucket; before != 0 || after != -1 {
		t.Errorf("the bucket is %d, and %d once its column is widened", before, after)
	}
}

func TestMetadataStaysSmall(t *testing.T) {
	f, d := byPath(t), define("id int")
	f.add(d, row{0})
	first := f.place.Location + "/metadata/v1.metadata.json"
	limited := []byte(`"properties":{"write.metadata.previous-versions-max":"5",`)
	check(os.WriteFile(first, bytes.Replace(must(os.ReadFile(first)), []byte(`"properties":{`), limited, 1), 0o600))
	for i := range 29 {
		f.add(d, row{i})
	}
	lists := must(filepath.Glob(f.place.Location + "/metadata/snap-*"))
	for _, list := range lists {
		if manifests := must(ice.ReadManifestList(bytes.NewReader(must(os.ReadFile(list))))); len(manifests) > 12 {
			t.Fatalf("a snapshot has %d manifests", len(manifests))
		}
	}
	if kept := must(filepath.Glob(f.place.Location + "/metadata/*.json")); len(kept) != 6 || len(lists) != 30 || len(f.files()) != 30 {
		t.Errorf("%d metadata files, %d snapshots and %d data files", len(kept), len(lists), len(f.files()))
	}
}

func TestUnsupportedFeaturesAreNamed(t *testing.T) {
	for _, c := range []struct{ old, with, want string }{
		{`"format-version":2`, `"format-version":4`, "format version 4"},
		{`"format-version":2`, `"format-version":1`, "format version 1"},
		{`"format-version":2`, `"format-version":2,"novelty":[]`, "unknown key novelty"},
		{`"format-version":2`, `"format-version":2,"encryption-keys":[{}]`, "encryption"},
		{`"identity"`, `"hour"`, "transform hour"},
		{`"string"`, `"time"`, "type time"},
		{`"string"`, `"uuid"`, "type uuid"},
		{`"string"`, `"string","initial-default":"x"`, "initial-default"},
		{`"schemas":[`, `"schemas":[null,`, "not the metadata"},
	} {
		f, d := byPath(t), define("id int, name string", "id")
		f.add(d, row{1, "a"})
		file := f.place.Location + "/metadata/v1.metadata.json"
		check(os.WriteFile(file, []byte(strings.Replace(string(must(os.ReadFile(file))), c.old, c.with, 1)), 0o600))
		snapshot, err := f.Snapshot(ctx, table.Latest)
		if err == nil {
			_, err = f.Begin(ctx, snapshot, d)
		}
		f.refuses(err, c.want)
	}
	f := byPath(t)
	f.refuses(iceberg.Check(f.place, define("i array<interval day>")), "interval day")
	f.refuses(iceberg.Check(f.place, define("a decimal(3,1), b decimal(30,1), c int", "a", "b")), "two types of decimal")
}

func (f fixture) deleteFile(name string, content ice.ManifestEntryContent, kind ice.FileFormat, rows int, data []byte) *ice.DataFileBuilder {
	location := f.place.Location + "/data/" + name
	check(os.WriteFile(location, data, 0o600))
	return must(ice.NewDataFileBuilder(*ice.UnpartitionedSpec, content, "file:"+location, kind, nil, nil, nil, int64(rows), int64(len(data))))
}

func parquetOf(columns string, mappings []format.Mapping, rows ...row) []byte {
	var out bytes.Buffer
	schema := define(columns).Schema
	fill(must(parquet.Format().Create(&out, schema, format.WriteOptions{Mappings: mappings})), schema, rows)
	return out.Bytes()
}

func TestDeletedRowsStayDeleted(t *testing.T) {
	for name, deletes := range map[string]func(f fixture, uri string) (int, ice.DataFile){
		"position": func(f fixture, uri string) (int, ice.DataFile) {
			data := parquetOf("file_path string, pos bigint", []format.Mapping{{ID: 2147483546}, {ID: 2147483545}}, row{"file:/other", 0}, row{uri, 2})
			return 2, f.deleteFile("d.parquet", ice.EntryContentPosDeletes, ice.ParquetFile, 2, data).Build()
		},
		"equality": func(f fixture, _ string) (int, ice.DataFile) {
			data := parquetOf("renamed string", []format.Mapping{{ID: 2}}, row{nil}, row{"z"})
			return 2, f.deleteFile("d.parquet", ice.EntryContentEqDeletes, ice.ParquetFile, 2, data).EqualityFieldIDs([]int{2}).Build()
		},
		"vector": func(f fixture, uri string) (int, ice.DataFile) {
			bitmap := dv.NewRoaringPositionBitmap()
			bitmap.Set(2)
			blob := must(dv.SerializeDV(bitmap))
			data := binary.BigEndian.AppendUint64(append([]byte("PFA1"), blob...), 0)
			return 3, f.deleteFile("d.puffin", ice.EntryContentPosDeletes, ice.PuffinFile, 1, data).
				ReferencedDataFile(uri).ContentOffset(4).ContentSizeInBytes(int64(len(blob))).Build()
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, d := byPath(t), define("id int, name string")
			f.add(d, row{10, "a"}, row{20, ""}, row{30, nil})
			version, file := deletes(f, "file://"+f.place.Location+"/"+f.files()[0].Path)
			check(f.Table.(*iceberg.Table).CommitDeletes(ctx, version, file))
			f.vacuumAll()
			if f.want("10 'a'; 20 ''"); f.latest().Record() == nil {
				t.Error("the record went with its snapshot")
			}
			f.add(d, row{40, nil})
			f.want("10 'a'; 20 ''; 40 NULL")
			_, err := f.commit(f.latest(), d, table.Commit{Operation: table.Restore})
			f.refuses(err, "delete files")
			must(f.commit(f.latest(), d, table.Commit{Operation: table.Merge, Remove: f.files()[:1]}, []row{{10, "b"}, {20, ""}}))
			f.vacuumAll()
			f.want("10 'b'; 20 ''; 40 NULL")
			if left := must(filepath.Glob(f.place.Location + "/data/d.*")); left != nil {
				t.Errorf("%v applies to nothing, and is kept", left)
			}
		})
	}
}
