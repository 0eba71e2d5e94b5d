package main

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/ui/web"
	"github.com/helmrun/helmrun/test/internal/browser"
	"github.com/helmrun/helmrun/test/sandbox"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// This is also where the page meets pods, hooks and real Tekton, which test/web does without.
func TestTheDemoHasEachState(t *testing.T) {
	kube.RouteLibraryLogs(logr.Discard())
	box := sandbox.Require(t)
	chromium, stop, err := browser.Start()
	testenv.Require(t, err)
	defer stop()
	cluster, err := kube.New(box.Config)
	check(t, err)
	scene := newScene(box, cluster, "test-")
	t.Cleanup(func() { check(t, scene.clear(context.WithoutCancel(t.Context()))) })
	check(t, scene.fill(t.Context()))

	printed := make(chan string)
	go func() {
		defer close(printed)
		options := web.Options{Listen: "127.0.0.1:0", HelmrunNamespace: names.Namespace}
		_ = web.Serve(t.Context(), cluster, options, slog.New(slog.DiscardHandler), func(url string) { printed <- url })
	}()
	url := <-printed
	root, _, _ := strings.Cut(url, "/?")
	tab, closeTab, err := browser.NewTab(chromium)
	defer closeTab()
	check(t, err)
	check(t, chromedp.Do(tab, chromedp.Navigate(url)))
	shows := func(path string, texts ...string) {
		t.Helper()
		check(t, chromedp.Do(tab, chromedp.Navigate(root+path)))
		testenv.Eventually(t, releasetest.Patience, func() error {
			page, err := chromedp.Run(tab, chromedp.Evaluate[[]string](
				`[document.body.innerText.replace(/\s+/g, " "), document.body.innerHTML]`))
			if err != nil {
				return err
			} else if strings.Contains(page[1], password) {
				t.Fatalf("%s has the password", path)
			}
			for _, text := range texts {
				if !strings.Contains(page[0], text) {
					return fmt.Errorf("%s lacks %q: %s", path, text, page[0])
				}
			}
			return nil
		})
	}

	shows("/?namespace=test-shop",
		"Failed 2", "Waiting for approval 1", "Unhealthy 1", "Drifted 1", "Held 1", "Waiting 1")
	shows("/?namespace=test-platform", "Suspended 1", "Ready 2")
	shows("/releases/test-shop/storefront", "The upgrade failed.", "on tekton",
		"added the column orders.gift_note", "can't connect to the cache")
	shows("/releases/test-shop/storefront/objects",
		"Deployment test-shop/storefront", "ReplicaSet", "Pod", "exit code 3")
	shows("/releases/test-shop/storefront/values", "password Hidden", `settings.logLevel "warn" valuesFrom[0]`)
	shows("/releases/test-platform/database/objects", "Kept objects", "database-data")
	shows("/sets/test-edge/proxy", "staging 3.2.0 Ready", "frankfurt 3.1.0 Outdated")
	shows("/approvals", "test-shop/checkout", "Roll version 3.2.0 out to wave europe")

	shows("/approvals/test-shop/checkout", "data.timeout: 30s -> 10s")
	check(t, chromedp.Do(tab, chromedp.Click(chromedp.CSS("#approve")), chromedp.WaitVisible(chromedp.CSS("#answer"))))
	shows("/releases/test-shop/checkout", "Revision 2 is deployed", "Approved by")
}
