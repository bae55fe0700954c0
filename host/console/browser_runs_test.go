//go:build integration

package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIntegrationRunToItsEnd(t *testing.T) {
	f := starterFixture(t)
	f.run("pipelines/customers.toml")
	b := newBrowser(f, f.token(editor))
	b.click("button", "Run orders")
	b.see("[role=status]", "Succeeded")
	b.see("[aria-label=Nodes] tr", "checkedexpect240237")
	b.see("[aria-label=Rules] tr", "has_customerchecked1 row failed")
	b.see("[aria-label=Tables] a", "sales.paid_orders")
	b.click("[role=tab]", "Quarantined rows")
	b.see(".rows td", "positive_quantity")
	b.see(".rows-count", "3 rows")

	f.replace("pipelines/orders.toml", `"category", "quantity"`, `"category", "list_price", "quantity"`)
	b.click("button", "Run again")
	b.click("dialog [type=submit]", "Run")
	b.see(`[aria-label="Schema changes"] td`, "list_price")
	b.screenshot("run")

	b.visit("/pipelines")
	b.click("button", "Options for running revenue")
	b.fill("dialog input.mono", "2026-02-02")
	b.screenshot("run-dialog")
	b.click("dialog [type=submit]", "Run")
	b.see("[role=status]", "Succeeded")
	report, err := os.ReadFile(filepath.Join(f.root, "out/revenue.csv"))
	if f.check(err); strings.Contains(string(report), "2026-01") || !strings.Contains(string(report), "2026-02-02") {
		t.Errorf("the parameter was not used:\n%s", report)
	}
}

func TestIntegrationCancelARun(t *testing.T) {
	f := newFixture(t)
	numbers := []byte("n\n")
	for n := range 300_000 {
		numbers = fmt.Appendln(numbers, n)
	}
	f.write("data/numbers.csv", string(numbers))
	// A join without an equality tests every pair, which would take many minutes.
	f.write("pipelines/pairs.toml", `domain = "sales"
[nodes]
a = { type = "source", path = "data/numbers.csv" }
pairs = { type = "join", input = "a", joins = [{ with = "a", as = "b", on = "a.n + b.n < 500" }] }
out = { type = "target", input = "pairs", table = "sales.pairs" }
`)
	b := newBrowser(f, f.token(editor, "sales"))
	b.click("button", "Run pairs")
	b.see("[role=status]", "Running")
	b.see("[aria-label=Nodes] tr", "300,000")
	b.screenshot("run-live")
	b.click("button", "Cancel run")
	b.click("dialog button", "Stop the run")
	b.see("[role=status]", "Cancelled")
	b.see("button", "Run again")
	b.visit("/tables")
	b.see("h2", "No tables yet")
}
