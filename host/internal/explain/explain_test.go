package explain

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func scan(label string) *plan.Op {
	return plan.NewScan(label, format.InMemory(vec.Schema{{Name: "n", Type: vec.Int64.Type()}}))
}

func TestASharedOperatorIsShownOnceAndNamesStayText(t *testing.T) {
	shared := scan("\"<b>\n.csv")
	shared.Node = "in"
	roots := []*plan.Op{plan.NewUnion(plan.NewLimit(shared, 2), shared)}
	want := `Union
  Limit 2
    #1 Scan "<b> .csv columns: n  [in]
  (#1, shown above)
`
	if got := Text(roots); got != want {
		t.Errorf("got\n%s", got)
	}
	want = `flowchart TD
  op0["in<br>Scan #34;#60;b#62; .csv columns: n"]
  op1["<br>Limit 2"]
  op0 --> op1
  op2["<br>Union"]
  op1 --> op2
  op0 --> op2
`
	if got := Mermaid(roots); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestIndentStopsGrowing(t *testing.T) {
	op := scan("x")
	for range 2 * maxIndent {
		op = plan.NewLimit(op, 1)
	}
	if got := Text([]*plan.Op{op}); !strings.HasSuffix(got, "\n"+strings.Repeat("  ", maxIndent)+"Scan x columns: n\n") {
		t.Errorf("got\n%s", got)
	}
}
