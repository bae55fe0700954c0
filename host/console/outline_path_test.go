package console

import (
	"fmt"
	"testing"
)

func TestDiagnosticsGiveThePathAtFault(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct{ node, want string }{
		{`type = "derive"` + "\n" + `columns = ["id AS a", "nope AS b"]`, "[nodes n columns 1]"},
		{`type = "join"` + "\n" + `joins = [{ with = "large", on = "nope = 1" }]`, "[nodes n joins 0 on]"},
		{`type = "expect"` + "\n[params]\n[nodes.n.rules]\n" + `good = "nope > 1"`, "[nodes n rules good]"},
	} {
		var outline struct{ Diagnostics []struct{ Path []any } }
		draft := map[string]string{"file": ordersFile, "text": ordersText + "[nodes.n]\ninput = \"orders\"\n" + c.node}
		f.call(f.admin, "POST", "/draft/check", draft).want(200).into(&outline)
		if len(outline.Diagnostics) != 1 || fmt.Sprint(outline.Diagnostics[0].Path) != c.want {
			t.Errorf("%s: got %v, want %s", c.node, outline.Diagnostics, c.want)
		}
	}
}
