package merge

import (
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// What passes between a Lead and its Shares travels as JSON, between programs of one release. It is never stored.

// Brief is what a Share is told.
type Brief struct {
	// Run tells the attempts of this change from those of others.
	Run         string
	Truncations []int64
	// Input says that the task's rows are the target's input, which no earlier task has counted.
	Input bool
	// Numbered says that the rows to write end in the name of their slot and a number that orders them.
	Numbered bool
}

// Files are some of the stored or of the remembered files, numbered from First.
type Files struct {
	Remembered bool
	First      int
	Paths      [][]byte
}

// Report is what one attempt of a task did.
type Report struct {
	Attempt string
	// Rows and Bytes measure the input.
	Rows, Bytes int64
	Counts      rules.Counts
	Stored      []sentFile   `json:",omitempty"`
	Remembered  []memoryFile `json:",omitempty"`
	// Rewritten are the numbers of the files that go.
	Rewritten []int `json:",omitempty"`
	// Slots, Ends and Nulls say where the input's keys may lie. The last two are by key column.
	Slots []string `json:",omitempty"`
	Ends  [][]byte `json:",omitempty"`
	Nulls []bool   `json:",omitempty"`
	// Refusal is why the rows of RefusedKey, the task's least such key, cannot be merged.
	Refusal    string   `json:",omitempty"`
	RefusedKey [][]byte `json:",omitempty"`
}

// sentFile is a table.File without its Own. Values are packed, and nil where there is none.
type sentFile struct {
	Path, Hidden []byte
	Size, Rows   int64
	Partition    [][]byte
	Bucket       int
	Stats        []sentStats
	// Rank orders the files of different slots.
	Rank int64
}

type sentStats struct {
	Min, Max          []byte `json:",omitempty"`
	Nulls             int64  `json:",omitempty"`
	NullsKnown, NoNaN bool   `json:",omitempty"`
}

func packValue(c *vec.Column) []byte {
	if c == nil {
		return nil
	}
	return spill.Pack(c)
}

func unpackValue(data []byte, t vec.Type) *vec.Column {
	if len(data) == 0 {
		return nil
	}
	return spill.Unpack(data, t, 1)
}

func (l *layout) send(file table.File) sentFile {
	sent := sentFile{Path: []byte(file.Path), Hidden: []byte(file.Hidden), Size: file.Size, Rows: file.Rows, Bucket: file.Bucket}
	for i, column := range l.partitions {
		sent.Partition = append(sent.Partition, spill.Pack(vec.Of(l.schema[column].Type, file.Partition[i])))
	}
	for i := 0; i < len(l.schema) && file.Stats != nil; i++ {
		s := file.Stats(l.schema[i].Name)
		sent.Stats = append(sent.Stats, sentStats{packValue(s.Min), packValue(s.Max), s.Nulls, s.NullsKnown, s.NoNaN})
	}
	return sent
}

func (l *layout) receive(sent sentFile) table.File {
	file := table.File{
		Path: string(sent.Path), Hidden: string(sent.Hidden), Size: sent.Size, Rows: sent.Rows, Bucket: sent.Bucket,
		Partition: make([]any, len(l.partitions)),
	}
	for i, column := range l.partitions {
		file.Partition[i] = spill.Unpack(sent.Partition[i], l.schema[column].Type, 1).Value(0)
	}
	if sent.Stats != nil {
		file.Stats = func(column string) table.Stats {
			at := l.schema.Index(column)
			if at < 0 {
				return table.Stats{}
			}
			s, t := sent.Stats[at], l.schema[at].Type
			return table.Stats{Min: unpackValue(s.Min, t), Max: unpackValue(s.Max, t), Nulls: s.Nulls, NullsKnown: s.NullsKnown, NoNaN: s.NoNaN}
		}
	}
	return file
}
