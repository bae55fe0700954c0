package csv

import (
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/textfile/texttest"
	"github.com/weft/weft/host/format"
)

func TestDoubtsAreNamed(t *testing.T) {
	for rows, want := range map[string]string{
		"a;$12.5\nb;$3\n":              `because of "$12.5"`,
		"a;1.234,5\nb;7\n":             `because of "1.234,5"`,
		"a;1\nb;(7.25)\n":              `because of "(7.25)"`,
		"a;1\nb;7.25-\n":               `because of "7.25-"`,
		"a;1\nb;2\nc;3\nd;n/a\n":       `column "n" looks like numbers, but is read as string because of "n/a"`,
		"a;1\nb;2\nc;3\nd; \n":         `because of " "`,
		"a;1\n;\n":                     "only delimiters",
		"a;1\nb;2\nc;3\nd;007\n":       "",
		"a;10.0.0.1\nb;192.168.1.20\n": "",
		"a;1\nb;x\nc;\n":               "",
	} {
		var got string
		texttest.Show(Format(), "s;n\n"+rows, format.ReadOptions{Warn: func(message string) { got += message }}, false)
		if !strings.Contains(got, want) || (want == "" && got != "") {
			t.Errorf("%q: got %q, want %q", rows, got, want)
		}
	}
}
