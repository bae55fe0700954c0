package regexes

import (
	"context"
	"testing"

	"github.com/dlclark/regexp2/v2"
)

func replaced(p *pattern, text, replacement string) (string, error) {
	m := matcher{pattern: p, ctx: context.Background()}
	if p.linear != nil && p.program() != nil {
		m.automaton = newAutomaton(p.program())
	}
	m.reset(text)
	out, err := m.replaceAll(nil, replacement, false)
	return string(out), err
}

func TestNamedGroupsKeepTheirNumbers(t *testing.T) {
	p, err := compile(`(?<a>\w)(\w)(?!\k<a>)`)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := replaced(p, "xy-", `$2${a}$10\$`); got != "yxx0$-" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestInvalidPatternsAreRefused(t *testing.T) {
	for _, source := range []string{`(`, `)`, `[a`, `[]`, `[b-a]`, `*`, `a**`, `a{`, `a{2,1}`, `\`, `\y`, `\p{Nope}`, `(?P<a>)`, `\xZ`, `\k<a>`} {
		if _, err := compile(source); err == nil {
			t.Errorf("%s was accepted", source)
		}
	}
}

// FuzzEnginesAgree checks the quick ways of matching against the backtracking engine.
func FuzzEnginesAgree(f *testing.F) {
	for _, source := range []string{`e*`, `\b`, `^.|.$`, `[^a-c]+`, `ab`, `(?i)É|a+?`, `(?m)^`, `\B\w`, `(a|ab)(c|bcd)?`} {
		f.Add(source, "abcd bee é_a")
		f.Add(source, "")
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		quick, err := compile(source)
		if err != nil {
			return
		}
		translated, _ := translate(source)
		slow := &pattern{groups: quick.groups, backtracking: regexp2.MustCompile(translated.backtracking.String())}
		slow.backtracking.MatchTimeout = backtrackingLimit
		got, _ := replaced(quick, text, "<$0>")
		if want, err := replaced(slow, text, "<$0>"); err == nil && got != want {
			t.Errorf("%q on %q: got %q, want %q", source, text, got, want)
		}
	})
}
