package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

func mustParse(t testing.TB, text string) plan.Value {
	t.Helper()
	document, err := Parse("p.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// eachText calls visit with every string in v.
func eachText(v plan.Value, visit func(diag.Text)) {
	if text, ok := v.Data.(diag.Text); ok {
		visit(text)
	}
	for _, item := range v.Items() {
		eachText(item, visit)
	}
}

// placeOf returns where the word HERE, within one of v's strings, was written.
func placeOf(v plan.Value) (place string) {
	eachText(v, func(text diag.Text) {
		if at := strings.Index(text.Value, "HERE"); at >= 0 {
			place = text.SpanOf(at, at+len("HERE")).String()
		}
	})
	return strings.TrimPrefix(place, "p.toml:")
}

var placeCases = map[string]string{
	`a = "HERE"`:                                          "1:6",
	`a = "\t\"\u00e9\U0001F600\x41 HERE"`:                 "1:31",
	`a = 'C:\dir\ HERE'`:                                  "1:14",
	"a = \"\"\"\none \\\n   two \"\" HERE\"\"\"\"":        "3:11",
	"a = '''\n'é' HERE'''''":                              "2:5",
	"a = ['x', # \"comment ]\n  'HERE',\n]":               "2:4",
	"a = [{ b = 'HERE' }, { b = 'x' }]":                   "1:13",
	"a = {\n b = 1979-05-27 07:32:00Z, # }\n c = 'HERE'}": "3:7",
	"[[a]]\nb = 'HERE'\n[[a]]\nb = 'x'":                   "2:6",
	"[[a]]\n[a.b]\nc = 'x'\n[[a]]\n[a.b]\nc = 'HERE'":     "6:6",
	"[ a . \"b.\\u0063\" ]\n'd e'.f = 'HERE'":             "2:12",
	"[a.b]\nc = 1\n[a]\nd = 'HERE'":                       "4:6",
	"\ufeffa = 1\r\nb = '''\r\nx\r\n HERE'''\r\n":         "4:2",
}

func TestStringsKnowTheirPlaces(t *testing.T) {
	for text, want := range placeCases {
		if got := placeOf(mustParse(t, text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestMembersKeepTheirOrder(t *testing.T) {
	var keys []string
	for _, member := range mustParse(t, "[n.z]\n[other]\n[n.a]\n[n.m]").Get("n").Items() {
		keys = append(keys, member.Key+"@"+member.KeySpan.String())
	}
	if got, want := strings.Join(keys, " "), "z@p.toml:1:4 a@p.toml:3:4 m@p.toml:4:4"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUTF16(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, bom := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			text, err := unicode.UTF16(order, bom).NewEncoder().String("a = 'é😀'\r\n")
			if err != nil {
				t.Fatal(err)
			}
			if got := mustParse(t, text).Get("a").String(); got != "é😀" {
				t.Errorf("%q: got %q", text, got)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"a = 1\nb = \"x\n", "p.toml:2:7: invalid TOML"},
		{"a = [1]\na = [2]", "p.toml:2:"},
		{"[a]\n[a]", "p.toml:2:"},
		{`a = "C:\data"`, "single quotes"},
		{`a = "C:\Users\me"`, "single quotes"},
		{"type =\u00a0'source'", "no-break"},
		{"type = source", "needs straight quotes"},
		{"a = 1\n# caf\xe9", "p.toml:2:6: this is not UTF-8"},
		{"\xff\xfea\x00=", "middle of a character"},
		{"a = " + strings.Repeat("[", 1<<20), "nested more than 64 deep"},
		{"a = " + strings.Repeat("{a=", 1<<16), "nested more than 64 deep"},
		{"[" + strings.Repeat("a.", 1<<16) + "a]", "nested more than 64 deep"},
		{"a = +\nb = " + strings.Repeat("[", 1<<16), "nested more than 64 deep"},
	} {
		if _, err := Parse("p.toml", []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestAnyStringKeepsItsOffsets(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		key, value := rapid.String().Draw(r, "key"), rapid.String().Draw(r, "value")
		data, err := toml.Marshal(map[string]any{"t": map[string][]string{"k" + key: {value}}})
		if err != nil {
			r.Fatal(err)
		}
		text := mustParse(t, string(data)).Get("t").Get("k" + key).Items()[0].Text()
		if text.Value != value || len(text.Offsets) != len(value)+1 {
			r.Fatalf("%s gave %q with %d offsets", data, text.Value, len(text.Offsets))
		}
	})
}

// checkPlaces fails unless each string knows the place of its every byte, in order and within its span.
func checkPlaces(v plan.Value) (err error) {
	eachText(v, func(text diag.Text) {
		last := text.Span.Start
		for _, offset := range text.Offsets {
			if offset < last || offset > text.Span.End {
				err = fmt.Errorf("%q has the offsets %v", text.Value, text.Offsets)
			}
			last = offset
		}
		if len(text.Offsets) != len(text.Value)+1 {
			err = fmt.Errorf("%q has %d offsets", text.Value, len(text.Offsets))
		}
	})
	return err
}

func FuzzLoad(f *testing.F) {
	for text := range placeCases {
		f.Add([]byte(text))
	}
	f.Add([]byte("timeout = '1h'\n[params]\na = '${b}$${'\nb = 2\n[config]\ntime_zone = '+${b}'\nspark.x = 1\n[nodes.n]\nw = '${a}'"))
	w := &Workspace{Root: f.TempDir(), Secrets: &Redactor{}}
	f.Fuzz(func(t *testing.T, data []byte) {
		document, err := Parse("p.toml", data)
		if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
			d.Render(false)
		}
		if err != nil {
			return
		}
		if err := checkPlaces(document); err != nil {
			t.Fatal(err)
		}
		readsFile := false
		eachText(document, func(text diag.Text) { readsFile = readsFile || strings.Contains(text.Value, "${file:") })
		if readsFile {
			return // a made-up path could name any file
		}
		p := w.Decode("p.toml", document, nil)
		if p.Zone == nil {
			t.Fatal("the pipeline has no zone")
		}
		for _, node := range p.Nodes {
			if err := checkPlaces(node.Table); err != nil {
				t.Fatal(err)
			}
			p.Problems = append(p.Problems, node.Problems...)
		}
		for _, d := range p.Problems {
			d.Render(false)
		}
	})
}
