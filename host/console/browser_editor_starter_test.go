//go:build integration

package console

import (
	"path/filepath"
	"testing"

	"github.com/weft/weft/host"
)

// The screenshot editor-starter-priced-light.png is docs/console.png.
func TestIntegrationEditorShowsTheStarterWorkspace(t *testing.T) {
	root := filepath.Join(t.TempDir(), "shop")
	if err := host.Init(root); err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, func(o *Options) { o.Workspace, o.Version = root, "dev" })
	b := newBrowser(f, f.admin)
	b.visit("/pipeline?file=pipelines/orders.toml")
	b.click(".joined button", "Run")
	b.see(".run-link", "Succeeded")
	b.see(nodeNamed("checked"), "3 quarantined")
	b.see(nodeNamed("orders"), "240 rows")
	b.screenshot("editor-settings")
	for _, node := range []string{"out", "checked", "priced"} {
		b.click(nodeNamed(node), "")
		b.see(`.preview[aria-busy="false"] .rows-scroll`, "Rows of "+node)
		b.screenshot("editor-starter-" + node)
	}
	b.click("button", "3 warnings from earlier nodes")
	b.see(".preview-warnings", "positive_quantity")
	b.click("button", "TOML")
	b.see(".cm-node span", "list_price")
	b.screenshot("editor-starter-toml")
}
