package json

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/textfile/texttest"
	"github.com/weft/weft/host/format"
)

func randomValue(r *rand.Rand) string {
	if r.IntN(3) > 0 {
		values := []string{
			"null", "true", "false", "0", "-0.5", "12", "10.25", "4019.5714285714284", "1e3", `""`, `"é"`, `"2026-01-05"`, `"a\"b"`,
			`"` + strings.Repeat("x", r.IntN(100)) + `"`, "[1,2]", `{"a":1,"b":"x"}`, "NaN", "-Infinity", strings.Repeat("7", 28+r.IntN(8)),
		}
		return values[r.IntN(len(values))]
	}
	var text []byte
	for range r.IntN(6) {
		text = append(text, "00123-../eE\"\tnf"[r.IntN(15)])
	}
	return string(text)
}

func TestMatchMembersAgreesWithItsPortableTwin(t *testing.T) {
	r, matched := rand.New(rand.NewPCG(1, 0)), 0
	for range 50_000 {
		l, key := &lead{}, `,"`+strings.Repeat("k", r.IntN(64))+`":`
		other := &lead{}
		l.learn([]byte(key), other)
		other.learn([]byte(`,"other":`), []*lead{l, l, other}[r.IntN(3)])
		var text []byte
		for range 4 {
			text = append(append(text, key...), randomValue(r)...)
		}
		text[r.IntN(len(text))] ^= byte(r.IntN(2) << r.IntN(8))
		text = slices.Grow(append(text, strings.Repeat(" ", r.IntN(200))+"\n"...), 8)
		got, want := make([]match, 3), make([]match, 3)
		count, end, atValue := matchMembers(got, text, 0, l)
		wantCount, wantEnd, wantAtValue := matchMembersPortable(want, text, 0, l)
		if atValue && count < wantCount { // it may leave a value to the scanner
			wantCount, wantEnd, wantAtValue = count, int(want[count].at), true
		}
		for i := range got {
			if got[i].first > '9' || got[i].first == '"' { // only numbers are measured
				got[i].whole, got[i].length = 0, 0
			}
		}
		if count != wantCount || end != wantEnd || atValue != wantAtValue || !slices.Equal(got[:count], want[:count]) {
			t.Fatalf("%q: got %v to %d, want %v to %d", text, got[:count], end, want[:wantCount], wantEnd)
		}
		matched += count
	}
	if matched < 10_000 {
		t.Errorf("only %d members matched", matched)
	}
}

// In chunks of one byte, no row has another before it to be expected from.
func TestExpectingMembersChangesNothing(t *testing.T) {
	for seed := range 300 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		keys, colon := []string{"a", "b", "c", "A", "a"}[:3+r.IntN(3)], []string{":", ": "}[r.IntN(2)]
		usual := []string{randomValue(r), "1.5", `"2026-01-05"`, "7", "8"}
		var text strings.Builder
		for range 20 {
			var members []string
			for i, key := range keys {
				if value := usual[i]; r.IntN(1+i*i) < 3 {
					if r.IntN(15) == 0 {
						value = randomValue(r)
					}
					members = append(members, `"`+key+`"`+colon+value)
				}
			}
			text.WriteString("{" + strings.Join(members, ",") + "}\n")
		}
		options := format.ReadOptions{Schema: texttest.Schema(t, []string{"", "", "a array<int>, b binary, c date"}[seed%3])}
		got, want := texttest.Show(Format(), text.String(), options, true), texttest.Show(newFormat(1), text.String(), options, true)
		if got != want {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
	}
}

func TestCuttingByBlocksEqualsCuttingByBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	pieces := []string{"{", "[", "}", "]", "{}", "{}", `"a]"`, `"\\"`, `"\"}"`, `"\n{"`, "\n", strings.Repeat(" ", 40), `"` + strings.Repeat("}", 70) + `"`}
	for range 20_000 {
		text := []byte("{[")
		for range r.IntN(60) << (r.IntN(50) / 49 * 4) {
			text = append(text, pieces[r.IntN(len(pieces))]...)
		}
		text[r.IntN(len(text))] = "\"\\\n "[r.IntN(4)]
		var want nesting
		if want.follow(text, 0, len(text)); lastValueEnd(text) != want.end {
			t.Fatalf("%q: got %d, want %d", text, lastValueEnd(text), want.end)
		}
	}
}
