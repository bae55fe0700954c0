package sorter

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// resident sorts rows that fit in memory, in two steps that each work within the cache. Pieces of the input are sorted
// into runs. A sample then cuts the keys into ranges, and each range is collected from the runs and sorted on its own.
type resident struct {
	Spec
	space        *spill.Space
	dictionaries map[int]*dictionary
	benches      []workbench
	// A run or a range has about so many rows or so many bytes, whichever is less.
	pieceRows  int
	pieceBytes int64
	// runs are in the order of the input, which keeps the sort stable.
	runs []vec.Batch

	samples   vec.Batch
	splitters []sample
	// whole says that splitters compare only by the group keys.
	whole bool
}

// sample is a row of a run, which stands for the rows and bytes around it.
type sample struct {
	run, row int
	rows     int
	bytes    int64
	// at is its row in samples.
	at int
}

// newResident returns the tasks that make the runs.
func newResident(spec Spec, space *spill.Space, batches []heldBatch) (r *resident, tasks []Task) {
	slices.SortFunc(batches, func(a, b heldBatch) int { return cmp.Compare(a.position, b.position) })
	rows := 0
	for _, batch := range batches {
		rows += batch.Rows
	}
	// Pieces grow with the root of the input, so that what a range takes of each run is not too short to copy quickly.
	const cachedBatches, shortestCopy, mostBytes = 12, 256, 64 << 20
	r = &resident{Spec: spec, space: space, benches: make([]workbench, space.Workers), dictionaries: map[int]*dictionary{}}
	r.pieceRows = max(cachedBatches*space.BatchRows, int(math.Sqrt(float64(rows)*shortestCopy)))
	r.pieceBytes = min(space.Floor()/4, mostBytes) + 1
	for column := 0; rows > 0 && column < len(batches[0].Columns); column++ {
		key := slices.IndexFunc(spec.By, func(by By) bool { return by.Column == column })
		nullIsLeast := key < 0 || spec.By[key].NullsFirst != spec.By[key].Descending
		if d := newDictionary(batches, column, rows, nullIsLeast); d != nil {
			r.dictionaries[column] = d
		}
	}
	for len(batches) > 0 {
		var parts []stretch
		for rows, bytes := 0, int64(0); len(batches) > 0 && rows < r.pieceRows && bytes < r.pieceBytes; batches = batches[1:] {
			parts = append(parts, stretch{batches[0].Batch, 0, batches[0].Rows})
			rows, bytes = rows+batches[0].Rows, bytes+batches[0].bytes
			batches[0] = heldBatch{}
		}
		run := len(tasks)
		tasks = append(tasks, func(_ context.Context, worker int) error {
			all := r.benches[worker].join(parts, r.dictionaries)
			clear(parts)
			r.runs[run] = all.Take(r.order(worker, all))
			return nil
		})
	}
	r.runs = make([]vec.Batch, len(tasks))
	return r, tasks
}

// order sorts rows, and leaves out those that are too late in their group.
func (r *resident) order(worker int, all vec.Batch) []int32 {
	order := r.benches[worker].order(r.keys(all), all.Rows)
	if r.Top == 0 {
		return order
	}
	kept, place := 0, 0
	for i, starts := range r.groupStarts(all, order) {
		if place++; starts || i == 0 {
			place = 1
		}
		if order[kept] = order[i]; place <= r.Top {
			kept++
		}
	}
	return order[:kept]
}

func (r *resident) groupStarts(all vec.Batch, order []int32) []bool {
	starts := make([]bool, len(order))
	for _, by := range r.By[:r.GroupKeys] {
		MarkChanges(starts, all.Columns[by.Column].View(order))
	}
	return starts
}

// sample takes evenly spaced rows of each run.
func (r *resident) sample() (samples []sample) {
	const perRun = 32
	var parts []vec.Batch
	for i, run := range r.runs {
		var rows []int32
		stride := run.Rows/perRun + 1
		for from := 0; from < run.Rows; from += stride {
			to := min(from+stride, run.Rows)
			// Runs are alike, so equal offsets would bunch their samples.
			_, offset := math.Modf(float64(i) * math.Phi)
			row := from + int(offset*float64(to-from))
			samples = append(samples, sample{i, row, to - from, run.Slice(from, to).Bytes(), len(samples)})
			rows = append(rows, int32(row))
		}
		parts = append(parts, run.Take(rows))
	}
	r.samples = spill.Concat(parts)
	return samples
}

// split chooses the rows at which ranges start.
func (r *resident) split() {
	const longestGroup = 1 << 20
	samples := r.sample()
	order := r.benches[0].order(r.keys(r.samples), len(samples))
	starts := r.groupStarts(r.samples, order)
	r.whole = r.GroupKeys > 0
	rows, bytes := 0, int64(0)
	for i, at := range order {
		if starts[i] {
			rows, bytes = 0, 0
		}
		rows, bytes = rows+samples[at].rows, bytes+samples[at].bytes
		r.whole = r.whole && rows <= longestGroup && bytes+scratchPerRow*int64(rows) <= r.space.Floor()
	}
	rows, bytes = 0, 0
	for i, at := range order {
		if (rows >= r.pieceRows || bytes >= r.pieceBytes) && (starts[i] || !r.whole) {
			r.splitters, rows, bytes = append(r.splitters, samples[at]), 0, 0
		}
		rows, bytes = rows+samples[at].rows, bytes+samples[at].bytes
	}
}

// collect returns what each run has of a range.
func (r *resident) collect(number int) (parts []stretch) {
	by := r.By
	if r.whole {
		by = by[:r.GroupKeys]
	}
	comparisons := make([]func(i, j int) int, len(by))
	for i, run := range r.runs {
		for k, key := range by {
			comparisons[k] = key.Of(run).Against(r.samples.Columns[key.Column])
		}
		part := stretch{run, 0, run.Rows}
		if number > 0 {
			part.from = r.search(i, r.splitters[number-1], comparisons)
		}
		if number < len(r.splitters) {
			part.to = r.search(i, r.splitters[number], comparisons)
		}
		if part.from < part.to {
			parts = append(parts, part)
		}
	}
	return parts
}

// search returns the first row of a run that is not before a splitter.
func (r *resident) search(run int, splitter sample, comparisons []func(i, j int) int) int {
	return sort.Search(r.runs[run].Rows, func(row int) bool {
		for _, compare := range comparisons {
			if order := compare(row, splitter.at); order != 0 {
				return order > 0
			}
		}
		return r.whole || run > splitter.run || run == splitter.run && row >= splitter.row
	})
}

func (r *resident) ranges() (ranges []Range) {
	if len(r.runs) == 0 {
		return nil
	}
	r.split()
	for number := range len(r.splitters) + 1 {
		ranges = append(ranges, func(worker int, emit func(vec.Batch) error) error { return r.emit(worker, number, emit) })
	}
	return ranges
}

func (r *resident) emit(worker, number int, emit func(vec.Batch) error) error {
	parts := r.collect(number)
	if len(parts) == 0 {
		return nil
	}
	all := r.benches[worker].join(parts, nil)
	for rows := range slices.Chunk(r.order(worker, all), r.space.BatchRows) {
		batch := vec.Batch{Columns: make([]*vec.Column, len(all.Columns)-r.Computed), Rows: len(rows)}
		for i, c := range all.Columns[r.Computed:] {
			if d := r.dictionaries[r.Computed+i]; d != nil {
				batch.Columns[i] = d.decode(c, rows)
			} else {
				batch.Columns[i] = c.Take(rows)
			}
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
