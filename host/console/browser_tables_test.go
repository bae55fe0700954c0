//go:build integration

package console

import (
	"slices"
	"testing"
)

func TestIntegrationFollowAColumn(t *testing.T) {
	f := starterFixture(t)
	f.runStarter()
	b := newBrowser(f, f.token(viewer))
	b.visit("/table?name=sales.paid_orders&tab=lineage")
	b.see("h2", "Choose a column")
	b.screenshot("table-lineage-whole")
	b.click(".dataset.start button", "amount")
	b.see(`[aria-label="Comes from"] code`, "unit_price AS list_price")
	b.see(`[aria-label="Goes to"] code`, "sum(amount)")
	lit := b.texts(".lit span:first-child")
	slices.Sort(lit)
	if want := []string{"amount", "discount", "quantity", "revenue", "revenue", "unit_price"}; !slices.Equal(lit, want) {
		t.Errorf("the columns %q are lit, want %q", lit, want)
	}
	b.screenshot("table-lineage")

	b.click("label", "Also filters")
	b.see(".lit", "status")
	b.click("label", "Also filters")

	// This column comes from a table that is not around sales.paid_orders.
	b.click(`[aria-label="table finance.weekly_revenue"] button`, "tier")
	b.see(`[aria-label="Comes from"]`, "data/customers.csv tier")
	b.seeNo(".lit", "amount")

	b.visit("/search?q=unit_price")
	b.click(".results a", "products.jsonl.unit_price")
	b.see(`[aria-label="Goes to"]`, "finance.weekly_revenue revenue")
}

func TestIntegrationDataIsShownAsText(t *testing.T) {
	const markup = `<img src=x onerror=console.error(1)><b>bold</b>`
	f := newFixture(t)
	f.write("data/odd.jsonl", `{"id": 9007199254740993, "<i>note</i>": "`+markup+`"}
{"id": 2, "<i>note</i>": null}
{"id": 3, "<i>note</i>": ""}
{"id": 4, "<i>note</i>": "NULL"}
{"id": 5, "<i>note</i>": " two\nlines\u202e "}
`)
	f.write("pipelines/odd.toml", `domain = "sales"
comment = "`+markup+`"
[nodes]
in = { type = "source", path = "data/odd.jsonl" }
out = { type = "target", input = "in", table = "sales.odd" }
`)
	f.run("pipelines/odd.toml")
	b := newBrowser(f, f.admin)
	for route, text := range map[string]string{
		"/pipelines":                           markup,
		"/search?q=bold":                       markup,
		"/audit":                               markup,
		"/table?name=sales.odd&tab=statistics": "<i>note</i>",
		"/table?name=sales.odd&tab=lineage":    "<i>note</i>",
		"/table?name=sales.odd":                markup,
	} {
		b.visit(route)
		b.see("main", text)
		if made := b.texts("main :is(img, b, i)"); len(made) > 0 {
			t.Errorf("%s made elements of data: %q", route, made)
		}
	}

	b.visit("/table?name=sales.odd")
	b.see(".rows td", "9007199254740993")
	got := evaluate[[]string](b, `all(".rows td:last-child > *").map((e) => e.className + " " + e.textContent)`)
	want := []string{"value " + markup, "value-null NULL", "value-empty empty", "value NULL", `value ·two\nlinesU+202E·`}
	if !slices.Equal(got, want) {
		t.Errorf("the cells are %q, want %q", got, want)
	}
	b.screenshot("table-odd-values")
}
