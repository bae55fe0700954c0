package merge

import (
	"slices"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/plan"
)

const (
	// A slot's files of up to smallFileBytes are folded into one when it is written to and has mostSmallFiles of them.
	smallFileBytes = 1 << 20
	mostSmallFiles = 32
	// stretchBytes of files are enough to keep the workers busy.
	stretchBytes = 32 << 20
)

func (s *side) isSmall(i int) bool { return s.files[i].Size <= smallFileBytes }

// fold adds piles of small files to those that go, and returns them all. It leaves the spared ones alone.
func (s *side) fold(spared ...int) (numbers []int) {
	small, isSpared := map[string][]int{}, make([]bool, len(s.files))
	for _, i := range spared {
		isSpared[i] = true
	}
	for i, file := range s.files {
		if !s.goes[i] && !isSpared[i] && s.isSmall(i) && len(s.out.slots) > 0 {
			slot := s.out.layout.slotOf(file)
			small[slot] = append(small[slot], i)
		}
	}
	for slot, pile := range small {
		if len(pile) >= mostSmallFiles && s.out.slots[slot] != nil {
			s.remove(pile)
		}
	}
	return slices.DeleteFunc(everyFile(s.files), func(i int) bool { return !s.goes[i] })
}

// rewrite writes the rows of some files again, without those that have the keys, which may be nil. It goes a few slots
// at a time and ends their files, so that rows need not wait in memory for the others.
func (s *side) rewrite(without *keySet, numbers []int) error {
	if len(numbers) == 0 {
		return nil
	}
	inMemory, err := without.load()
	if err != nil {
		return err
	}
	slots, members := s.bySlot(numbers)
	var stretch []int
	var bytes int64
	for from, to := 0, 1; to <= len(slots); to++ {
		for _, i := range members[slots[to-1]] {
			stretch, bytes = append(stretch, i), bytes+s.files[i].Size
		}
		// Keys that are not in memory are read again for each stretch.
		if to < len(slots) && !s.w.job.ByPartition && (bytes < stretchBytes || !inMemory) {
			continue
		}
		if err := s.copy(without, stretch); err != nil {
			return err
		}
		for _, slot := range slots[from:to] {
			if err := s.out.end(slot); err != nil {
				return err
			}
		}
		from, stretch, bytes = to, nil, 0
	}
	return nil
}

// bySlot groups files. Those that may hold rows of any slot come first.
func (s *side) bySlot(numbers []int) (slots []string, members map[string][]int) {
	slots, members = []string{anySlot}, map[string][]int{}
	for _, i := range numbers {
		slot := s.out.layout.slotOf(s.files[i])
		if members[slot] == nil && slot != anySlot {
			slots = append(slots, slot)
		}
		members[slot] = append(members[slot], i)
	}
	return slots, members
}

func (s *side) copy(without *keySet, numbers []int) (err error) {
	if len(numbers) == 0 {
		return nil
	}
	rows := flow.Pick(s.scan(numbers, nil), format.AllColumns(s.w.job.Definition.Schema))
	if without != nil && without.buffer.Rows > 0 {
		if rows, err = without.sift(plan.Anti, rows, without.columns); err != nil {
			return err
		}
	}
	return flow.Run(s.w.ctx, rows, s.w.job.Engine, flow.ChunkRows, s.out.encode)
}
