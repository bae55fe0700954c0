//go:build integration

package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestIntegrationEditorKeepsTextAndGraphInStep(t *testing.T) {
	f := newFixture(t)
	// Windows' line ends, and characters of several bytes, must move no mark and come back as they were.
	text := strings.ReplaceAll(strings.Replace(ordersText, "a look", "a look 👀 für", 1), "\n", "\r\n")
	f.write(ordersFile, text)
	b := newBrowser(f, f.admin)
	b.visit("/pipeline?file=" + ordersFile + "&node=large")
	b.fill(controlNamed("large.where"), "amont > 200")
	b.settle()
	b.click("button", "TOML")
	b.see(".cm-node", "amont > 200")
	b.until(`all(".cm-lintRange-error").map((e) => e.textContent).join("") === "amont"`)
	b.screenshot("editor-toml")
	b.click("button", "Undo")
	b.see(".cm-node", "amount > 100")
	b.seeNo(".badge", "Unsaved")
	b.seeNo(".cm-lintRange-error", "")
	b.click("button", "Redo")
	b.see(".cm-node", "amont > 200")
	b.click("button", "Undo")
	b.settle()

	b.click(".cm-line", "data/orders.csv")
	b.see(nodeNamed("orders")+".selected", "")
	b.pressAndEnter(kb.End)
	b.press("wher")
	b.see(".cm-completionLabel", "where")
	b.see(".canvas.stale "+nodeNamed("large"), "")
	b.press(kb.Tab + `"abs(amo`)
	b.see(".cm-completionLabel", "amount")
	b.see(".toml-pane footer", "abs(")
	b.screenshot("editor-toml-suggestions")
	b.press("unt) > 200")
	b.wantPreview("3", "NULL", "250")
	b.click(nodeNamed("out"), "")
	b.see(".cm-node", "sales.orders")
	b.saveDraft()
	f.wantText(ordersFile, strings.Replace(text, "orders.csv\"\r\n", "orders.csv\"\r\nwhere = \"abs(amount) > 200\"\r\n", 1))
}

// holdAnswers keeps back the answers to edits, in window.held, until letGo is called.
const holdAnswers = `
	const send = fetch;
	window.held = [];
	window.fetch = async (url, options) => {
		const answer = await send(url, options);
		if (url.includes("/draft/edit")) await new Promise((done) => held.push(done));
		return answer;
	};
	window.letGo = () => (window.fetch = send, held.forEach((done) => done()), true);
	true`

func TestIntegrationEditorLosesNoTypingToASlowAnswer(t *testing.T) {
	f := newFixture(t)
	b := newBrowser(f, f.admin)
	b.visit("/pipeline?file=" + ordersFile + "&node=large")
	b.wantPreview("2", "bob", "150", "3", "NULL", "250")
	evaluate[bool](b, holdAnswers)
	b.fill(controlNamed("large.where"), "amount > 2")
	b.until("held.length")
	b.press("00")
	b.click("button", "TOML")
	b.click(".cm-line", "# Orders")
	b.press(kb.End + " Or two.")
	b.see(".cm-line", "a look. Or two.")
	b.press("s", kb.ModifierCtrl)
	evaluate[bool](b, "letGo()")
	b.seeNo(".badge", "Unsaved")
	f.wantText(ordersFile, strings.NewReplacer("> 100", "> 200", "a look.", "a look. Or two.").Replace(ordersText))
}

func TestIntegrationEditorMeetsAConflict(t *testing.T) {
	f := newFixture(t)
	b := newBrowser(f, f.admin)
	b.allowStatus(http.StatusConflict)
	b.visit("/pipeline?file=" + ordersFile + "&node=large")
	b.fill(controlNamed("large.where"), "amount > 200")
	b.see(".badge", "Unsaved")

	evaluate[bool](b, "window.confirm = (question) => (window.asked = question, false); true")
	b.click("a", "Pipelines")
	b.until(`window.asked?.includes("unsaved") && location.hash.includes("node=large")`)

	theirs := strings.Replace(ordersText, "finance", "money", 1)
	f.write(ordersFile, theirs)
	b.press("s", kb.ModifierCtrl)
	b.see("dialog h2", "changed elsewhere")
	b.see(`[aria-label^="Theirs"] mark`, "money")
	b.see(`[aria-label="Yours"] mark`, "amount > 200")
	b.screenshot("editor-conflict")
	f.wantText(ordersFile, theirs)
	b.click("button", "Keep both changes")
	b.saveDraft()
	both := strings.Replace(theirs, "> 100", "> 200", 1)
	f.wantText(ordersFile, both)

	b.settle()
	b.fill(controlNamed("large.where"), "amount > 300")
	f.write(ordersFile, strings.Replace(both, "> 200", "> 250", 1))
	b.press("s", kb.ModifierCtrl)
	b.see("dialog mark", "> 250")
	b.seeNo("button", "Keep both changes")
	b.click("button", "Use theirs")
	b.seeNo(".badge", "Unsaved")
	b.click("button", "Undo")
	b.see(".badge", "Unsaved")
	f.write(ordersFile, theirs)
	b.press("s", kb.ModifierCtrl)
	b.click("button", "Overwrite with mine")
	b.seeNo(".badge", "Unsaved")
	f.wantText(ordersFile, strings.Replace(both, "> 200", "> 300", 1))
}

// slowNodes compare more pairs than a test would wait for.
const slowNodes = `
[nodes]
many = { type = "split", input = "orders", expr = "sequence(1, 100000)", select = ["col"] }
pairs = { type = "join", input = "many", joins = [{ with = "many", as = "b", on = "many.col * b.col < 0" }] }
slow = { type = "target", input = "pairs", path = "pairs.csv" }
`

func TestIntegrationEditorRunsAndCancels(t *testing.T) {
	f := newFixture(t)
	f.write(ordersFile, strings.Replace(ordersText, "> 100", "> ${least}", 1)+"\n[params]\nleast = 100\n")
	b := newBrowser(f, f.admin)
	b.visit("/pipeline?file=" + ordersFile)
	b.click("button", "Run with options")
	b.fill("dialog input.mono", "200")
	b.click("dialog .checkbox", "Full refresh")
	b.screenshot("editor-run-options")
	b.click("dialog button[type=submit]", "Run")
	b.see(".run-link", "Succeeded")
	b.see(nodeNamed("large"), "1 row")

	b.click(nodeNamed("large"), "")
	b.click("[role=tab]", "Schema")
	b.click("button", "TOML")
	b.click(".cm-line", "least = 100")
	b.press(kb.End, kb.ModifierCtrl)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: slowNodes})
	f.check(err)
	b.click("button", "Save and run")
	b.see(".graph-edge.flowing", "")
	b.click("button:enabled", "Cancel run")
	b.click(".run-link", "Cancelled")
	b.until(`location.hash.startsWith("#/run?id=")`)
}

func TestIntegrationEditorIsReadOnlyForAViewer(t *testing.T) {
	f := newFixture(t)
	b := newBrowser(f, f.token(viewer, "sales"))
	b.visit("/pipeline?file=" + ordersFile + "&node=large")
	b.see(".badge", "Read-only")
	b.wantPreview("2", "bob", "150", "3", "NULL", "250")
	b.see(controlNamed("large.where")+"[readonly]", "")
	b.screenshot("editor-viewer")
	for _, label := range []string{"Save", "Run", "Add node", "Remove"} {
		b.seeNo(".pipeline-page button", label)
	}
	b.click("button", "TOML")
	b.click(".cm-line", "data/orders.csv")
	b.press("zzz")
	b.see(nodeNamed("orders")+".selected", "")
	b.seeNo(".cm-line", "zzz")
}
