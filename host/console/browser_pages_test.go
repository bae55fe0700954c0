//go:build integration

package console

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weft/weft/host"
)

// starterFixture serves the workspace that weft init writes.
func starterFixture(t *testing.T) *fixture {
	t.Helper()
	root := filepath.Join(t.TempDir(), "roastery")
	if err := host.Init(root); err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, func(options *Options) { options.Workspace = root })
	f.root = root
	return f
}

func (f *fixture) runStarter() {
	f.t.Helper()
	for _, name := range []string{"customers", "orders", "revenue"} {
		f.run("pipelines/" + name + ".toml")
	}
}

// replace changes a part of a file in the workspace.
func (f *fixture) replace(name, old, replacement string) {
	f.t.Helper()
	text, err := os.ReadFile(filepath.Join(f.root, name))
	if f.check(err); !strings.Contains(string(text), old) {
		f.t.Fatalf("%s lacks %q", name, old)
	}
	f.write(name, strings.Replace(string(text), old, replacement, 1))
}

func TestIntegrationEveryPage(t *testing.T) {
	f := starterFixture(t)
	f.runStarter()
	f.replace("pipelines/revenue.toml", "# cron", "cron")
	f.replace("pipelines/orders.toml", "status = 'paid'", "status IN ('paid', 'refunded')")
	run := f.run("pipelines/orders.toml").RunID
	f.write("pipelines/returns.toml", `domain = "sales"
comment = "Returned goods, from the warehouse's export"
[nodes]
returns = { type = "source", path = "data/returns.csv" }
out = { type = "target", input = "returns", table = "sales.returns" }
`)
	b := newBrowser(f, f.admin)
	b.allowStatus(http.StatusNotFound)
	b.click("button", "Run returns")
	b.see("[role=alert]", "returns.csv")
	b.screenshot("run-failed")

	const orders = "/table?name=sales.paid_orders"
	pages := []struct{ name, route, selector, text string }{
		{"pipelines", "/pipelines", "tr", "0 6 * * *"},
		{"pipeline", "/pipeline?file=pipelines/orders.toml", ".graph-node", "priced"},
		{"runs", "/runs", "tr", "Failed"},
		{"run-overview", "/run?id=" + run, "tr", "has_customer"},
		{"run-log", "/run?tab=log&id=" + run, ".log-entry", ""},
		{"run-quarantine", "/run?tab=quarantine&id=" + run, ".rows td", "has_customer"},
		{"tables", "/tables", "tr", "finance.weekly_revenue"},
		{"table-data", orders, ".rows td", "5001"},
		{"table-columns", orders + "&tab=columns", "tr", "decimal(12,2)"},
		{"table-statistics", orders + "&tab=statistics", ".top-values", "coffee"},
		{"table-versions", orders + "&tab=versions", "a", "View data"},
		{"table-lineage-column", "/table?name=sales.customers&tab=lineage&column=email", ".trail", "mask_email"},
		{"file-lineage", "/lineage?id=file:data/orders.csv&column=discount", ".trail", "weekly_revenue"},
		{"extensions", "/extensions", "h2", "privacy"},
		{"audit", "/audit", "ins", "'refunded'"},
		{"search", "/search?q=order", ".results a", "sales.paid_orders"},
		{"error", "/run?id=gone", "h2", "Not found"},
		{"no-page", "/nowhere", "h2", "no such page"},
	}
	for _, size := range []struct {
		suffix        string
		width, height int64
	}{{"", 1440, 900}, {"-1024", 1024, 768}, {"-phone", 390, 800}} {
		b.resize(size.width, size.height)
		for _, page := range pages {
			b.visit(page.route)
			b.see(page.selector, page.text)
			if evaluate[bool](b, `all("html, main").some((e) => e.scrollWidth > e.clientWidth)`) {
				t.Errorf("%s is wider than a window of %d pixels", page.name, size.width)
			}
			unnamed := evaluate[[]string](b, `all("button, a, input, select, textarea").filter((e) =>
				!e.ariaLabel && !e.labels?.length && !(e.matches("a, button") && e.textContent.trim())).map((e) => e.outerHTML)`)
			if len(unnamed) > 0 {
				t.Errorf("%s has controls without a name: %q", page.name, unnamed)
			}
			b.screenshot(page.name + size.suffix)
		}
	}

	// Only the second run took this refunded order.
	b.visit(orders + "&limit=500")
	b.see(".rows td", "5002")
	b.choose("[aria-label=Version]", "0")
	b.seeNo(".rows td", "5002")
	b.see(".rows td", "5001")
}

func TestIntegrationFiltersAndPaging(t *testing.T) {
	f := newFixture(t)
	var many strings.Builder
	for n := range 60 {
		fmt.Fprintf(&many, "p%d = %d\n", n, n)
	}
	f.write(peopleFile, peopleText+"\n[params]\n"+many.String())
	f.run(ordersFile)
	f.run(peopleFile)
	b := newBrowser(f, f.admin)
	b.see(".name", "people")
	b.choose(`[aria-label="Filter by domain"]`, "sales")
	b.see("p", "1 pipeline")
	b.click(".nav-link", "Tables")
	b.see("h1", "Tables")
	b.do(chromedp.Reload())
	b.see(".name", "sales.orders")
	if names := b.texts(".list .name"); !slices.Equal(names, []string{"sales.orders"}) {
		t.Errorf("the domain sales has the tables %q", names)
	}
	b.choose(`[aria-label="Filter by tag"]`, "staff")
	b.click("button", "Clear the filters")
	b.see(".name", "hr.people")

	b.visit("/audit?kind=pipeline&name=people")
	b.see("a", "Older")
	fields := b.texts(".audit-field")
	b.click("a", "Older")
	b.see("a", "Newest")
	b.seeNo("a", "Older")
	b.see(".audit-field", "")
	fields = slices.DeleteFunc(append(fields, b.texts(".audit-field")...), func(field string) bool { return !strings.HasPrefix(field, "params.") })
	if slices.Sort(fields); len(fields) != 60 || len(slices.Compact(fields)) != 60 {
		t.Errorf("two pages show %q, want each of 60 parameters once", fields)
	}
}

func TestIntegrationManageExtensions(t *testing.T) {
	f := starterFixture(t)
	granted := func() []string {
		var extension struct{ Domains []string }
		f.call(f.admin, "GET", "/extensions/second", nil).want(http.StatusOK).into(&extension)
		return extension.Domains
	}
	b := newBrowser(f, f.admin)
	b.visit("/extensions")
	b.click("button", "Upload a module")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{filepath.Join(f.root, "extensions/privacy/privacy.wasm")}))
	b.see("dialog .notice", "replaces the code of privacy")
	b.screenshot("extension-upload")
	b.fill("dialog [name=name]", "second")
	b.click("dialog [type=submit]", "Upload")

	b.click("[aria-label=second] summary", "")
	b.see(".offers", "mask_email")
	b.click("[aria-label=second] [aria-pressed=false]", "finance")
	b.see("[aria-label=second] [aria-pressed=true]", "finance")
	if domains := granted(); !slices.Contains(domains, "finance") {
		t.Errorf("after a grant the domains are %q", domains)
	}
	b.screenshot("extension-granted")
	b.click("[aria-label=second] [aria-pressed=true]", "finance")
	b.see("[aria-label=second] [aria-pressed=false]", "finance")
	if domains := granted(); slices.Contains(domains, "finance") {
		t.Errorf("after revoking the domains are %q", domains)
	}

	b.click("button", "Remove second")
	b.click("dialog [type=submit]", "Remove")
	b.seeNo("h2", "second")
	f.call(f.admin, "GET", "/extensions/second", nil).want(http.StatusNotFound)
}

func TestIntegrationNewPipelineReplacesNoFile(t *testing.T) {
	f := newFixture(t)
	b := newBrowser(f, f.token(editor, "sales"))
	b.allowStatus(http.StatusConflict)
	b.click("button", "New pipeline")
	b.fill("[name=name]", "orders")
	b.fill("[name=comment]", `Say "hi"`)
	b.click("dialog [type=submit]", "Create")
	b.see("dialog [role=alert]", "exists already")
	b.screenshot("pipeline-new")
	b.fill("[name=name]", "fresh")
	b.click("dialog [type=submit]", "Create")
	b.see("h1", "fresh")
	for file, want := range map[string]string{ordersFile: ordersText, "pipelines/fresh.toml": "domain = \"sales\"\ncomment = \"Say \\\"hi\\\"\"\n"} {
		if got, err := os.ReadFile(filepath.Join(f.root, file)); string(got) != want {
			t.Errorf("%s holds %q, want %q (%v)", file, got, want, err)
		}
	}
}
