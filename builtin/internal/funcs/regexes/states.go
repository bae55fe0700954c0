package regexes

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// An entry of an automaton's table is where the next state's row starts, and these marks.
const (
	idle    = 1 << (28 + iota) // no match is under way
	dead                       // no match can follow
	matched                    // a match ends before the character
	unknown                    // the entry has not been worked out

	rowMask = idle - 1
)

// The limits of an automaton: the entries and links that it holds, and how often it may start afresh for want of room.
const (
	maxCells    = 1 << 18
	maxRestarts = 8
)

// before is what an assertion needs to know of the last character.
type before uint8

const (
	nothingBefore before = iota
	wordBefore
	otherBefore
)

// state is the threads that are alive between two characters, in the order in which a backtracker would try them.
type state struct {
	threads []uint32 // an instruction for each
	before  before
	// searching is whether a match may still start.
	searching bool
}

// link tells how a step made a thread, or a match: from which thread, or -1 for none, and the ends of groups passed.
type link struct {
	parent int32
	saves  uint64
}

// automaton is a deterministic automaton whose states are made when a text first needs them. One goroutine uses it.
type automaton struct {
	*program
	states  []state
	numbers map[string]uint32
	// table has a row for each state, and in it an entry for each class.
	table []uint32
	// firstLink gives, for each entry, the place in links of its match's link, which those of its threads follow.
	firstLink []uint32
	links     []link
	initial   [otherBefore + 1]uint32
	restarts  int

	trail []uint32 // the entry taken at each byte of the text
}

func newAutomaton(p *program) *automaton {
	a := &automaton{program: p}
	a.restart()
	return a
}

func (a *automaton) restart() {
	*a = automaton{program: a.program, numbers: map[string]uint32{}, restarts: a.restarts + 1, trail: a.trail}
	for context := range a.initial {
		a.initial[context] = a.rowOf(state{before: before(context), searching: true})
	}
}

func (a *automaton) rowOf(s state) uint32 {
	key := []byte{byte(s.before), 0}
	if s.searching {
		key[1] = 1
	}
	for _, pc := range s.threads {
		key = binary.LittleEndian.AppendUint16(key, uint16(pc))
	}
	row, known := a.numbers[string(key)]
	if !known {
		row, a.states = uint32(len(a.table)), append(a.states, s)
		a.numbers[string(key)] = row
		a.table = append(a.table, slices.Repeat([]uint32{unknown}, len(a.samples))...)
		a.firstLink = append(a.firstLink, make([]uint32, len(a.samples))...)
	}
	return row
}

func (p *program) after(r rune) before {
	if p.readsWords && syntax.IsWordChar(r) {
		return wordBefore
	}
	return otherBefore
}

// step takes a state's threads over one character, as Pike's machine does.
type step struct {
	*automaton
	char            rune
	holds           syntax.EmptyOp
	visited, queued []bool
	next            state
	match           *link
}

// workOut fills in an entry of the table.
func (a *automaton) workOut(entry uint32) {
	from := a.states[int(entry)/len(a.samples)]
	s := step{automaton: a, char: a.samples[int(entry)%len(a.samples)], visited: make([]bool, len(a.Inst)), queued: make([]bool, len(a.Inst))}
	s.holds = syntax.EmptyOpContext([...]rune{nothingBefore: -1, wordBefore: 'a', otherBefore: ' '}[from.before], s.char)
	first := len(a.links)
	a.links = append(a.links, link{})
	for i, pc := range from.threads {
		s.follow(pc, link{parent: int32(i)})
	}
	if from.searching {
		s.follow(uint32(a.Start), link{parent: -1, saves: 1})
	}
	s.next.before, s.next.searching = a.after(s.char), from.searching && s.match == nil && !a.anchored && s.char >= 0
	target := a.rowOf(s.next)
	if s.match != nil {
		target, a.links[first] = target|matched, *s.match
	}
	if len(s.next.threads) == 0 && s.next.searching {
		target |= idle
	} else if len(s.next.threads) == 0 {
		target |= dead
	}
	a.table[entry], a.firstLink[entry] = target, uint32(first)
}

// follow runs a thread up to the character. A match ends the threads that come after it.
func (s *step) follow(pc uint32, path link) {
	if s.match != nil || s.visited[pc] {
		return
	}
	s.visited[pc] = true
	switch inst := &s.Inst[pc]; inst.Op {
	case syntax.InstFail:
	case syntax.InstMatch:
		s.match = &link{path.parent, path.saves}
	case syntax.InstAlt, syntax.InstAltMatch:
		s.follow(inst.Out, path)
		s.follow(inst.Arg, path)
	case syntax.InstNop:
		s.follow(inst.Out, path)
	case syntax.InstCapture:
		s.follow(inst.Out, link{path.parent, path.saves | 1<<inst.Arg})
	case syntax.InstEmptyWidth:
		if syntax.EmptyOp(inst.Arg)&^s.holds == 0 {
			s.follow(inst.Out, path)
		}
	default:
		if s.char >= 0 && !s.queued[inst.Out] && inst.MatchRune(s.char) {
			s.queued[inst.Out] = true
			s.next.threads, s.links = append(s.next.threads, inst.Out), append(s.links, path)
		}
	}
}
