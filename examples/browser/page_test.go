//go:build browser

package browser_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/examples/browser/shop"
	"github.com/ebb/ebb/modules/inspect"
)

func TestMain(m *testing.M) {
	os.Args[0] = "shop" // the page's title
	m.Run()
}

// running is an application whose close is stuck until release is called.
type running struct {
	*apptest.App
	url, file string
	release   func()
}

func start(t *testing.T, application func(shop.Gate) app.Option, opts ...app.Option) running {
	gate := make(shop.Gate)
	r := running{file: filepath.Join(t.TempDir(), "exit.html"), release: sync.OnceFunc(func() { close(gate) })}
	r.App = apptest.Start(t, application(gate), app.Options(opts...), inspect.Module(inspect.Config{Addr: "127.0.0.1:0", File: r.file}))
	t.Cleanup(r.release)
	r.url = "http://" + apptest.Get[*inspect.Server](r.App).Addr().String()
	return r
}

func TestPageFollowsAnApplicationToItsEnd(t *testing.T) {
	a := start(t, shop.Small)
	b := open(t, a.url)
	b.shows("#contents", "13 components in 7 modules")
	b.shows("#start .steps", "*shop.index")
	b.shows("#start-timeline .bar.critical", "*shop.migrations")
	b.shows("#start-timeline .bar:not(.critical)", "*shop.mailer")
	b.shows("#order li:first-child", "*shop.server")
	b.isLegible()
	b.keep("small-running")

	b.do(chromedp.Click(chromedp.CSS("#order li:first-child a")))
	b.shows("#detail", "newServer, shop.go:")
	b.counts(".edge.near", 1)

	a.Shutdown(nil)
	b.shows("#close .awaited", "stop *shop.outbox")
	b.counts(".node.closed", 8)
	b.shows(".node.closing", "*shop.outbox")
	b.shows("#detail", "closed")
	b.do(chromedp.Click(chromedp.CSS("h1")))
	b.counts("#detail", 0)
	b.keep("small-stuck")

	a.release()
	if err := a.Wait(); err != nil {
		t.Fatal(err)
	}
	b.shows("#gone", "no longer answering")
	b.counts(".node", 13)

	b.do(chromedp.Navigate("file://" + a.file))
	b.shows("#close .headline", "Closed in")
	b.shows("#close .steps li:first-child", "*shop.outbox")
	b.holds(`performance.getEntriesByType("resource").length === 0`)
	b.isLegible()
	b.keep("small-saved")
}

func TestPageIsUsableAt500Components(t *testing.T) {
	a := start(t, shop.Large, app.CloseTimeout(2*time.Minute))
	b := open(t, a.url)
	b.counts(".node", 501)
	b.counts(".edge", 0)
	b.holds(`document.documentElement.scrollHeight < 3 * innerHeight`)
	b.isLegible()
	b.keep("large-running")

	b.do(chromedp.SendKeys(chromedp.CSS("#find"), `"`+shop.Stuck+`"`))
	b.counts("#components tbody tr", 1)
	b.counts(".node:not(.unmatched)", 1)
	b.do(chromedp.Click(chromedp.CSS(".node:not(.unmatched) text")))
	b.shows("#detail", "tax.part0")
	b.holds(visible(".edge") + ".length >= 3")
	b.keep("large-picked")

	a.Shutdown(nil)
	b.shows("#close .awaited", shop.Stuck)
	b.counts("#components tbody tr", 1)
	b.counts("#close .awaited li", 1)
	b.do(chromedp.Reload())
	b.shows(".node.closing", shop.Stuck)
	b.keep("large-stuck")
}

func TestNamesAndErrorsStayText(t *testing.T) {
	const markup = `</text></svg></title></script>"'><img id="planted" src="x">`
	file := filepath.Join(t.TempDir(), "exit.html")
	a := app.New(
		app.WithLogger(zap.NewNop()),
		inspect.Module(inspect.Config{File: file, FileOnly: true}),
		app.Module(markup, app.Component(func() (int, error) { return 0, errors.New(markup) }, app.Named(markup))),
	)
	if err := a.Start(context.Background()); err == nil {
		t.Fatal("the start did not fail")
	}
	b := open(t, "file://"+file)
	b.shows("#errors", markup)
	b.shows("#components", markup)
	b.do(chromedp.Click(chromedp.CSS(".node.failed text")))
	b.shows("#detail", markup)
	b.counts("img", 0)
	b.keep("failed")
}
