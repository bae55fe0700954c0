package texts

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/weft/weft/host/vec"
)

func TestWholeColumnsMatchSingleRows(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), vec.String.Type()
	for range 300 {
		letters := []rune("aaabbAZz@[`{éΣß語")[:12+4*random.IntN(2)]
		word := func(most int) string {
			out := make([]rune, random.IntN(most))
			for i := range out {
				out[i] = letters[random.IntN(len(letters))]
			}
			return string(out)
		}
		rows, all := 1+random.IntN(40), vec.NewBuilder(text)
		for range rows + 1 {
			all.AppendString(word(1 << random.IntN(8)))
		}
		in, search, with, picks := all.Finish().Slice(1, rows+1), word(4), word(20), make([]int32, rows)
		for i := range picks {
			picks[i] = int32(random.IntN(rows))
		}
		constant := func(s string) *vec.Column { return vec.Of(text, s).Repeat(0, rows) }
		position, length := random.IntN(40)-20, random.IntN(30)-3
		replaced, _ := replaceColumn(t.Context(), []*vec.Column{in, constant(search), constant(with)}, rows)
		lowered, _ := changeCase('A', cases.Lower)(t.Context(), []*vec.Column{in}, rows)
		joined := concatStrings([]*vec.Column{in, constant(with), in.View(picks)}, rows)
		cut := byteRanges(in.Strings(), position, length)
		for row := range rows {
			s := in.Strings().At(row)
			wantReplaced, _ := replace(nil, s, search, with)
			for name, pair := range map[string][2]string{
				"replace":   {replaced.Strings().At(row), string(wantReplaced)},
				"lower":     {lowered.Strings().At(row), string((&caser{mapping: cases.Lower(language.Und)}).append(nil, s))},
				"concat":    {joined.At(row), strings.Join([]string{s, with, in.Strings().At(int(picks[row]))}, "")},
				"substring": {cut.At(row), units(true).substring(s, position, length)},
			} {
				if pair[0] != pair[1] {
					t.Fatalf("%s of %q: got %q, want %q", name, s, pair[0], pair[1])
				}
			}
		}
	}
}

func TestAlphabetsAgreeWithTheFullMappings(t *testing.T) {
	for _, mapping := range []cases.Caser{cases.Lower(language.Und), cases.Upper(language.Und)} {
		table := newAlphabets(mapping)
		for r := range rune(unicode.MaxRune >> 3) {
			s := "a" + string(r)
			if got, ok := table.append(make([]byte, 0, 3*len(s)+8), s); ok && string(got) != mapping.String(s) {
				t.Fatalf("%U: got %q, want %q", r, got, mapping.String(s))
			}
		}
	}
}

func TestALastSigmaKeepsItsFormWhereTheBufferEnds(t *testing.T) {
	for room := range 12 {
		if got := (&caser{mapping: cases.Lower(language.Und)}).append(make([]byte, 0, room), "ΟΔΟΣ"); string(got) != "οδος" {
			t.Errorf("with room for %d bytes, got %s", room, got)
		}
	}
}
