package edit

import (
	"strings"
	"testing"
)

func valueOf(t *testing.T, text string) any {
	t.Helper()
	value, err := FromJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// apply removes for the value "", and renames for "=name".
func apply(t *testing.T, e *Editor, path Path, value string) error {
	t.Helper()
	if name, renames := strings.CutPrefix(value, "="); renames {
		return e.Rename(path, name)
	} else if value == "" {
		return e.Remove(path)
	}
	return e.Set(path, valueOf(t, value))
}

func TestAnEditChangesOnlyItsOwnText(t *testing.T) {
	const list = "l = [\n  'a', # one\n  # of b\n  'b', # two\n]\n"
	const joins = "[[j]] # first\nw = 'a'\n\n[[j]]\nw = 'b'\n\n[z]\n"
	for _, c := range []struct {
		name, text  string
		path        Path
		value, want string
	}{
		{"value", "a   = 1 # why\n", Path{"a"}, `2`, "a   = 2 # why\n"},
		{"same value", "a = 0x10\n", Path{"a"}, `16`, "a = 0x10\n"},
		{"long integer", "a = 1\n", Path{"a"}, `9007199254740993`, "a = 9007199254740993\n"},
		{"float", "a = 1\n", Path{"a"}, `2.0`, "a = 2.0\n"},
		{"literal", "a = 'x'\n", Path{"a"}, `"\\d"`, "a = '\\d'\n"},
		{"literal that cannot be", "a = 'x'\n", Path{"a"}, `"it's"`, "a = \"it's\"\n"},
		{"lines", "a = \"\"\"\nx\n\"\"\"\n", Path{"a"}, `"y\nz\n"`, "a = \"\"\"\ny\nz\n\"\"\"\n"},
		{"new key", "[t]\n  a = 1 # a\n\n# of u\n[u]\n", Path{"t", "b"}, `true`, "[t]\n  a = 1 # a\n  b = true\n\n# of u\n[u]\n"},
		{"no last break", "a = 1", Path{"b c"}, `2`, "a = 1\n\"b c\" = 2"},
		{"first key", "# top\n\n# of t\n[t]\n", Path{"a"}, `1`, "# top\n\na = 1\n\n# of t\n[t]\n"},
		{"dotted key", "c.a = 1\nz = 2\n", Path{"c", "b"}, `2`, "c.a = 1\nc.b = 2\nz = 2\n"},
		{"inline key", "c = { a = 1 } # c\n", Path{"c", "b"}, `2`, "c = { a = 1, b = 2 } # c\n"},
		{"tables on the way", "[t]\n", Path{"t", "j", 0, "w"}, `"a"`, "[t]\nj = [{ w = \"a\" }]\n"},
		{"parent without header", "[t.u]\n", Path{"t", "a"}, `1`, "[t]\na = 1\n\n[t.u]\n"},
		{
			"node", "[nodes.a]\nx = 1\n# y = 2\n\n[config]\n", Path{"nodes", "b"}, `{"type": "z", "a": [1]}`,
			"[nodes.a]\nx = 1\n# y = 2\n\n[nodes.b]\ntype = \"z\"\na = [1]\n\n[config]\n",
		},
		{"first node", "name = 'n'\n", Path{"nodes", "b"}, `{"x": 1}`, "name = 'n'\n\n[nodes.b]\nx = 1\n"},
		{"node in an empty file", "", Path{"nodes", "b"}, `{"x": 1}`, "[nodes.b]\nx = 1\n"},
		{"params", "a = 1\n\n[nodes.b]\n", Path{"params", "p"}, `1`, "a = 1\n\n[params]\np = 1\n\n[nodes.b]\n"},
		{"order that was sent", "c = { a = 1, b = 2 }\n", Path{"c"}, `{"b": 2, "a": 1}`, "c = { b = 2, a = 1 }\n"},
		{
			"values that JSON bends", "[p]\nd = 2026-01-01 # day\nf = 1.0\nn = 9007199254740993\n", Path{"p"},
			`{"d": "2026-01-01", "f": 1, "n": 9007199254740992, "x": 1}`, "[p]\nd = 2026-01-01 # day\nf = 1.0\nn = 9007199254740993\nx = 1\n",
		},
		{"append", list, Path{"l", 2}, `"c"`, "l = [\n  'a', # one\n  # of b\n  'b', # two\n  'c',\n]\n"},
		{"append without a comma", "l = [\n  1 # one\n]\n", Path{"l", 1}, `2`, "l = [\n  1, # one\n  2\n]\n"},
		{"whole list", list, Path{"l"}, `["a", "x", "b"]`, "l = [\n  'a', # one\n  'x',\n  # of b\n  'b', # two\n]\n"},
		{"shorter list", list, Path{"l"}, `["b"]`, "l = [\n  # of b\n  'b', # two\n]\n"},
		{"append a table", joins, Path{"j", 2}, `{"w": "c"}`, "[[j]] # first\nw = 'a'\n\n[[j]]\nw = 'b'\n\n[[j]]\nw = \"c\"\n\n[z]\n"},
		{"remove a table", joins, Path{"j", 1}, "", "[[j]] # first\nw = 'a'\n\n[z]\n"},
		{"remove a key", "a = 1\n# note\nb = [\n1] # b\nc = 3\n", Path{"b"}, "", "a = 1\n# note\nc = 3\n"},
		{"remove first", "l = [1, 2, 3]\n", Path{"l", 0}, "", "l = [2, 3]\n"},
		{"remove last", "c = { a = 1, b = 2 }\n", Path{"c", "b"}, "", "c = { a = 1 }\n"},
		{"remove only", "c = { a = 1 }\n", Path{"c", "a"}, "", "c = {}\n"},
		{"remove a node", "[nodes.a]\n\n[nodes.b]\nx = 1\n\n[nodes.b.csv]\ny = 1\n", Path{"nodes", "b"}, "", "[nodes.a]\n"},
		{"rename", "[n.'a'] # a\na = 1\n[[ n . a .j]]\n", Path{"n", "a"}, "=b", "[n.'b'] # a\na = 1\n[[ n . b .j]]\n"},
	} {
		for _, dress := range []func(string) string{
			func(text string) string { return text },
			func(text string) string { return bom + strings.ReplaceAll(text, "\n", lineBreakFor(c.text)) },
		} {
			e, err := New(dress(c.text))
			if err == nil {
				err = apply(t, e, c.path, c.value)
			}
			if want := dress(c.want); err != nil || e.Text() != want {
				t.Errorf("%s: got %q and %v, want %q", c.name, e.Text(), err, want)
			}
		}
	}
}

// lineBreakFor gives Windows' break to a text that has any.
func lineBreakFor(text string) string {
	if strings.Contains(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

func TestABadEditChangesNothing(t *testing.T) {
	const text = "a = 1\nb = 2\nl = [1]\n"
	for _, c := range []struct {
		path        Path
		value, want string
	}{
		{Path{}, "1", "steps"},
		{Path{"a", "b"}, "1", "a is not a table"},
		{Path{"l", 2}, "1", "has 1 items"},
		{Path{"l", -1}, "1", "has 1 items"},
		{Path{"a", 0}, "1", "only a list"},
		{Path{"x", 1}, "1", "no list x"},
		{Path{"x"}, "", "not there"},
		{Path{"a"}, "=b", "already"},
		{Path{"l", 0}, "=b", "no name"},
		{Path{"a"}, strings.Repeat("[", 64) + "1" + strings.Repeat("]", 64), "nested"},
	} {
		e, _ := New(text)
		if err := apply(t, e, c.path, c.value); err == nil || !strings.Contains(err.Error(), c.want) || e.Text() != text {
			t.Errorf("%v: got %v and %q, want %q", c.path, err, e.Text(), c.want)
		}
	}
	for _, value := range []string{"", "null", "[null]", "1e999", "9223372036854775808", `{"a": 1, "a": 2}`, strings.Repeat("[", 100)} {
		if _, err := FromJSON([]byte(value)); err == nil {
			t.Errorf("%q was taken as a value", value)
		}
	}
}
