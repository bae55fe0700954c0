package catalog

import (
	"reflect"
	"testing"

	"github.com/weft/weft/host/internal/access"
)

func testTokens(t *testing.T, c *Catalog) {
	first, _ := access.NewToken("CI", access.Grants{{Domain: "sales", Role: access.Viewer}})
	second, _ := access.NewToken("ci", access.Grants{{Domain: access.AllDomains, Role: access.Admin}})
	for i, token := range []access.Token{first, second} {
		if added, err := c.AddToken(t.Context(), token); err != nil || added != (i == 0) {
			t.Errorf("adding %s: got %v, %v", token.Name, added, err)
		}
	}
	if all, err := c.Tokens(t.Context()); !reflect.DeepEqual(all, []access.Token{first}) {
		t.Errorf("got %v, %v", all, err)
	}
	for _, want := range []bool{true, false} {
		if deleted, err := c.DeleteToken(t.Context(), "ci"); err != nil || deleted != want {
			t.Errorf("deleting: got %v, %v", deleted, err)
		}
	}
}
