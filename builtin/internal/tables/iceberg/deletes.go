package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// The field ids of a position delete file.
const (
	pathID     = 2147483546
	positionID = 2147483545
)

// scope is the data files that a delete file may apply to: one, those of a partition, or with neither all.
type scope struct{ path, partition string }

type deleteIndex map[scope][]ice.ManifestEntry

func isVector(file ice.DataFile) bool {
	return file.ContentType() == ice.EntryContentPosDeletes && strings.EqualFold(string(file.FileFormat()), string(ice.PuffinFile))
}

func (d deleteIndex) add(s *snapshot, entry ice.ManifestEntry) {
	var key scope
	file := entry.DataFile()
	if referenced := file.ReferencedDataFile(); referenced != nil {
		key.path = s.path(s.meta, *referenced)
	} else if spec := s.meta.spec(int(file.SpecID())); spec == nil || !spec.IsUnpartitioned() {
		key.partition = partitionKey(file)
	}
	d[key] = append(d[key], entry)
}

// of returns the delete files that apply to a data file. Equality deletes spare the rows of their own commit.
func (d deleteIndex) of(path string, data ice.ManifestEntry) (files []ice.DataFile) {
	for _, entry := range slices.Concat(d[scope{path: path}], d[scope{partition: partitionKey(data.DataFile())}], d[scope{}]) {
		byPosition := entry.DataFile().ContentType() == ice.EntryContentPosDeletes
		if entry.SequenceNum() > data.SequenceNum() || byPosition && entry.SequenceNum() == data.SequenceNum() {
			files = append(files, entry.DataFile())
		}
	}
	return files
}

// equality is the keys of one delete file, and where their columns are in a batch.
type equality struct {
	columns []int
	keys    map[string]struct{}
}

func (s *snapshot) deletesOf(ctx context.Context, file table.File) (deletes datafile.Deletes, err error) {
	var equalities []equality
	for _, source := range ownOf(file).deletes {
		var positions []int64
		switch {
		case isVector(source):
			positions, err = s.readVector(ctx, source)
		case source.ContentType() == ice.EntryContentPosDeletes:
			var byPath map[string][]int64
			byPath, err = s.positions.get(source.FilePath(), func() (map[string][]int64, error) { return s.readPositions(ctx, source) })
			positions = byPath[file.Path]
		default:
			var e equality
			e, err = s.readEquality(ctx, source)
			for i, position := range e.columns {
				if !slices.Contains(deletes.Columns, position) {
					deletes.Columns = append(deletes.Columns, position)
				}
				e.columns[i] = slices.Index(deletes.Columns, position)
			}
			equalities = append(equalities, e)
		}
		if err != nil {
			return deletes, fmt.Errorf("the delete file %s: %w", source.FilePath(), err)
		}
		deletes.Positions = append(deletes.Positions, positions...)
	}
	slices.Sort(deletes.Positions)
	if deletes.Positions = slices.Compact(deletes.Positions); equalities != nil {
		deletes.Keep = func(batch vec.Batch) ([]int32, error) { return unequalRows(batch, equalities), nil }
	}
	return deletes, nil
}

func unequalRows(batch vec.Batch, equalities []equality) []int32 {
	gone := make([]bool, batch.Rows)
	for _, e := range equalities {
		eachKey(batch.Pick(e.columns), func(row int, key []byte) {
			if _, ok := e.keys[string(key)]; ok {
				gone[row] = true
			}
		})
	}
	rows := make([]int32, 0, batch.Rows)
	for row := range gone {
		if !gone[row] {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func eachKey(batch vec.Batch, use func(row int, key []byte)) {
	encoders := make([]func([]byte, int) []byte, len(batch.Columns))
	for i, column := range batch.Columns {
		encoders[i] = vec.KeyEncoder(column)
	}
	var key []byte
	for row := range batch.Rows {
		key = key[:0]
		for _, encode := range encoders {
			key = encode(key, row)
		}
		use(row, key)
	}
}

func (s *snapshot) eachDelete(ctx context.Context, source ice.DataFile, projection format.Projection, use func(vec.Batch) error) error {
	located, err := datafile.Locate(ctx, s.reader.Place, s.path(s.meta, source.FilePath()))
	if err != nil {
		return err
	}
	rows, err := datafile.Project(ctx, s.reader.Format, located, projection, format.ReadOptions{Settings: s.place.Settings})
	if err != nil {
		return err
	}
	return format.Each(ctx, rows, format.Request{Columns: format.AllColumns(projection.Schema)}, use)
}

func (s *snapshot) readEquality(ctx context.Context, source ice.DataFile) (e equality, err error) {
	var projection format.Projection
	for _, id := range source.EqualityFieldIDs() {
		i := s.position(id)
		if i < 0 {
			return e, fmt.Errorf("weft does not support equality deletes by a nested or dropped field (id %d)", id)
		}
		e.columns, projection.Mappings = append(e.columns, i), append(projection.Mappings, s.reader.Mappings[i])
	}
	if projection.Schema = s.definition.Schema.Pick(e.columns); e.columns == nil {
		return e, errors.New("it names no equality field")
	}
	e.keys, err = s.keys.get(source.FilePath(), func() (map[string]struct{}, error) {
		keys := map[string]struct{}{}
		return keys, s.eachDelete(ctx, source, projection, func(batch vec.Batch) error {
			eachKey(batch, func(_ int, key []byte) { keys[string(key)] = struct{}{} })
			return nil
		})
	})
	return e, err
}

func (s *snapshot) readPositions(ctx context.Context, source ice.DataFile) (map[string][]int64, error) {
	projection := format.Projection{
		Schema:   vec.Schema{{Name: "file_path", Type: vec.String.Type()}, {Name: "pos", Type: vec.Int64.Type()}},
		Mappings: []format.Mapping{{ID: pathID}, {ID: positionID}},
	}
	byPath := map[string][]int64{}
	var uri, path string
	return byPath, s.eachDelete(ctx, source, projection, func(batch vec.Batch) error {
		if batch.Columns[0].NullCount()+batch.Columns[1].NullCount() > 0 {
			return errors.New("a row lacks its file_path or pos")
		}
		uris := batch.Columns[0].Strings()
		for row, position := range vec.Values[int64](batch.Columns[1]) {
			if uris.At(row) != uri {
				uri = strings.Clone(uris.At(row))
				path = s.path(s.meta, uri)
			}
			byPath[path] = append(byPath[path], position)
		}
		return nil
	})
}

// readVector reads a Puffin blob: its length, a magic number, a 64-bit Roaring bitmap and a checksum.
func (s *snapshot) readVector(ctx context.Context, source ice.DataFile) ([]int64, error) {
	const magic, frame, maxPositions = "\xd1\xd3\x39\x64", 12, 1 << 31
	located, err := datafile.Locate(ctx, s.reader.Place, s.path(s.meta, source.FilePath()))
	if err != nil {
		return nil, err
	}
	file, err := located.Store.Open(ctx, located.Location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	damaged := errors.New("its deletion vector is damaged")
	offset, size := source.ContentOffset(), source.ContentSizeInBytes()
	if source.ReferencedDataFile() == nil || offset == nil || size == nil || *size < frame || *size > file.Size() {
		return nil, damaged
	}
	blob := make([]byte, *size)
	if _, err := io.ReadFull(io.NewSectionReader(file, *offset, *size), blob); err != nil {
		return nil, err
	}
	body, bitmap := blob[4:len(blob)-4], roaring64.New()
	if string(body[:4]) != magic || crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(blob[len(blob)-4:]) ||
		len(body) < frame || binary.LittleEndian.Uint64(body[4:]) > uint64(len(body)) {
		return nil, damaged
	}
	if _, err := bitmap.ReadFrom(bytes.NewReader(body[4:])); err != nil || bitmap.GetCardinality() != uint64(source.Count()) || source.Count() > maxPositions {
		return nil, damaged
	}
	positions := make([]int64, 0, source.Count())
	for position := range roaring64.Values(bitmap) {
		positions = append(positions, int64(position))
	}
	return positions, nil
}
