//go:build browser

package browser_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder in which to keep a picture of each view")

// tab is a page in a browser of its own. A failed action ends the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, url string) *tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("this test needs Chromium: %v", err)
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, name := range []string{
		"headless", "hide-scrollbars", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	// The allocator makes a fresh profile, and removes it.
	ctx, endTime := context.WithTimeout(context.Background(), 2*time.Minute)
	ctx, endBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, endTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { endTab(); endBrowser(); endTime() })

	b := &tab{t: t, ctx: ctx}
	b.do(chromedp.EmulateViewport(1360, 900), chromedp.Navigate(url))
	return b
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// holds waits until a JavaScript expression is true.
func (b *tab) holds(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if ok {
			return
		}
		if err != nil || time.Now().After(deadline) {
			b.t.Fatalf("not true: %s (error: %v)", expression, err)
		}
	}
}

func visible(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].filter(e => e.checkVisibility())", strconv.Quote(selector))
}

// shows waits until a visible element has the text.
func (b *tab) shows(selector, text string) {
	b.t.Helper()
	b.holds(fmt.Sprintf("%s.some(e => e.textContent.includes(%s))", visible(selector), strconv.Quote(text)))
}

// counts waits until n elements are visible.
func (b *tab) counts(selector string, n int) {
	b.t.Helper()
	b.holds(fmt.Sprint(visible(selector), ".length === ", n))
}

// isLegible checks that the page fits its window, that labels fit their boxes
// and are not shrunk to nothing, and that no two boxes overlap.
func (b *tab) isLegible() {
	b.t.Helper()
	b.holds(`document.documentElement.scrollWidth <= innerWidth`)
	b.holds(visible(".node text") + `.every(e => {
		const text = e.getBoundingClientRect(), box = e.closest(".box").firstElementChild.getBoundingClientRect();
		return text.right <= box.right && text.height >= 9;
	})`)
	b.holds(visible(".box > rect") + `.map(e => e.getBoundingClientRect()).every((a, i, all) =>
		all.slice(0, i).every(b => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top))`)
}

func (b *tab) keep(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o666)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
