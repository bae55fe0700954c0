package catalog

import "testing"

func testLineage(t *testing.T, c *Catalog) {
	for _, document := range []string{`{"n":1}`, `{"n":1}`, `{"n":"\u0000"}`} {
		must(t, c.PutLineage(t.Context(), "it's.toml", []byte(document)))
		if all, err := c.Lineage(t.Context()); len(all) != 1 || string(all[0]) != document {
			t.Errorf("got %s, %v, want %s", all, err, document)
		}
	}
}
