package regexes

import (
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// The limits of a pattern that gets an automaton.
const (
	maxInstructions = 4000
	maxGroups       = 31
	maxClassTests   = 1 << 20
)

// The first columns of an automaton's table are not classes of characters.
const (
	multibyte = iota // a character that must be decoded to find its class
	endOfText
)

// program is what the automata of one pattern share.
type program struct {
	*syntax.Prog
	groups int
	// Characters that the pattern cannot tell apart are one class. The class of those from bounds[i] on is classes[i].
	bounds    []rune
	classes   []uint8
	byteClass [256]uint8
	lowClass  [0x800]uint8 // of the characters of up to two bytes
	samples   []rune       // one of each class

	anchored, readsWords bool
	// starts marks the bytes that a match may start with. onlyStart is the one that is marked, or -1.
	starts    [256]bool
	onlyStart int
	// required is text that every match holds.
	required string

	automata sync.Pool
}

// newProgram compiles a pattern in Go's syntax. It returns nil if that is too large.
func newProgram(linear string, groups int) *program {
	tree, err := syntax.Parse(linear, syntax.Perl)
	if err != nil || groups > maxGroups {
		return nil
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil || len(prog.Inst) > maxInstructions {
		return nil
	}
	p := &program{Prog: prog, groups: groups, anchored: prog.StartCond()&syntax.EmptyBeginText != 0}
	p.readsWords = slices.ContainsFunc(prog.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0
	})
	if !p.findClasses() {
		return nil
	}
	p.markStarts(uint32(prog.Start), make([]bool, len(prog.Inst)))
	if p.onlyStart = slices.Index(p.starts[:], true); slices.Contains(p.starts[p.onlyStart+1:], true) {
		p.onlyStart = -1
	}
	if required := requiredText(tree); !p.anchored && (len(required) > 1 || p.onlyStart < 0) {
		p.required = required
	}
	p.automata.New = func() any { return newAutomaton(p) }
	return p
}

// characterTests returns the instructions that read a character, without the copies that counts make.
func (p *program) characterTests() []*syntax.Inst {
	var tests []*syntax.Inst
	if p.readsWords {
		tests = append(tests, &syntax.Inst{Rune: []rune("09AZ__az")})
	}
	for i := range p.Inst {
		inst := &p.Inst[i]
		same := func(other *syntax.Inst) bool { return other.Arg == inst.Arg && slices.Equal(other.Rune, inst.Rune) }
		if len(inst.Rune) > 0 && !slices.ContainsFunc(tests, same) {
			tests = append(tests, inst)
		}
	}
	return tests
}

func (p *program) findClasses() bool {
	tests := p.characterTests()
	p.bounds = []rune{0, utf8.RuneSelf}
	for _, test := range tests {
		if len(test.Rune) > 1 {
			for i, r := range test.Rune {
				p.bounds = append(p.bounds, r+rune(i&1))
			}
			continue
		}
		// One character may stand for all of its cases.
		for r, first := test.Rune[0], true; first || r != test.Rune[0]; r, first = unicode.SimpleFold(r), false {
			p.bounds = append(p.bounds, r, r+1)
		}
	}
	slices.Sort(p.bounds)
	if p.bounds = slices.Compact(p.bounds); len(p.bounds)*len(tests) > maxClassTests {
		return false
	}
	p.samples = []rune{multibyte: -1, endOfText: -1}
	numbers, passed := map[string]int{}, make([]byte, len(tests))
	for _, r := range p.bounds {
		for i, test := range tests {
			if passed[i] = 0; test.MatchRune(r) {
				passed[i] = 1
			}
		}
		if numbers[string(passed)] == 0 {
			numbers[string(passed)], p.samples = len(p.samples), append(p.samples, r)
		}
		p.classes = append(p.classes, uint8(numbers[string(passed)]))
	}
	for r := range p.lowClass {
		p.lowClass[r] = p.searchClass(rune(r))
	}
	copy(p.byteClass[:], p.lowClass[:utf8.RuneSelf])
	return len(p.samples) <= 256
}

func (p *program) classOf(r rune) uint8 {
	if int(r) < len(p.lowClass) {
		return p.lowClass[r]
	}
	return p.searchClass(r)
}

func (p *program) searchClass(r rune) uint8 {
	i, exact := slices.BinarySearch(p.bounds, r)
	if !exact {
		i--
	}
	return p.classes[i]
}

// markStarts takes every assertion as true, and all characters beyond ASCII as one.
func (p *program) markStarts(pc uint32, seen []bool) {
	if seen[pc] {
		return
	}
	seen[pc] = true
	switch inst := &p.Inst[pc]; inst.Op {
	case syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		p.markStarts(inst.Out, seen)
		p.markStarts(inst.Arg, seen)
	case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
		p.markStarts(inst.Out, seen)
	default:
		empty := inst.Op == syntax.InstMatch
		beyond := slices.ContainsFunc(p.bounds, func(r rune) bool { return r >= utf8.RuneSelf && inst.MatchRune(r) })
		for c := range p.starts {
			p.starts[c] = p.starts[c] || empty || c >= utf8.RuneSelf && beyond || c < utf8.RuneSelf && inst.MatchRune(rune(c))
		}
	}
}

// requiredText returns the longest literal that no match can do without.
func requiredText(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		// The replacement character also matches bytes that are not UTF-8.
		if text := string(tree.Rune); tree.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(text, utf8.RuneError) {
			return text
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if text := requiredText(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}
