package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/host"
)

const bonusText = `domain = "hr"

[nodes.orders]
type = "source"
table = "sales.orders"

[nodes.bonus]
type = "derive"
input = "orders"
columns = ["amount / 10 AS bonus"]

[nodes.out]
type = "target"
input = "bonus"
table = "hr.bonus"
`

func edgesOf(f *fixture, token, query string) string {
	f.t.Helper()
	var found host.Lineage
	f.call(token, "GET", "/lineage?"+query, nil).want(200).into(&found)
	var edges []string
	for _, e := range found.Edges {
		edges = append(edges, fmt.Sprint(e.From, e.To, e.Direct))
	}
	return strings.Join(edges, "\n")
}

func TestLineageCrossesOnlyTheDomainsThatATokenSees(t *testing.T) {
	f := newFixture(t)
	f.write("pipelines/bonus.toml", bonusText)
	const (
		upstream   = "{file:data/orders.csv amount} {table:sales.orders amount} true"
		downstream = "{table:sales.orders amount} {table:hr.bonus amount} true\n{table:sales.orders amount} {table:hr.bonus bonus} true"
		query      = "table=sales.orders&column=AMOUNT&indirect=false"
	)
	for _, when := range []string{"before a run", "after one"} {
		if got := edgesOf(f, f.admin, query); got != upstream+"\n"+downstream {
			t.Errorf("%s, the admin got\n%s", when, got)
		}
		if got := edgesOf(f, f.token(viewer, "sales"), query); got != upstream {
			t.Errorf("%s, sales got\n%s", when, got)
		}
		f.run(ordersFile)
	}
	hr := f.token(viewer, "hr")
	if got := edgesOf(f, hr, "table=hr.bonus"); got != "" {
		t.Errorf("hr got\n%s", got)
	}
	for _, name := range []string{"sales.orders", "sales.order", "data/orders.csv", "../elsewhere.csv"} {
		if body := f.call(hr, "GET", "/lineage?table="+name, nil).want(404).body; strings.Contains(body, "did you mean") {
			t.Errorf("%s: %s", name, body)
		}
	}
	if got := edgesOf(f, f.admin, "table=sales.orders&direction=upstream"); strings.Count(got, "true") != 3 || strings.Count(got, "false") != 3 {
		t.Errorf("each of three columns has one direct input and a filter, but got\n%s", got)
	}
	for _, query := range []string{"", "table=hr.bonus&depth=-1", "table=hr.bonus&direction=left", "table=hr.bonus&indirect=1"} {
		f.call(f.admin, "GET", "/lineage?"+query, nil).want(400)
	}
}

func TestSearchFindsOnlyWhatATokenSees(t *testing.T) {
	f := newFixture(t)
	sales := f.token(viewer, "sales")
	for _, c := range []struct{ token, query, want string }{
		{f.admin, "q=people&limit=3", "table hr.people, pipeline people, node people"},
		{sales, "q=people", ""},
		{sales, "q=ID", "column data/orders.csv.id, column sales.orders.id"},
		{f.admin, "q=id&tag=staff", "column data/people.csv.id, column hr.people.id"},
		{f.admin, "q=amount+100&domain=sales", "node large"},
		{f.admin, "q=", ""},
	} {
		var answer struct{ Results []host.SearchResult }
		f.call(c.token, "GET", "/search?"+c.query, nil).want(200).into(&answer)
		var found []string
		for _, r := range answer.Results {
			found = append(found, r.Kind+" "+r.Name)
		}
		if got := strings.Join(found, ", "); got != c.want || answer.Results == nil {
			t.Errorf("%s: got %q, want %q", c.query, got, c.want)
		}
	}
}

func TestSearchPlansAgainOnlyWhenAPipelineChanges(t *testing.T) {
	f := newFixture(t)
	const text = "[nodes]\nin = { type = 'source', path = 'data/new.csv' }\nout = { type = 'target', input = 'in', table = 's.new' }\n"
	f.write("pipelines/new.toml", text)
	f.write("data/new.csv", "first_shape\n1\n")
	f.call(f.admin, "GET", "/search?q=shape", nil).want(200).holds("s.new.first_shape")
	f.write("data/new.csv", "other_shape\n1\n")
	f.call(f.admin, "GET", "/search?q=shape", nil).want(200).holds("s.new.first_shape")
	f.write("pipelines/new.toml", text+"# changed\n")
	f.call(f.admin, "GET", "/search?q=shape", nil).want(200).holds("s.new.other_shape").lacks("first_shape")
}
