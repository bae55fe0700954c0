package fuel

import (
	"bytes"
	"slices"
)

// Go compiles a function to one loop around a br_table on local 0, followed by a segment of code for each label:
//
//	loop  block ... block  local.get 0  br_table ...  end SEGMENT  end SEGMENT ...  end
//
// Every jump sets local 0 and returns to the table. A call resumes at a label in the same way.

const (
	opUnreachable  = 0x00
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opCallIndirect = 0x11
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opI32LtU       = 0x49
)

// dispatched is a function body of that shape, taken apart.
type dispatched struct {
	before, after []byte   // what stands around the loop
	table         []uint32 // the label for each value of local 0, ascending; the last serves all higher values
	segments      []segment
}

type segment struct {
	code     []byte
	branches []branch
	calls    bool
}

// branch is a br or br_if that leaves its segment.
type branch struct {
	from, to int    // where its depth stands in the segment's code
	nesting  uint32 // the segment's own blocks around it
	// label is where it jumps. If that is negative it leaves the loop, and then beyond more blocks.
	label  int
	beyond uint32
}

// skipper passes instructions without changing them.
type skipper struct {
	editor
	plain rewriter
}

func (s *skipper) next() byte {
	op := s.plain.instruction(&s.editor)
	s.out, s.copied = s.out[:0], s.at
	return op
}

func (s *skipper) accept(code ...byte) bool {
	ok := bytes.HasPrefix(s.data[s.at:], code)
	if ok {
		s.at += len(code)
	}
	return ok
}

// parseDispatched returns nil for a body of any other shape.
func parseDispatched(body []byte) *dispatched {
	s := &skipper{editor: editor{reader: reader{data: body}}}
	s.vector(func() {
		s.u32()
		s.valueType()
	})
	d := &dispatched{}
	for d.before = body[:s.at]; !s.accept(opLoop, emptyBlock); d.before = body[:s.at] {
		if !s.more() || s.next() == opLoop {
			return nil
		}
	}
	labels := 0
	for s.accept(opBlock, emptyBlock) {
		labels++
	}
	if !s.accept(opLocalGet, 0, opBrTable) {
		return nil
	}
	s.vector(func() { d.table = append(d.table, s.u32()) })
	d.table = append(d.table, s.u32())
	if !s.accept(opEnd) || !slices.IsSorted(d.table) || int(d.table[len(d.table)-1]) != labels-1 {
		return nil
	}
	for left := labels - 1; left >= 0 && s.err == nil; left-- {
		d.segments = append(d.segments, d.parseSegment(s, uint32(left)))
	}
	if s.err != nil {
		return nil
	}
	d.after = body[s.at:]
	return d
}

// parseSegment reads up to the end of a segment that has blocks of later labels open around it.
func (d *dispatched) parseSegment(s *skipper, blocks uint32) (parsed segment) {
	start, nesting := s.at, uint32(0)
	var recent [2]int // where the last two instructions began
	for s.err == nil {
		from := s.at
		switch op := s.next(); op {
		case opBlock, opLoop, opIf:
			nesting++
		case opEnd:
			if nesting == 0 {
				parsed.code = s.data[start:from]
				return parsed
			}
			nesting--
		case opCall, opCallIndirect:
			parsed.calls = true
		case opBrTable:
			s.fail("a second table")
		case opBr, opBrIf:
			depth := (&reader{data: s.data[from+1 : s.at]}).u32()
			b := branch{from: from + 1 - start, to: s.at - start, nesting: nesting, label: -1}
			switch {
			case depth < nesting:
			case depth > nesting+blocks:
				b.beyond = depth - nesting - blocks - 1
				parsed.branches = append(parsed.branches, b)
			case depth == nesting+blocks && recent[0] >= start:
				b.label = d.jumpTarget(s, s.data[recent[0]:from])
				parsed.branches = append(parsed.branches, b)
			default:
				s.fail("a branch past the table")
			}
		}
		recent = [2]int{recent[1], from}
	}
	return parsed
}

// jumpTarget returns the label that "i32.const N; local.set 0" selects.
func (d *dispatched) jumpTarget(s *skipper, code []byte) int {
	r := &reader{data: code}
	op, value := r.byte(), r.u32()
	if op != opI32Const || !bytes.Equal(code[r.at:], []byte{opLocalSet, 0}) || code[r.at-1]&0x40 != 0 {
		s.fail("a computed jump")
	}
	return int(d.table[min(int(value), len(d.table)-1)])
}
