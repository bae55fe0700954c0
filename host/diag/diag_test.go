package diag

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestRenderPointsAtThePlace(t *testing.T) {
	source := &Source{Name: "p.toml", Text: "[nodes.big]\r\nwhere = \"東 = amout\"\r\n"}
	start := strings.Index(source.Text, "amout")
	d := Errorf(Span{source, start, start + 5}, "unknown column").WithHint(Suggest("amout", []string{"id", "amount"}))
	d.Node = "big"
	want := `p.toml:2:14: error: node "big": unknown column
  2 | where = "東 = amout"
    |               ^~~~~
  hint: did you mean "amount"?
`
	if got := d.Render(false); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRenderCutsLongLinesAndControlCharacters(t *testing.T) {
	text := NewText("e", strings.Repeat("é", 500)+"\x1b[2J"+strings.Repeat("x", 500))
	got := Errorf(text.SpanOf(1000, 1004), "bad").Render(false)
	if len(got) > 500 || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}

func TestAtKeepsPlacesAndCauses(t *testing.T) {
	text := NewText("e", "a + b")
	list := At(text.SpanOf(0, 1), errors.Join(io.EOF, Errorf(text.SpanOf(4, 5), "no b")))
	if got, want := list.Error(), "e:1:1: EOF\ne:1:5: no b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !errors.Is(list.Err(), io.EOF) {
		t.Error("the cause was lost")
	}
	if err := (List{Warningf(Span{}, "mind")}).Err(); err != nil {
		t.Errorf("a warning is an error: %v", err)
	}
}

func TestSuggest(t *testing.T) {
	for name, want := range map[string]string{
		"wehre": `did you mean "where"?`,
		"INPUT": `did you mean "input"?`,
		"zebra": "the choices are input, where",
	} {
		if got := Suggest(name, []string{"input", "where"}); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
