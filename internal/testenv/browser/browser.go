// Package browser opens pages in headless Chromium for tests. It is apart from
// testenv so that only the tests that need a browser link its driver.
package browser

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
)

// timeout bounds a whole test, on a machine that may be busy.
const timeout = 2 * time.Minute

// Tab is an open page. An error on its console fails the test.
type Tab struct {
	// Context is for chromedp's own functions.
	Context context.Context
	tb      testing.TB

	mu       sync.Mutex
	requests []string
}

// Open starts a browser for the length of the test, and loads an address.
func Open(tb testing.TB, address string, width, height int) *Tab {
	tb.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(testenv.Tool(tb, "chromium")), chromedp.WSURLReadTimeout(timeout), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root otherwise
	}
	ctx, endTimeout := context.WithTimeout(context.Background(), timeout)
	ctx, endBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, endTab := chromedp.NewContext(ctx)
	tab := &Tab{Context: ctx, tb: tb}

	var listeners sync.WaitGroup
	tb.Cleanup(func() {
		endTab()
		endBrowser()
		endTimeout()
		listeners.Wait()
	})
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	listeners.Go(func() {
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Type == chromedp.ConsoleError) {
				tb.Errorf("the page's console has an error: %v", m)
			}
		}
	})
	listeners.Go(func() {
		for sent, err := range requests {
			if err == nil {
				tab.mu.Lock()
				tab.requests = append(tab.requests, sent.Request.URL)
				tab.mu.Unlock()
			}
		}
	})
	tab.Do(chromedp.EmulateViewport(int64(width), int64(height)), chromedp.Navigate(address))
	return tab
}

// Do carries out steps, and ends the test if one fails.
func (t *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	t.tb.Helper()
	if err := chromedp.Do(t.Context, steps...); err != nil {
		t.tb.Fatalf("in the browser: %v", err)
	}
}

// Until waits for a JavaScript expression to be true.
func (t *Tab) Until(expression string) {
	t.tb.Helper()
	if err := chromedp.Do(t.Context, chromedp.Poll[chromedp.Void](expression, chromedp.WithPollingInterval(20*time.Millisecond))); err != nil {
		t.tb.Fatalf("waiting for %s: %v", expression, err)
	}
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](t *Tab, expression string) T {
	t.tb.Helper()
	value, err := chromedp.Run(t.Context, chromedp.Evaluate[T](expression))
	if err != nil {
		t.tb.Fatalf("evaluating %s: %v", expression, err)
	}
	return value
}

// Requests lists the addresses that the page has asked for, its own included.
func (t *Tab) Requests() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.requests)
}
