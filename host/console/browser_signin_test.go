//go:build integration

package console

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestIntegrationSignInAndRoles(t *testing.T) {
	f := newFixture(t)
	f.run(ordersFile)
	b := newBrowser(f, f.admin)
	b.allowStatus(http.StatusUnauthorized)
	b.see("button", "New pipeline")
	if address := browserResult(b, chromedp.Location()); strings.Contains(address, f.admin) {
		t.Errorf("the token is still in the address %s", address)
	}
	b.do(chromedp.Reload())
	b.see("button", "Run people")

	b.click("button", "Sign out")
	b.see("h1", "Sign in")
	b.screenshot("sign-in")
	b.fill("[name=token]", "wrong")
	b.press(kb.Enter)
	b.see("[role=alert]", "does not know this token")

	b.fill("[name=token]", f.url+"/#token="+f.token(viewer, "sales"))
	b.press(kb.Enter)
	b.see(".who", "viewer of sales")
	b.see(".name", "orders")
	if names := b.texts(".list .name"); !slices.Equal(names, []string{"orders"}) {
		t.Errorf("a viewer of sales sees the pipelines %q", names)
	}
	b.seeNo("main button", "")
	b.click(".last-run", "Succeeded")
	b.see("[role=tab]", "Log")
	b.seeNo("button", "Run again")
	b.visit("/extensions")
	b.see("h2", "No extensions yet")
	b.seeNo("main button", "")
	b.screenshot("empty")

	// A link with another token takes over, and after signing in again the page is the same.
	b.visit("token=expired")
	b.see(".notice", "no longer valid")
	b.screenshot("sign-in-expired")
	b.fill("[name=token]", f.admin)
	b.press(kb.Enter)
	b.see("button", "Upload a module")
}

func TestIntegrationKeyboard(t *testing.T) {
	f := newFixture(t)
	b := newBrowser(f, f.admin)
	b.see("button", "New pipeline")
	b.press(kb.Tab)
	b.see(":focus", "Skip to the content")
	b.press(kb.Enter)
	b.see("main:focus", "")

	b.click("button", "New pipeline")
	b.see("dialog [name=name]:focus", "")
	b.press(kb.Escape)
	b.see("button:focus", "New pipeline")

	b.press("/")
	b.see("[type=search]:focus", "")
	b.press("people" + kb.Enter)
	b.see(".results a", "people")

	b.click(".nav-link", "Runs")
	b.see("main:focus", "No runs yet")

	b.click("button", "Change to light")
	b.click("button", "Change to dark")
	b.do(chromedp.Reload())
	b.until(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
}
