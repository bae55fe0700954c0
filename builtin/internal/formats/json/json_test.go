package json

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/builtin/internal/formats/textfile/texttest"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec/vectest"
)

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		text, schema, want string
		quarantine         bool
	}{
		"first seen order": {text: "{\"z\":1}\n{\"a\":\"\",\"z\":null}", want: "z bigint, a string | 1, NULL | NULL, ''"},
		"array":            {text: "\n[{\"a\":\"]}\\\"\"} ,\n{\"a\":\"\\ud83d\\ude00\"}]\n", want: "a string | ']}\"' | '😀'"},
		"empty array":      {text: "[ ]", schema: "a int", want: "a int"},
		"pretty objects":   {text: "{\n \"a\": [\n1]\n}\n{\n \"a\": []\n}", want: "a array<bigint> | [1] | []"},
		"mixed kinds":      {text: `{"a":1.50}{"a":{"b":1}}{"a":"x"}`, want: `a string | '1.50' | '{"b":1}' | 'x'`},
		"long ids":         {text: `{"a":70000000000000000001}`, want: "a decimal(20,0) | 70000000000000000001"},
		"dates and NaN": {
			text: `{"d":"2026-01-05","e":"2026/01/05","x":"NaN"}{"x":1}`,
			want: "d date, e string, x double | 2026-01-05, '2026/01/05', NaN | NULL, NULL, 1",
		},
		"letter case":     {text: `{"id":1,"a":1,"A":2}{"ID":2}`, want: "id bigint, a bigint, A bigint | 1, 1, 2 | 2, NULL, NULL"},
		"exact case wins": {text: `{"ID":1,"id":2,"Id":3}`, schema: "id int", want: "id int | 2"},
		"cut array":       {text: "[{\"a\":1},\n{\"a\":2}", want: "error: in: line 2: invalid JSON: expected a comma or ], but found the end of the file"},
		"not JSON":        {text: "a,b\n", want: `error: in: line 1: invalid JSON: expected an object for a row, but found "a,b"`},
		"bad value": {
			text: "{}\n{\"a\":[{\"n\":1},{\"n\":1.5}]}", schema: "a array<struct<n:int>>",
			want: `error: in: line 2: column "a.n": "1.5" is not a valid int`,
		},
		"too deep": {text: `{"a":` + strings.Repeat("[", 1e5), schema: "b int", want: "error: in: line 1: values nest deeper than the limit"},
		"quarantine": {
			text:   "{\"m\":{\"1\":[1]}}\r\n{\"m\":{\"2\":[2,\n[]\n{\"m\":{\"1\":[],\"01\":[]}}\n{\"m\":null,\"m\":null}\n{\"m\":{\"3\":[3]}}",
			schema: "m map<int,array<int>>", quarantine: true,
			want: `m map<int,array<int>> | {1: [1]} | {3: [3]} | bad 2: {"m":{"2":[2, | bad 3: [] | bad 4: {"m":{"1":[],"01":[]}} | bad 5: {"m":null,"m":null}`,
		},
		"broken rows infer nothing": {text: "{\"a\":1}\n{\"a\":\"x\",\"b\":\n", quarantine: true, want: `a bigint | 1 | bad 2: {"a":"x","b":`},
	} {
		for _, chunkBytes := range []int{1, 7, textfile.DefaultChunkBytes} {
			got := texttest.Show(newFormat(chunkBytes), c.text, format.ReadOptions{Schema: texttest.Schema(t, c.schema)}, c.quarantine)
			if got != c.want && (!strings.HasPrefix(c.want, "error") || !strings.HasPrefix(got, c.want)) {
				t.Errorf("%s, chunks of %d:\n got %q\nwant %q", name, chunkBytes, got, c.want)
			}
		}
	}
}

func TestObjectsWithManyKeysAreMaps(t *testing.T) {
	var text strings.Builder
	for i := range maxStructFields + 5 {
		fmt.Fprintf(&text, "{\"m\":{\"k%d\":%d}}\n", i, i)
	}
	if got := texttest.Show(newFormat(4096), text.String(), format.ReadOptions{}, false); !strings.HasPrefix(got, "m map<string,bigint> | {'k0': 0} |") {
		t.Errorf("got %.100s", got)
	}
}

func TestRoundTrip(t *testing.T) {
	for seed := range 200 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		schema := vectest.Schema(r, 1+r.IntN(5), 3)
		batch := vectest.Batch(r, schema, r.IntN(50))
		text, err := texttest.Write(Format(), schema, format.WriteOptions{}, batch)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(text) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("seed %d: not JSON: %s", seed, line)
			}
		}
		_, got, err := texttest.Read(newFormat(1+r.IntN(500)), texttest.File("in", text), format.ReadOptions{Schema: schema}, nil)
		if err != nil || !slices.Equal(vectest.Rows(got...), vectest.Rows(batch)) {
			t.Fatalf("seed %d, %v: %v", seed, schema, err)
		}
	}
}

func FuzzChunksChangeNothing(f *testing.F) {
	for _, seed := range []string{"{\"a\":[1,{\"b\":\"\\u00e9\"}]}\r\n{\"a\":null}", `[{"a":1e3},{"b":"2026-01-05"}]`, "{\n\"a\":{}}"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, chunkBytes uint8) {
		want := texttest.Show(Format(), text, format.ReadOptions{}, false)
		got := texttest.Show(newFormat(int(chunkBytes)+1), text, format.ReadOptions{}, false)
		if got != want && (!strings.HasPrefix(got, "error") || !strings.HasPrefix(want, "error")) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var text strings.Builder
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 100_000 {
		fmt.Fprintf(&text, `{"id":%d,"amount":%.2f,"day":"2026-01-%02d","note":"a note, number %d","tags":["a","b"]}`+"\n",
			i, r.Float64()*1000, 1+r.IntN(28), r.IntN(1e4))
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, _, err := texttest.Read(Format(), texttest.File("in", text.String()), format.ReadOptions{}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
