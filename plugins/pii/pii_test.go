package main

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/guest/guesttest"
)

// apply runs a class on the middle column of three, and returns what became of it.
func apply(t *testing.T, class, typ string, properties map[string]any, values ...any) []any {
	t.Helper()
	in := guesttest.Table{Schema: []string{"id int", "Email " + typ, "kept boolean"}}
	for i, v := range values {
		in.Rows = append(in.Rows, []any{i, v, true})
	}
	properties["column"] = "email"
	out, err := guesttest.Run(plugin(), guesttest.Node{Class: class, Properties: properties, Inputs: []guesttest.Table{in}, BatchRows: 50})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, out.Schema, []string{"id int", "Email string", "kept boolean"})
	var got []any
	for i, row := range out.Rows {
		equal(t, []any{row[0], row[2]}, []any{i, true})
		got = append(got, row[1])
	}
	return got
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func TestMask(t *testing.T) {
	for _, c := range [][2]any{
		{"jane@shop.example", "j***@shop.example"},
		{"jane", "j***"},
		{"j", "j***"},
		{"émile@shop.example", "é***@shop.example"},
		{"🙂🙂", "🙂***"},
		{`"a@b"@shop.example`, `"***@shop.example`},
		{"@shop.example", "***@shop.example"},
		{"jane@", "j***@"},
		{"", "***"},
		{nil, nil},
	} {
		equal(t, apply(t, "mask", "string", map[string]any{}, c[0]), c[1:])
		got, err := guesttest.Call(plugin(), "mask", c[:1])
		equal(t, err, nil)
		equal(t, got, c[1:])
	}
}

func TestMaskAgreesWithThePlainRule(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("abcdefghijklmnopqrstuvw.@AÀé🙂\x00")
	var values, want []any
	for range 5000 {
		runes := make([]rune, random.IntN(1<<random.IntN(8)))
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		name, domain := string(runes), ""
		if at := strings.LastIndex(name, "@"); at >= 0 {
			name, domain = name[:at], name[at:]
		}
		values, want = append(values, string(runes)), append(want, string(runes[:min(1, len(name))])+"***"+domain)
	}
	for i, got := range apply(t, "mask", "string", map[string]any{}, values...) {
		equal(t, got, want[i])
	}
}

func TestHash(t *testing.T) {
	// The second test case of RFC 4231.
	const text, sum = "what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	key := map[string]any{"key": "Jefe"}
	equal(t, apply(t, "hash", "string", key, text, nil, text), []any{sum, nil, sum})
	equal(t, apply(t, "hash", "binary", key, []byte(text)), []any{sum})
	equal(t, apply(t, "hash", "smallint", key, -42), apply(t, "hash", "string", key, "-42"))
}

func TestRedact(t *testing.T) {
	equal(t, apply(t, "redact", "string", map[string]any{}, "jane", nil), []any{"[REDACTED]", nil})
	equal(t, apply(t, "redact", "array<int>", map[string]any{"with": "-"}, nil, []any{1}), []any{nil, "-"})
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		class      string
		properties map[string]any
		want       abi.Error
	}{
		{"mask", map[string]any{"column": "id"}, abi.Error{Property: "column", Text: `column "id" is int, but must be string`}},
		{"hash", map[string]any{"column": "id", "key": ""}, abi.Error{Property: "key", Text: "the key is empty, so anyone could compute the hashes"}},
	} {
		_, err := guesttest.Run(plugin(), guesttest.Node{Class: c.class, Properties: c.properties, Inputs: []guesttest.Table{{Schema: []string{"id int"}}}})
		if got := (*abi.Error)(nil); !errors.As(err, &got) || *got != c.want {
			t.Errorf("%s: got %#v, want %#v", c.class, err, c.want)
		}
	}
}
