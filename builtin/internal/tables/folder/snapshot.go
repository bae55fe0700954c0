package folder

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

type snapshot struct {
	table  *folder
	logged *state
	// live differs from the logged files by what the user has done to an adopted folder since.
	live []*entry
	// unlogged marks the version 0 of a user's folder that has no log.
	unlogged bool
	modified time.Time
	// retired are those of the logged ones that still lie in the folder.
	retired     []string
	definitions []table.Definition
}

func (s *snapshot) prepare() error {
	for _, stored := range s.logged.Definitions {
		d, err := stored.decode()
		if err != nil {
			return fmt.Errorf("%s: %w", s.table.place.Name, err)
		}
		s.definitions = append(s.definitions, d)
	}
	isLost := func(e *entry) bool { return e.Definition < 0 || e.Definition >= len(s.definitions) }
	if len(s.definitions) == 0 || slices.ContainsFunc(s.live, isLost) {
		return fmt.Errorf("%s: %w: a definition is missing", s.table.place.Name, errDamaged)
	}
	return nil
}

func (s *snapshot) Version() int64 { return s.logged.Version }

func (s *snapshot) Definition() table.Definition { return s.definitions[len(s.definitions)-1] }

func (s *snapshot) Writable(bool) error { return nil }

func (s *snapshot) Record() []byte {
	if s.logged.Record == "" {
		return nil
	}
	return []byte(s.logged.Record)
}

func typeOf(d table.Definition, name string) (vec.Type, bool) {
	i := slices.IndexFunc(d.Schema, func(field vec.Field) bool { return field.Name == name })
	if i < 0 {
		return vec.Type{}, false
	}
	return d.Schema[i].Type, true
}

func (s *snapshot) Files(context.Context) ([]table.File, error) {
	d, files := s.Definition(), make([]table.File, len(s.live))
	for i, e := range s.live {
		own := s.definitions[e.Definition]
		file := table.File{Path: e.Path, Size: e.Size, Rows: e.Rows, Bucket: -1, Own: e, Stats: decodeStats(e.Stats, own)}
		if own.Buckets == d.Buckets && slices.Equal(own.BucketBy, d.BucketBy) {
			file.Bucket = e.Bucket
		}
		if file.Partition = make([]any, len(d.PartitionBy)); len(e.Partition) != len(d.PartitionBy) {
			return nil, fmt.Errorf("%s: %w: the partition of %s is missing", s.table.place.Name, errDamaged, e.Path)
		}
		for j, text := range e.Partition {
			if text == nil {
				continue
			}
			t, _ := typeOf(d, d.PartitionBy[j])
			var err error
			if file.Partition[j], err = datafile.ParsePartition(t, *text, time.UTC); err != nil {
				return nil, fmt.Errorf("%s: %w", s.table.at(e.Path), err)
			}
		}
		files[i] = file
	}
	return files, nil
}

func (s *snapshot) Read(files []table.File) format.Dataset {
	return (&datafile.Reader{Layout: s.table.layout(s.Definition()), Open: s.open}).Read(files)
}

func (s *snapshot) open(ctx context.Context, file table.File, projection format.Projection) (format.Dataset, error) {
	t := s.table
	e, ok := file.Own.(*entry)
	if !ok || e.Definition >= len(s.definitions) {
		return nil, fmt.Errorf("%s is not a file of this version of %s", file.Path, t.place.Name)
	}
	own := s.definitions[e.Definition]
	options := format.ReadOptions{Settings: t.place.Settings}
	options.Schema = slices.DeleteFunc(slices.Clone(own.Schema), func(field vec.Field) bool { return slices.Contains(own.PartitionBy, field.Name) })
	if !t.format.Untyped {
		options.Schema = nil
	}
	if !e.Foreign {
		options.CSV = asWritten(own.CSV)
	}
	source := format.File{Store: dataStore{t.place.Store, t.at(dataFolder + "/" + e.Data), e.InPlace}, Location: t.at(e.Path), Name: t.at(e.Path)}
	return datafile.Project(ctx, t.format, source, projection, options)
}

// asWritten fills in the writer's defaults, so that the reader guesses nothing.
func asWritten(csv format.CSV) format.CSV {
	csv.Delimiter, csv.Encoding, csv.Decimal = cmp.Or(csv.Delimiter, ","), cmp.Or(csv.Encoding, "utf-8"), cmp.Or(csv.Decimal, ".")
	csv.Header, csv.SkipRows = cmp.Or(csv.Header, new(true)), new(0)
	return csv
}

// dataStore opens one data file by its published location, from wherever a commit cannot take it away.
type dataStore struct {
	store.Store
	data    string
	inPlace bool
}

func (s dataStore) Open(ctx context.Context, published string) (store.File, error) {
	file, err := s.Store.Open(ctx, s.data)
	if s.inPlace && isMissing(err) {
		if file, err = s.Store.Open(ctx, published); isMissing(err) {
			if retired, err := s.Store.Open(ctx, s.data); !isMissing(err) {
				return retired, err
			}
		}
	}
	return file, err
}

// columnStats is the stored form of a table.Stats.
type columnStats struct {
	Min   *string `json:"min,omitempty"`
	Max   *string `json:"max,omitempty"`
	Nulls int64   `json:"nulls,omitempty"`
	NaN   bool    `json:"nan,omitempty"`
}

// encodeStats leaves out the bounds that CSV's patterns may round past.
func encodeStats(file table.File, d table.Definition) (json.RawMessage, error) {
	spell := func(bound *vec.Column) *string {
		if bound == nil || bound.Type.IsInterval() || (bound.Type.Kind == vec.Date && d.CSV.DateFormat != "") ||
			((bound.Type.Kind == vec.Timestamp || bound.Type.Kind == vec.TimestampNTZ) && d.CSV.TimestampFormat != "") {
			return nil
		}
		if text := datafile.PartitionText(bound.Type, bound.Value(0), time.UTC); utf8.ValidString(text) {
			return &text
		}
		return nil
	}
	columns := make([]columnStats, len(d.Schema))
	for i, field := range d.Schema {
		stats := file.Stats(field.Name)
		columns[i] = columnStats{spell(stats.Min), spell(stats.Max), stats.Nulls, !stats.NoNaN}
	}
	return json.Marshal(columns)
}

// decodeStats decodes on first use. What cannot be decoded is not known.
func decodeStats(data json.RawMessage, d table.Definition) func(string) table.Stats {
	if data == nil {
		return nil
	}
	decode := sync.OnceValue(func() (columns []columnStats) {
		if json.Unmarshal(data, &columns) != nil {
			return nil
		}
		return columns
	})
	return func(name string) table.Stats {
		i := slices.IndexFunc(d.Schema, func(field vec.Field) bool { return field.Name == name })
		if i < 0 || i >= len(decode()) {
			return table.Stats{}
		}
		c, t := decode()[i], d.Schema[i].Type
		parse := func(text *string) *vec.Column {
			if text != nil {
				if value, err := datafile.ParsePartition(t, *text, time.UTC); err == nil {
					return vec.Of(t, value)
				}
			}
			return nil
		}
		return table.Stats{Min: parse(c.Min), Max: parse(c.Max), Nulls: c.Nulls, NullsKnown: true, NoNaN: !c.NaN}
	}
}
