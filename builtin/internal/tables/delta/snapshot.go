package delta

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
)

// The tags of the files that weft writes.
const (
	// versionTag promises statistics that are true bounds, and a float's maximum only where there is no NaN.
	versionTag = "weft.version"
	statsTag   = "weft.stats"
	bucketTag  = "weft.bucket"
)

type snapshot struct {
	*shape
	table  *Table
	state  *state
	reader *datafile.Reader
	files  func() ([]table.File, error)
	record []byte
	// recordLost forbids changes, which would start again from no mark.
	recordLost error
}

// origin is a table.File's Own.
type origin struct {
	add   *add
	shape *shape
}

func (t *Table) snapshotOf(state *state) (*snapshot, error) {
	shape, err := shapeOf(state.protocol, state.metadata)
	if err != nil {
		return nil, err
	}
	s := &snapshot{shape: shape, table: t, state: state}
	s.files = sync.OnceValues(s.describeFiles)
	s.reader = &datafile.Reader{
		Layout: datafile.Layout{Place: t.place, Format: parquet.Format(), Definition: shape.definition}, Deletes: t.deletes,
	}
	if shape.mapping != "" {
		s.reader.Mappings = shape.root.mappings(shape.mapping == "id")
	}
	return s, nil
}

func (s *snapshot) Version() int64 { return s.state.version }

func (s *snapshot) Definition() table.Definition { return s.definition }

func (s *snapshot) Record() []byte { return s.record }

func (s *snapshot) Read(files []table.File) format.Dataset { return s.reader.Read(files) }

func (s *snapshot) Files(context.Context) ([]table.File, error) {
	files, err := s.files()
	return slices.Clone(files), err
}

func (s *snapshot) Writable(removing bool) error {
	err := cmp.Or(s.protocol.writable(), s.metadata.writable(removing), s.root.walk(field.writable), s.recordLost)
	if err != nil {
		return fmt.Errorf("%s cannot be changed: %w", s.table.place.Name, err)
	}
	return nil
}

func (s *snapshot) describeFiles() ([]table.File, error) {
	files, bucketing := make([]table.File, 0, len(s.state.files)), bucketing(s.definition)
	for _, live := range s.state.live() {
		file := table.File{Path: unescapePath(live.Path), Size: live.Size, Rows: countRows(live.Stats), Bucket: -1, Own: origin{live.add, s.shape}}
		err := checkPath(file.Path)
		if err == nil {
			file.Partition, err = s.parsePartition(live.PartitionValues, s.table.place.Settings.Zone)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: file %s: %w", s.table.place.Name, file.Path, err)
		}
		if number, ok := strings.CutSuffix(live.Tags[bucketTag], bucketing); ok {
			if bucket, err := strconv.Atoi(number); err == nil && bucket >= 0 && bucket < s.definition.Buckets {
				file.Bucket = bucket
			}
		}
		if live.Stats != "" {
			file.Stats = s.statsOf(live.add)
		}
		files = append(files, file)
	}
	return files, nil
}

// bucketing ends a bucket's tag, so that the number counts only while rows are dealt in the same way.
func bucketing(d table.Definition) string {
	text := fmt.Sprintf(" of %d by", d.Buckets)
	for _, name := range d.BucketBy {
		if i := d.Schema.Index(name); i >= 0 {
			text += fmt.Sprintf(" %q %s", name, d.Schema[i].Type)
		}
	}
	return text
}
