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

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func nodeNamed(name string) string { return fmt.Sprintf(".graph-node[data-node=%q]", name) }

func controlNamed(path string) string { return fmt.Sprintf(".inspector [name=%q]", "nodes."+path) }

func edgeBetween(from, to string) string {
	return fmt.Sprintf(".graph-edge[data-from=%q][data-to=%q]", from, to)
}

// pressAndEnter ends with Enter as one event, as a keyboard sends it. With kb.Enter the line break is an event of
// its own, which the page cannot prevent.
func (b *browser) pressAndEnter(keys string) {
	b.t.Helper()
	b.press(keys)
	enter := input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Code: "Enter", Text: "\r", WindowsVirtualKeyCode: 13}
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, enter); err != nil {
		b.t.Fatal(err)
	}
}

// settle waits until every edit is in the draft's text, and the text is checked.
func (b *browser) settle() {
	b.t.Helper()
	b.see(`.pipeline-page[aria-busy="false"]`, "")
}

// addNode adds a node after the selected one, and names it.
func (b *browser) addNode(kind, name string) {
	b.t.Helper()
	b.click("button", "Add node")
	b.see("dialog input:focus", "")
	b.pressAndEnter(kind)
	b.see(".inspector-body :focus", "")
	b.renameNode(name)
}

func (b *browser) renameNode(name string) {
	b.t.Helper()
	b.fill(`[aria-label="Node name"]`, name)
	b.pressAndEnter("")
	b.see(nodeNamed(name)+".selected", "")
	b.settle()
}

func (b *browser) saveDraft() {
	b.t.Helper()
	b.see(".badge", "Unsaved")
	b.press("s", kb.ModifierCtrl)
	b.seeNo(".badge", "Unsaved")
}

func (b *browser) wantPreview(cells ...string) {
	b.t.Helper()
	b.until(`all('.preview[aria-busy="false"] td:not(.row-number)').map((e) => e.textContent).join() === ` + asJSON(strings.Join(cells, ",")))
}

func (f *fixture) wantText(name, want string) {
	f.t.Helper()
	got, err := os.ReadFile(filepath.Join(f.root, name))
	if f.check(err); string(got) != want {
		f.t.Fatalf("%s holds\n%s\nwant\n%s", name, got, want)
	}
}

const builtText = `[nodes.orders]
type = "source"
path = "data/orders.csv"

[nodes.big]
type = "filter"
input = "orders"
where = "amount > 100"

[nodes.loud]
type = "derive"
input = "big"
columns = ["upper(customer) AS name", "amount * 2 AS twice"]
exclude = ["customer"]

[nodes.out]
type = "target"
input = "loud"
path = "out/big.csv"
`

func TestIntegrationEditorBuildsAPipeline(t *testing.T) {
	const file = "pipelines/big.toml"
	f := newFixture(t)
	b := newBrowser(f, f.admin)
	b.allowStatus(http.StatusNotFound)
	b.visit("/pipeline?file=" + file)
	b.see(".empty", "no nodes yet")
	b.screenshot("editor-new")

	b.click("button", "Add a source")
	b.see(controlNamed("source.path")+":focus", "")
	b.press("data/orders.csv")
	b.renameNode("orders")
	b.wantPreview("1", "ann", "50", "2", "bob", "150", "3", "NULL", "250")

	b.addNode("filter", "big")
	b.fill(controlNamed("big.where"), "amont > 100")
	b.see(".key-problem", "amont")
	b.see(nodeNamed("big")+".has-error", "")
	b.click("[role=tab]", "Problems")
	b.see(".problems button", "big · line 8")
	b.screenshot("editor-error")
	b.click(".problems button", "amont")
	b.see(controlNamed("big.where")+":focus", "")
	b.fill(controlNamed("big.where"), "amo")
	b.see("[role=option]", "amount")
	b.pressAndEnter(kb.ArrowDown)
	b.press(" > 100")
	b.see(".dock", "No problems")
	b.click("[role=tab]", "Preview")
	b.wantPreview("2", "bob", "150", "3", "NULL", "250")

	b.addNode("derive", "loud")
	b.fill(controlNamed("loud.columns.0"), "upp")
	b.click("[role=option]", "upper")
	b.press("cu")
	b.see(".combo-popup code", "upper(")
	b.screenshot("editor-suggestions")
	b.pressAndEnter("stomer) AS name")
	b.see(controlNamed("loud.columns.1")+":focus", "")
	b.press("amount * 2 AS twice")
	b.click(".unfold", "exclude")
	b.see(controlNamed("loud.select.0")+":focus", "")
	b.fill(controlNamed("loud.exclude.0"), "customer")
	b.wantPreview("2", "150", "BOB", "300", "3", "250", "NULL", "500")
	b.click("[role=tab]", "Schema")
	b.see(".dock td", "twice")

	b.click("button", "Add node")
	b.see(".palette", "Keeps the rows")
	b.screenshot("editor-palette")
	b.press(kb.Escape)
	b.addNode("target", "out")
	b.fill(controlNamed("out.path"), "out/big.csv")
	b.click("button", "Save and run")
	b.see(".run-link", "Succeeded")
	b.see(nodeNamed("orders"), "3 rows")
	b.see(nodeNamed("out"), "2 rows")
	b.screenshot("editor-ran")
	f.wantText(file, builtText)
	f.wantText("out/big.csv", "id,amount,name,twice\n2,150,BOB,300\n3,250,,500\n")

	b.click("button", "Delete pipeline")
	b.click("dialog button[type=submit]", "Delete")
	b.see("h1", "Pipelines")
	if _, err := os.Stat(filepath.Join(f.root, file)); !os.IsNotExist(err) {
		t.Errorf("after deleting the pipeline: %v", err)
	}
}

// drag presses the mouse on one element, and lets it go on another.
func (b *browser) drag(from, to string) {
	b.t.Helper()
	x, y := b.centre(from, "")
	b.do(chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	x, y = b.centre(to, "")
	b.do(chromedp.MouseEvent("mouseMoved", x, y, chromedp.ButtonLeft))
	b.see(".graph.wiring", "")
	b.do(chromedp.MouseEvent("mouseReleased", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func TestIntegrationEditorRewires(t *testing.T) {
	f := newFixture(t)
	f.write(ordersFile, ordersText+"\n[nodes.people]\ntype = \"source\"\npath = \"data/people.csv\"\n")
	b := newBrowser(f, f.admin)
	b.visit("/pipeline?file=" + ordersFile + "&node=large")
	b.addNode("join", "named")
	b.drag(nodeNamed("people")+" .graph-port.out", nodeNamed("named"))
	b.see(edgeBetween("people", "named"), "")
	b.settle()
	b.click(controlNamed("named.joins.0.on"), "")
	b.press("large.id = people.")
	b.see("[role=option]", "people.name")
	if got := b.texts("[role=option] span"); !slices.Equal(got, []string{"people.id", "people.name"}) {
		t.Errorf("suggested %q", got)
	}
	b.see(controlNamed("named.joins.0.on")+"[aria-invalid=true]", "")
	b.screenshot("editor-join")
	b.pressAndEnter(kb.ArrowDown)
	b.choose(controlNamed("named.joins.0.kind"), "left")
	b.wantPreview("2", "bob", "150", "2", "bob", "3", "NULL", "250", "NULL", "NULL")

	b.addNode("expect", "checked")
	b.fill(`[aria-label="New name in rules"]`, "known")
	b.pressAndEnter("")
	b.see(controlNamed("checked.rules.known")+":focus", "")
	b.press("name IS NOT NULL")
	b.choose(controlNamed("checked.on_fail"), "drop")
	b.wantPreview("2", "bob", "150", "2", "bob")

	b.addNode("cleanse", "spelled")
	b.fill(controlNamed("spelled.column"), "customer")
	b.choose(controlNamed("spelled.lookup"), "${inline}")
	f.write("data/names.csv", "short,long\nbob,Robert\n")
	b.fill(controlNamed("spelled.lookup.path"), "data/names.csv")
	b.wantPreview("2", "Robert", "150", "2", "bob")

	b.drag(nodeNamed("spelled")+" .graph-port.out", nodeNamed("large"))
	b.see(".toast", "cycle")
	b.click(edgeBetween("large", "out")+" .graph-cut", "")
	b.seeNo(edgeBetween("large", "out"), "")
	b.click(nodeNamed("out")+".has-error", "")
	b.choose(controlNamed("out.input"), "spelled")
	b.see(edgeBetween("spelled", "out"), "")
	b.settle()

	b.click(nodeNamed("out"), "")
	b.press(kb.ArrowLeft)
	b.see(nodeNamed("spelled")+".selected:focus", "")
	b.press(kb.Delete)
	b.seeNo(nodeNamed("spelled"), "")
	b.press("z", kb.ModifierCtrl)
	b.see(edgeBetween("spelled", "out"), "")
	b.saveDraft()
	if report := f.run(ordersFile); len(report.Nodes) < 7 {
		t.Errorf("the saved pipeline ran only %v", report.Nodes)
	}
}
