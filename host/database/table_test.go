package database_test

import (
	"testing"

	"github.com/weft/weft/host/database"
)

func TestParseName(t *testing.T) {
	for text, want := range map[string]database.Name{
		"Order Lines": {Table: "Order Lines"}, "a.b": {Schema: "a", Table: "b"}, "\"a.\"\"b\".`c``d`": {Schema: `a."b`, Table: "c`d"},
		"": {}, "a.": {}, ".a": {}, "a.b.c": {}, `"a`: {}, "a\x00": {},
	} {
		got, err := database.ParseName(text)
		if again, _ := database.ParseName(got.String()); got != want || again != want || (err != nil) != (want.Table == "") {
			t.Errorf("%q: got %+v and %v", text, got, err)
		}
	}
}
