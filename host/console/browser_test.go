//go:build integration

package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

const browserPatience = 30 * time.Second

// browser is headless Chromium on a fixture's console. The test fails if the page logs an error, breaks the
// Content-Security-Policy or asks another origin for anything.
//
// Its methods name an element by a CSS selector, which also reaches into shadow roots, and a part of its text or
// aria-label ("" for any). They wait until it is visible.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string

	mu       sync.Mutex
	problems []string
	allowed  []int
}

// newBrowser starts Chromium, and opens the link that weft serve would print for the token.
func newBrowser(f *fixture, token string) *browser {
	f.t.Helper()
	path, err := exec.LookPath("chromium")
	f.check(err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(browserPatience))
	b := &browser{t: f.t, url: f.url}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	f.t.Cleanup(stop)
	b.ctx, stop = chromedp.NewContext(allocator, chromedp.WithListener(b.observe))
	f.t.Cleanup(stop)
	f.t.Cleanup(b.report)
	f.check(chromedp.Do(b.ctx))
	b.resize(1440, 900)
	b.do(chromedp.Navigate(f.url + "/#token=" + token))
	return b
}

func (b *browser) observe(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, "exception: "+asJSON(event.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		if event.Type == "error" {
			b.problems = append(b.problems, "console.error: "+asJSON(event.Args))
		}
	case *cdplog.EventEntryAdded:
		entry := event.Entry
		expected := entry.Source == "network" && slices.ContainsFunc(b.allowed, func(status int) bool {
			return strings.Contains(entry.Text, fmt.Sprint("status of ", status))
		})
		if !expected && (entry.Level == "error" || entry.Source == "security") {
			b.problems = append(b.problems, entry.Text+" "+entry.URL)
		}
	case *network.EventRequestWillBeSent:
		if url := event.Request.URL; !strings.HasPrefix(url, b.url+"/") && !strings.HasPrefix(url, "data:") {
			b.problems = append(b.problems, "a request to another origin: "+url)
		}
	}
}

func (b *browser) report() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, problem := range b.problems {
		b.t.Errorf("in the browser: %s", problem)
	}
}

// allowStatus excuses the error that Chromium logs for each answer with one of these HTTP statuses.
func (b *browser) allowStatus(statuses ...int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.allowed = append(b.allowed, statuses...)
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // it is given only what JSON can hold
	return string(text)
}

func browserResult[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserPatience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	browserResult(b, chromedp.Steps(steps...))
}

// evaluate gives the value of a JavaScript expression, which may call all(selector, text) for the visible elements.
func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	const prelude = `
		const roots = () => [document, ...[...document.querySelectorAll("*")].flatMap((e) => e.shadowRoot ?? [])];
		const all = (selector, text = "") => roots().flatMap((root) => [...root.querySelectorAll(selector)]).filter((e) =>
			e.checkVisibility() && (e.textContent.includes(text) || e.ariaLabel?.includes(text)));`
	return browserResult(b, chromedp.Evaluate[T]("{"+prelude+expression+"}", chromedp.EvalAwaitPromise))
}

func matching(selector, text string) string {
	return fmt.Sprintf("all(%s, %s)", asJSON(selector), asJSON(text))
}

// until waits for a JavaScript condition, as evaluate takes one.
func (b *browser) until(condition string) {
	b.t.Helper()
	for end := time.Now().Add(browserPatience); !evaluate[bool](b, "!!("+condition+")"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			b.screenshot("failed-" + filepath.Base(b.t.Name()))
			b.t.Fatalf("waited in vain for %s; the page shows %q", condition, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// visit goes to a route, such as "/pipeline?file=a.toml".
func (b *browser) visit(route string) {
	b.t.Helper()
	b.until(`!location.hash.startsWith("#token=")`)
	evaluate[bool](b, "location.hash = "+asJSON(route)+"; new Promise((done) => setTimeout(done, 50, true))")
}

func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.until(matching(selector, text) + ".length")
}

func (b *browser) seeNo(selector, text string) {
	b.t.Helper()
	b.until("!" + matching(selector, text) + ".length")
}

// texts gives the text of each element that is visible now.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, matching(selector, "")+".map((e) => e.textContent)")
}

// centre scrolls to an element and gives its place in the window.
func (b *browser) centre(selector, text string) (x, y float64) {
	b.t.Helper()
	b.until(`(window.testTarget = ` + matching(selector, text) + `[0]) && (window.testPlace = (
		testTarget.scrollIntoView({block: "nearest", inline: "nearest"}), testTarget.getBoundingClientRect()))`)
	at := evaluate[[]float64](b, "[testPlace.x + testPlace.width / 2, testPlace.y + testPlace.height / 2]")
	return at[0], at[1]
}

func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.centre(selector, text)))
}

// press types keys, such as kb.Enter, into whatever has the focus.
func (b *browser) press(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// fill replaces the text of an input or a textarea.
func (b *browser) fill(selector, value string) {
	b.t.Helper()
	b.centre(selector, "")
	evaluate[bool](b, "testTarget.focus(); testTarget.select(); true")
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: value})
	if err != nil {
		b.t.Fatal(err)
	}
}

// choose picks the option of a select that has a value.
func (b *browser) choose(selector, value string) {
	b.t.Helper()
	b.until(matching(selector, "") + "[0]?.querySelector(" + asJSON("option[value="+asJSON(value)+"]") + ")")
	b.centre(selector, "")
	evaluate[bool](b, "testTarget.value = "+asJSON(value)+`; testTarget.dispatchEvent(new Event("change", {bubbles: true}))`)
}

func (b *browser) resize(width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
}

// screenshot saves NAME-light.png and NAME-dark.png in the folder WEFT_SCREENSHOTS, if that is set.
func (b *browser) screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv("WEFT_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		if err == nil {
			err = os.MkdirAll(dir, 0o755)
		}
		if err == nil {
			b.do(chromedp.Sleep(200 * time.Millisecond))
			err = os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), browserResult(b, chromedp.CaptureScreenshot()), 0o644)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}
