package edit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// everyShape has a comment that says "stays" wherever no value's lines can hold it.
const everyShape = `# stays 1
name = 'n' # name
"quoted key" . inner = { a.b = 1, a.c = [1, [2, 3], { d = "]" }], e = {} }
when = 1979-05-27 07:32:00Z
# stays 2

[params]
text = """
# no comment
[no.header] \
  "" """"
raw = '''it's'''
empty = [ ]

# stays 3
[nodes.'a b']
  type = "join"
  csv.header = true
  list = [ # opening
    "x", # x
    # above y
    'y'
    , "z"
  ]
  csv.null = "\"#"

[[nodes.'a b'.joins]]
with = "b"
[nodes.'a b'.joins.extra]
deep = nan

[other.only.deep]
# stays 4
[[nodes."a b".joins]] # second
with = "c"

[ nodes . b ]
last = 1e3`

type generator struct{ *rand.Rand }

func pick[T any](g generator, items ...T) T { return items[g.IntN(len(items))] }

func (g generator) text() (text string) {
	for range g.IntN(5) {
		text += pick(g, "a", "b", " ", "'", "'''", `"`, `"""`, `\`, "\n", "\r", "\t", "#", ".", "]", "é", "😀", "\x00", "\x7f", bom)
	}
	return text
}

// key is never empty: the parser drops some values under such a key, and the edit is then refused.
func (g generator) key() string { return g.text() + "k" }

func (g generator) value(depth int) any {
	list, object := []any{}, Object{}
	switch kind := g.IntN(6); {
	case depth == 0 || kind < 2:
		return g.text()
	case kind == 2:
		return pick[any](g, true, int64(-3), 1e21, 0.5, 2.0)
	case kind == 3:
		for range g.IntN(4) {
			list = append(list, g.value(depth-1))
		}
		return list
	}
	for range g.IntN(4) {
		if key := pick(g, "with", "a", "type", g.key()); object.index(key) < 0 {
			object = append(object, Member{key, g.value(depth - 1)})
		}
	}
	return object
}

func pathsIn(v any, path Path) []Path {
	paths := []Path{path}
	list, _ := v.([]any)
	for i, item := range list {
		paths = append(paths, pathsIn(item, path.and(i))...)
	}
	object, _ := v.(Object)
	for _, member := range object {
		paths = append(paths, pathsIn(member.Value, path.and(member.Key))...)
	}
	return paths
}

// edit makes one valid edit, and returns the path under which text may change.
func (g generator) edit(e *Editor) (Path, string, error) {
	path, value, name := pick(g, pathsIn(e.d.values, nil)...), g.value(3), g.key()
	old := lookUp(e.d.values, path...)
	list, isList := old.([]any)
	_, isTable := old.(Object)
	switch op := g.IntN(5); {
	case isList && op < 2:
		path = path.and(len(list))
	case isTable && (op < 2 || len(path) == 0):
		path = path.and(name)
	case op == 2:
		return path, "remove", e.Remove(path)
	case op == 3 && lookUp(e.d.values, path.parent().and(name)...) == nil:
		if _, isKey := path[len(path)-1].(string); isKey {
			return path, "rename to " + name, e.Rename(path, name)
		}
	}
	err := e.Set(path, value)
	if got := lookUp(e.d.values, path...); err == nil && !same(got, value) {
		err = fmt.Errorf("it holds %v", got)
	}
	return path, fmt.Sprintf("set to %#v", value), err
}

// untouched returns the statements that an edit at a path has no reason to change.
func untouched(d document, path Path) (statements []string) {
	if at := slices.IndexFunc(path, func(step any) bool { _, isItem := step.(int); return isItem }); at >= 0 {
		path = path[:at]
	}
	for _, e := range d.entries[1:] {
		if (e.isHeader || e.owner.isHeader) && !e.path.startsWith(path) && !path.startsWith(e.path) {
			statements = append(statements, d.text[d.lineStart(e.from):d.lineEnd(e.to)])
		}
	}
	return statements
}

func TestRandomEditsKeepTheRest(t *testing.T) {
	for seed := range uint64(120) {
		g := generator{rand.New(rand.NewPCG(seed, 9))}
		mark, lineBreak := pick(g, "", bom), pick(g, "\n", "\r\n")
		e, err := New(mark + strings.ReplaceAll(everyShape+pick(g, "", "\n"), "\n", lineBreak))
		if err != nil {
			t.Fatal(err)
		}
		for range 8 {
			before := e.d
			path, what, err := g.edit(e)
			if err == nil {
				err = checkRest(before, e.Text(), path, mark, lineBreak)
			}
			if err != nil {
				t.Fatalf("seed %d: %s: %s: %v\n%s\n--- became\n%s", seed, path, what, err, before.text, e.Text())
			}
		}
	}
}

func checkRest(before document, after string, path Path, mark, lineBreak string) error {
	rest := after
	for _, statement := range untouched(before, path) {
		var found bool
		if _, rest, found = strings.Cut(rest, statement); !found {
			return fmt.Errorf("%q is lost, or has moved", statement)
		}
	}
	for _, comment := range []string{"# stays 1", "# stays 2", "# stays 3", "# stays 4"} {
		if !strings.Contains(after, comment) && strings.Contains(before.text, comment) {
			return fmt.Errorf("%q is lost", comment)
		}
	}
	if !strings.HasPrefix(after, mark) || strings.ContainsAny(strings.ReplaceAll(after, lineBreak, ""), breaks) {
		return fmt.Errorf("the mark or the line breaks have changed: %q", after)
	}
	_, err := toml.Decode(after, new(map[string]any))
	return err
}
