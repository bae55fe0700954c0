package folder

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// logVersion is the version of the stored form, which docs/formats/folders.md describes.
const logVersion = 1

// header starts every file of the log.
type header struct {
	LogVersion int   `json:"log_version"`
	Version    int64 `json:"version"`
	// Commit tells the commit that made Version from any other, and Table starts the names of the table's own files.
	Commit string `json:"commit"`
	Table  string `json:"table"`
	Format string `json:"format"`
	// Adopted marks a folder that a user made, and may still add files to.
	Adopted bool `json:"adopted,omitempty"`
	// Retired are the user's files that commits have removed, and that may still lie in the folder.
	Retired []string `json:"retired,omitempty"`
	Record  string   `json:"record,omitempty"`
}

// commit is what one version changes.
type commit struct {
	header
	Time       time.Time         `json:"time"`
	Operation  string            `json:"operation"`
	Summary    map[string]string `json:"summary,omitempty"`
	Definition *definition       `json:"definition,omitempty"`
	Add        []*entry          `json:"add,omitempty"`
	// Remove holds paths.
	Remove []string `json:"remove,omitempty"`
}

func (c *commit) describe() table.Version {
	return table.Version{Number: c.Version, Time: c.Time, Operation: c.Operation, Summary: c.Summary}
}

// state is a whole version, and is stored as a checkpoint. It never changes.
type state struct {
	header
	// Definitions are all that the table has had. The last is the current one.
	Definitions []*definition `json:"definitions"`
	Files       []*entry      `json:"files"`
}

// entry is a data file.
type entry struct {
	// Path is where other programs find the file, and Data its name in dataFolder.
	Path string `json:"path"`
	Data string `json:"data"`
	// Foreign marks a file that weft did not write, and InPlace one that may lie only at its Path.
	Foreign bool  `json:"foreign,omitempty"`
	InPlace bool  `json:"in_place,omitempty"`
	Size    int64 `json:"size"`
	Rows    int64 `json:"rows"`
	// Definition is the position of the one that the file was written under.
	Definition int             `json:"definition"`
	Partition  []*string       `json:"partition,omitempty"`
	Bucket     int             `json:"bucket"`
	Stats      json.RawMessage `json:"stats,omitempty"`
}

// after returns the state that a commit makes.
func (s *state) after(c *commit) *state {
	next := &state{header: c.header, Definitions: s.Definitions}
	if c.Record == "" {
		next.Record = s.Record
	}
	if c.Definition != nil {
		next.Definitions = append(slices.Clip(s.Definitions), c.Definition)
	}
	if next.Files = slices.Concat(s.Files, c.Add); len(c.Remove) > 0 {
		gone := setOf(c.Remove, func(path string) string { return path })
		kept := slices.DeleteFunc(next.Files[:len(s.Files)], func(e *entry) bool { return gone[e.Path] })
		next.Files = append(kept, c.Add...)
	}
	return next
}

func setOf[T any](items []T, key func(T) string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[key(item)] = true
	}
	return set
}

func dataOf(e *entry) string { return e.Data }

// definition is the stored form of a table.Definition.
type definition struct {
	Columns      []column          `json:"columns"`
	Required     []string          `json:"required,omitempty"`
	PartitionBy  []string          `json:"partition_by,omitempty"`
	Buckets      int               `json:"buckets,omitempty"`
	BucketBy     []string          `json:"bucket_by,omitempty"`
	IndexColumns []string          `json:"index_columns,omitempty"`
	Compression  string            `json:"compression,omitempty"`
	CSV          dialect           `json:"csv,omitzero"`
	Comment      string            `json:"comment,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// dialect is the stored form of a format.CSV.
type dialect struct {
	Delimiter       string  `json:"delimiter,omitempty"`
	Encoding        string  `json:"encoding,omitempty"`
	Decimal         string  `json:"decimal,omitempty"`
	Quote           *string `json:"quote,omitempty"`
	Escape          *string `json:"escape,omitempty"`
	Null            *string `json:"null,omitempty"`
	Header          *bool   `json:"header,omitempty"`
	SkipRows        *int    `json:"skip_rows,omitempty"`
	DateFormat      string  `json:"date_format,omitempty"`
	TimestampFormat string  `json:"timestamp_format,omitempty"`
	RecordSeparator string  `json:"record_separator,omitempty"`
}

func encodeDefinition(d table.Definition) *definition {
	stored := &definition{nil, d.Required, d.PartitionBy, d.Buckets, d.BucketBy, d.IndexColumns, d.Compression, dialect(d.CSV), d.Comment, d.Labels}
	for _, field := range d.Schema {
		stored.Columns = append(stored.Columns, column{field.Name, field.Type.SQL()})
	}
	return stored
}

func (d *definition) decode() (table.Definition, error) {
	if d == nil {
		return table.Definition{}, errDamaged
	}
	decoded := table.Definition{
		Required: d.Required, PartitionBy: d.PartitionBy, Buckets: d.Buckets, BucketBy: d.BucketBy, IndexColumns: d.IndexColumns,
		Compression: d.Compression, CSV: format.CSV(d.CSV), Comment: d.Comment, Labels: d.Labels,
	}
	for _, c := range d.Columns {
		t, err := vec.ParseType(c.Type)
		if err != nil {
			return decoded, fmt.Errorf("%w: column %q: %w", errDamaged, c.Name, err)
		}
		decoded.Schema = append(decoded.Schema, vec.Field{Name: c.Name, Type: t})
	}
	if slices.ContainsFunc(d.PartitionBy, func(name string) bool { return !slices.Contains(decoded.Schema.Names(), name) }) {
		return decoded, errDamaged
	}
	return decoded, nil
}

// sameJSON compares stored forms, in which nil and empty are alike.
func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}
