package merge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

const (
	memoryVersion = 1
	memorySuffix  = ".remembered" // other programs take any *.parquet under a table for data
	stateFolder   = table.OwnFolder + "/state"
)

// memory is the Parquet files of a table's remembered rows.
type memory struct {
	job     *Job
	listed  listing
	created []*memoryWriter
	// adopted names the files that tasks wrote.
	adopted []string
}

// listing is Result.Memory.
type listing struct {
	Version int          `json:"version"`
	Files   []memoryFile `json:"files"`
}

type memoryFile struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
	Size int64  `json:"size"`
	// Keys is by column.
	Keys map[string]bounds `json:"keys,omitempty"`
}

func openMemory(job *Job) (*memory, error) {
	m := &memory{job: job}
	if len(job.Memory) == 0 {
		return m, nil
	}
	err := json.Unmarshal(job.Memory, &m.listed)
	switch {
	case m.listed.Version > memoryVersion:
		return nil, fmt.Errorf("the table's remembered rows have version %d, and this weft reads version %d", m.listed.Version, memoryVersion)
	case err != nil:
		return nil, fmt.Errorf("the table's list of remembered rows is damaged: %w", err)
	}
	for _, file := range m.listed.Files {
		if strings.ContainsAny(file.Name, `/\`) {
			return nil, fmt.Errorf("the table's list of remembered rows is damaged: %q is not a file's name", file.Name)
		}
	}
	return m, nil
}

func (m *memory) files() []table.File {
	files := make([]table.File, len(m.listed.Files))
	for i, file := range m.listed.Files {
		files[i] = m.describe(file)
	}
	return files
}

func (m *memory) describe(file memoryFile) table.File {
	schema := m.job.Definition.Schema
	return table.File{Path: file.Name, Size: file.Size, Rows: file.Rows, Own: file, Stats: func(column string) table.Stats {
		return file.Keys[column].stats(schema[schema.Index(column)].Type)
	}}
}

func (m *memory) location(name string) string {
	return store.Join(m.job.Place.Location, stateFolder, name)
}

func (m *memory) parquet() (format.Format, error) {
	at := slices.IndexFunc(m.job.Place.Formats, func(f format.Format) bool { return f.Name == "parquet" })
	if at < 0 {
		return format.Format{}, errors.New("this merge remembers rows in Parquet files, and the registry has no such format")
	}
	return m.job.Place.Formats[at], nil
}

func (m *memory) read(ctx context.Context, file table.File) (format.Dataset, error) {
	parquet, err := m.parquet()
	if err != nil {
		return nil, err
	}
	location := m.location(file.Path)
	dataset, err := parquet.Open(ctx, format.File{Store: m.job.Place.Store, Location: location, Name: location},
		format.ReadOptions{Settings: m.job.Place.Settings})
	if err != nil {
		return nil, fmt.Errorf("reading the rows that the merge remembers: %w", err)
	}
	return dataset, nil
}

func (m *memory) create(ctx context.Context, _ table.Slot) (table.FileWriter, error) {
	parquet, err := m.parquet()
	if err != nil {
		return nil, err
	}
	w := newMemoryWriter(m, uuid.NewString()+memorySuffix)
	if w.file, err = m.job.Place.Store.Create(ctx, m.location(w.about.Name), false); err != nil {
		return nil, err
	}
	m.created = append(m.created, w)
	w.Writer, err = parquet.Create(w, m.job.Definition.Schema.Pick(w.columns), format.WriteOptions{Settings: m.job.Place.Settings})
	return w, err
}

// abort leaves what it cannot delete to a vacuum.
func (m *memory) abort(ctx context.Context) {
	for _, w := range m.created {
		w.file.Abort()
		_ = m.job.Place.Store.Delete(ctx, m.location(w.about.Name))
	}
	for _, name := range m.adopted {
		_ = m.job.Place.Store.Delete(ctx, m.location(name))
	}
	m.created, m.adopted = nil, nil
}

// after returns the listing once files are added and removed, and the names in it.
func (m *memory) after(added, removed []table.File) (data json.RawMessage, names []string, err error) {
	gone := map[string]bool{}
	for _, file := range removed {
		gone[file.Path] = true
	}
	next := listing{Version: memoryVersion}
	for _, file := range append(m.files(), added...) {
		if !gone[file.Path] {
			next.Files, names = append(next.Files, file.Own.(memoryFile)), append(names, file.Path)
		}
	}
	if len(names) > 0 {
		data, err = json.Marshal(next)
	}
	return data, names, err
}
