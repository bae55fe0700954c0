package fuel

import (
	"cmp"
	"slices"
)

// maxLoopNesting bounds the work of straightening, which is spared for a function that goes past it.
const maxLoopNesting = 16

// straighten turns the jumps of a function that Go compiled into direct branches and real loops. Through the table,
// each costs an indirect jump and a fuel charge, and keeps every local live everywhere. Any other body is returned as it is.
func straighten(body []byte) []byte {
	d := parseDispatched(body)
	if d == nil {
		return body
	}
	whole := d.regions()
	if whole == nil {
		return body
	}
	w := &regionWriter{dispatched: d, out: slices.Clone(d.before)}
	w.write(whole, opBlock)
	return append(w.out, d.after...)
}

// region is a loop over the labels first to last, or the whole function.
type region struct {
	first, last int
	// parts are its segments and inner loops, in order. A segment has none.
	parts []*region
	// entered marks, from first, the labels at which control comes in from outside or goes round again.
	entered []bool
}

func (r *region) has(label int) bool { return label >= r.first && label <= r.last }

// partAt returns the position of the part that holds a label.
func (r *region) partAt(label int) int {
	at, _ := slices.BinarySearchFunc(r.parts, label, func(part *region, label int) int { return cmp.Compare(part.last, label) })
	return at
}

// regions finds the loops, and returns nil if they nest too deep.
func (d *dispatched) regions() *region {
	// ends holds one past the last label of the loop that starts at each label, and 0 where none does.
	ends := make([]int, len(d.segments))
	for at, s := range d.segments {
		for _, b := range s.branches {
			if b.label >= 0 && b.label <= at {
				ends[b.label] = at + 1
			}
		}
	}
	tooDeep := false
	var build func(first, end, depth int) *region
	build = func(first, end, depth int) *region {
		r := &region{first: first}
		tooDeep = tooDeep || depth > maxLoopNesting
		at := first
		// An inner loop that ends later than this one makes this one longer.
		for at < end && !tooDeep {
			part := &region{first: at, last: at}
			if ends[at] != 0 && (at != first || depth == 0) {
				part = build(at, ends[at], depth+1)
			}
			r.parts, at = append(r.parts, part), part.last+1
		}
		r.last, r.entered = at-1, make([]bool, at-first)
		return r
	}
	whole := build(0, len(d.segments), 0)
	if tooDeep {
		return nil
	}
	for at, s := range d.segments {
		// Go starts a function at its first label, and resumes one only just after a call or just before one.
		if at == 0 || s.calls || d.segments[at-1].calls {
			whole.enter(-1, at)
		}
		for _, b := range s.branches {
			if b.label >= 0 {
				whole.enter(at, b.label)
			}
		}
	}
	return whole
}

// enter marks the label in each region that a jump to it comes into.
func (r *region) enter(from, label int) {
	for ; r.parts != nil; r = r.parts[r.partAt(label)] {
		if !r.has(from) {
			r.entered[label-r.first] = true
		}
	}
}

type regionWriter struct {
	*dispatched
	out []byte
	// open are the regions being written, from the outermost, each with the part that it has reached.
	open []openRegion
}

type openRegion struct {
	*region
	part int
}

// blocks returns how many blocks are open within the region: one for each part to come.
func (o openRegion) blocks() uint32 { return uint32(len(o.parts) - 1 - o.part) }

func (w *regionWriter) write(r *region, op byte) {
	w.out = append(w.out, op, emptyBlock)
	for range r.parts[1:] {
		w.out = append(w.out, opBlock, emptyBlock)
	}
	w.writeEntry(r)
	w.open = append(w.open, openRegion{region: r})
	for i, part := range r.parts {
		w.open[len(w.open)-1].part = i
		if part.parts == nil {
			w.writeSegment(part.first)
		} else {
			w.write(part, opLoop)
		}
		if i+1 < len(r.parts) && r.parts[i+1].parts != nil {
			// Falling into a loop must reach its first part, whatever the last jump left in local 0.
			w.out = append(w.out, opI32Const, 0, opLocalSet, 0)
		}
		w.out = append(w.out, opEnd)
	}
	w.open = w.open[:len(w.open)-1]
}

// writeEntry sends control that comes into a region to the part that holds the label in local 0.
// Coming in at a label that is not marked traps.
func (w *regionWriter) writeEntry(r *region) {
	second := r.parts[0].last + 1
	if !slices.Contains(r.entered[second-r.first:], true) {
		return
	}
	from, _ := slices.BinarySearch(w.table, uint32(second))
	to, _ := slices.BinarySearch(w.table, uint32(r.last+1))
	// A loop goes round to its first part, so that is told by one comparison.
	w.out = append(appendI32(append(w.out, opBlock, emptyBlock, opLocalGet, 0, opI32Const), uint32(from)), opI32LtU, opBrIf, 0)
	w.out = append(appendI32(append(w.out, opBlock, emptyBlock, opLocalGet, 0, opI32Const), uint32(from)), opI32Sub, opBrTable)
	w.out = appendU32(w.out, uint32(to-from))
	for _, label := range w.table[from:to] {
		depth := 0
		if r.entered[int(label)-r.first] {
			depth = 1 + r.partAt(int(label))
		}
		w.out = appendU32(w.out, uint32(depth))
	}
	depth := 0
	if to == len(w.table) && r.entered[r.last-r.first] {
		depth = len(r.parts)
	}
	w.out = append(appendU32(w.out, uint32(depth)), opEnd, opUnreachable, opEnd)
}

func (w *regionWriter) writeSegment(at int) {
	s, copied := w.segments[at], 0
	for _, b := range s.branches {
		w.out = appendU32(append(w.out, s.code[copied:b.from]...), b.nesting+w.depth(at, b))
		copied = b.to
	}
	w.out = append(w.out, s.code[copied:]...)
}

// depth returns how many blocks a branch from a segment leaves.
func (w *regionWriter) depth(at int, b branch) (depth uint32) {
	for _, o := range slices.Backward(w.open) {
		switch {
		case b.label > at && o.has(b.label):
			return depth + uint32(o.partAt(b.label)-o.part-1)
		case b.label == o.first:
			return depth + o.blocks()
		}
		depth += o.blocks() + 1
	}
	return depth + b.beyond
}
