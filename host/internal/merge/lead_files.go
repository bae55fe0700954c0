package merge

import "slices"

const (
	// A task is given from leastTaskBytes up to fileBytes of files, each of which counts openBytes more.
	leastTaskBytes = 4 << 20
	openBytes      = 64 << 10
)

// Candidates are the stored or the remembered files that may hold a key of the input. Tasks know each by its position
// among them.
type Candidates struct {
	side    *side
	numbers []int
	// settled marks the side's files that go, and of which no row is left to write again.
	settled []bool
}

// All lists them.
func (c *Candidates) All() Files { return c.describe(c.numbers, 0) }

// Parts deals them among tasks, so as to keep so many slots busy.
func (c *Candidates) Parts(slots int) []Files {
	var bytes int64
	for _, i := range c.numbers {
		bytes += c.side.files[i].Size + openBytes
	}
	return c.deal(c.numbers, min(max(bytes/int64(max(slots, 1)), leastTaskBytes), fileBytes))
}

// Rewritten takes the reports of the tasks that wrote some of them again.
func (c *Candidates) Rewritten(reports []Report) {
	for _, r := range reports {
		for _, position := range r.Rewritten {
			c.settle(c.numbers[position : position+1])
		}
	}
}

// Rest returns, in parts for tasks, the side's other files that must be written again: piles of small ones, or all if
// the table starts to mark deletes. It is called last.
func (c *Candidates) Rest() []Files {
	slots, members := c.side.bySlot(slices.DeleteFunc(c.side.fold(), func(i int) bool { return c.settled[i] }))
	var numbers []int
	for _, slot := range slots {
		numbers = append(numbers, members[slot]...)
	}
	return c.deal(numbers, fileBytes)
}

func (c *Candidates) settle(numbers []int) {
	c.side.remove(numbers)
	for _, i := range numbers {
		c.settled[i] = true
	}
}

func (c *Candidates) deal(numbers []int, taskBytes int64) (parts []Files) {
	from, bytes := 0, int64(0)
	for at, i := range numbers {
		if bytes += c.side.files[i].Size + openBytes; bytes >= taskBytes || at == len(numbers)-1 {
			parts = append(parts, c.describe(numbers[from:at+1], from))
			from, bytes = at+1, 0
		}
	}
	return parts
}

func (c *Candidates) describe(numbers []int, first int) Files {
	files := Files{Remembered: c.side == c.side.w.remembered, First: first}
	for _, i := range numbers {
		files.Paths = append(files.Paths, []byte(c.side.files[i].Path))
	}
	return files
}
