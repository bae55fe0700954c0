package merge

import (
	"context"
	"slices"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/bykey"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// side is the stored or the remembered rows: their files, and what becomes of each.
type side struct {
	w     *Writer
	read  func(context.Context, table.File) (format.Dataset, error)
	out   *output
	files []table.File
	goes  []bool
	// first is the number that rows of the first file carry. It is 0 unless a task has only some of the files.
	first int
	// changed holds the keys whose rows a merge replaces.
	changed *spill.Buffer
}

func (w *Writer) newSide(read func(context.Context, table.File) (format.Dataset, error), out *output) *side {
	return &side{w: w, read: read, out: out}
}

func (s *side) setFiles(files []table.File) { s.files, s.goes = files, make([]bool, len(files)) }

func (s *side) remove(numbers []int) {
	for _, i := range numbers {
		s.goes[i] = true
	}
}

func (s *side) removed() (files []table.File) {
	for i, file := range s.files {
		if s.goes[i] {
			files = append(files, file)
		}
	}
	return files
}

func everyFile(files []table.File) []int {
	numbers := make([]int, len(files))
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// rowsOf returns the rows that a merge of the keys must see, each with its file's number, or nil if there is none.
func (s *side) rowsOf(wanted *keySet) (*plan.Op, error) {
	if len(s.files) == 0 {
		return nil, nil
	}
	if s.w.seesEveryKey() {
		return s.scan(everyFile(s.files), nil), nil
	}
	candidates, err := s.candidates(wanted)
	if err != nil {
		return nil, err
	}
	// Reading all of a small file costs less than opening it twice.
	large := slices.DeleteFunc(slices.Clone(candidates), s.isSmall)
	if large, err = s.holding(wanted, large); err != nil {
		return nil, err
	}
	numbers := append(slices.DeleteFunc(candidates, func(i int) bool { return !s.isSmall(i) }), large...)
	if len(numbers) == 0 {
		return nil, nil
	}
	// A scan that is told the keys decodes the other columns only for their rows.
	filters := wanted.ranges
	if inMemory, err := wanted.load(); err != nil {
		return nil, err
	} else if inMemory {
		filters = append(slices.Clip(filters), wanted.test(plan.Semi, s.w.job.Definition.Schema, wanted.columns))
	}
	return wanted.sift(plan.Semi, s.scan(numbers, filters), wanted.columns)
}

func (s *side) edit(e bykey.Edit) (func() error, error) {
	add, err := s.out.encode([]vec.Batch{e.Add})
	return func() error {
		for _, file := range e.Places {
			s.goes[file] = true
		}
		if e.Keys.Rows > 0 {
			if err := s.changed.Add(e.Keys); err != nil {
				return err
			}
		}
		return add()
	}, err
}
