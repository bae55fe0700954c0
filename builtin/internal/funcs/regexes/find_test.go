package regexes

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/vec"
)

func randomPattern(random *rand.Rand, depth int) string {
	atoms := strings.Fields(`a b ab é . \w \W \d [^a] [a-cé] \b \B ^ $ (?i:A) (?iu:É) \p{L} \x{fffd} @`)
	var out string
	for range 1 + random.IntN(3) {
		switch n := random.IntN(8); {
		case depth > 0 && n == 0:
			out += "(" + randomPattern(random, depth-1) + ")"
		case depth > 0 && n == 1:
			out += "(" + randomPattern(random, depth-1) + "|" + randomPattern(random, depth-1) + ")"
		default:
			out += atoms[random.IntN(len(atoms))]
		}
		out += []string{"", "", "", "", "+", "*", "?", "+?", "*?", "{1,3}"}[random.IntN(10)]
	}
	return out
}

// allSpans returns every match with its groups.
func allSpans(m *matcher, text string) (spans []int) {
	for m.reset(text); m.next(); {
		spans = append(spans, m.spans...)
	}
	return spans
}

func TestTheAutomatonAgreesWithGo(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(5, 6)), []string{"a", "a", "b", "b", "A", "c", "é", "É", "1", " ", "@", "語", "\xff"}
	for range 2000 {
		source := randomPattern(random, 2)
		p, err := compile(source)
		if err != nil || p.linear == nil {
			continue
		}
		plain, quick := &matcher{pattern: p, ctx: t.Context()}, &matcher{pattern: p, ctx: t.Context(), automaton: newAutomaton(p.program())}
		for range 20 {
			var text string
			for range random.IntN(12) {
				text += letters[random.IntN(len(letters))]
			}
			got, want := allSpans(quick, text), allSpans(plain, text)
			if quick.reset(text); !slices.Equal(got, want) || quick.matches() != (want != nil) {
				t.Fatalf("%q on %q: got %v, want %v", source, text, got, want)
			}
		}
	}
}

func TestAnAutomatonThatOutgrowsItsRoomLeavesTheSearchToGo(t *testing.T) {
	p, err := compile(`a[ab]{20}(c)`)
	if err != nil {
		t.Fatal(err)
	}
	random, text := rand.New(rand.NewPCG(7, 8)), make([]byte, 40000)
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
	}
	m := &matcher{pattern: p, ctx: t.Context(), automaton: newAutomaton(p.program())}
	got := allSpans(m, string(text)+"a"+strings.Repeat("b", 20)+"c")
	if !slices.Equal(got, []int{40000, 40022, 40021, 40022}) || m.automaton.restarts < 2 {
		t.Errorf("got %v after %d starts", got, m.automaton.restarts)
	}
}

func TestReplacingASetByBytesMatchesReplacingEachMatch(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(9, 10)), []string{"a", "b", "1", "2", " ", "é", "語", "\xff"}
	for _, source := range []string{`\d`, `\d+`, `\W`, `\W+`, `[^a]+`, `[aé]+`, `\p{L}+`, `.`} {
		p, _ := compile(source)
		for round := range 100 {
			in, replacement := vec.MakeStrings(0, 0), "<-é-é->"[:[]int{0, 1, 4, 8, 9}[random.IntN(5)]]
			for range 5 {
				for range random.IntN(200) {
					in.Data = append(in.Data, letters[random.IntN(5+round%2*3)]...)
				}
				in.End()
			}
			got, ok := p.replaceSet(&in, []byte(replacement))
			if !ok && round%2 == 0 && len(replacement) <= 8 {
				t.Fatalf("%s refused ASCII", source)
			}
			for row := 0; ok && row < in.Len(); row++ {
				if want, _ := replaced(p, in.At(row), replacement); got.At(row) != want {
					t.Fatalf("%s on %q: got %q, want %q", source, in.At(row), got.At(row), want)
				}
			}
		}
	}
}
