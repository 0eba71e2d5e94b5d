// Package browser drives a real Chromium that can reach nothing but loopback.
package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Start starts Chromium, which ends with the returned function or with the process.
// It is the one that the variable CHROMIUM names, or else the one on PATH.
func Start() (context.Context, func(), error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		return nil, nil, fmt.Errorf("%w. Install Debian's package chromium, or name another in CHROMIUM", err)
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		// The tests' servers have certificates of their own making.
		chromedp.IgnoreCertErrors,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		// As root, Chromium does not start with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	browser, stop := chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		free()
		return nil, nil, fmt.Errorf("starting %s: %w", path, err)
	}
	return browser, func() { stop(); free() }, nil
}

// NewTab opens a tab with cookies and storage of its own, which counts as visible.
func NewTab(browser context.Context) (context.Context, func(), error) {
	tab, stop := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	err := chromedp.Do(tab, chromedp.EmulateViewport(1280, 800))
	if err == nil {
		_, err = chromedp.Call(tab, emulation.SetFocusEmulationEnabled,
			emulation.SetFocusEmulationEnabledParams{Enabled: true})
	}
	return tab, stop, err
}

// SetScheme has a tab prefer "light" or "dark". It also stills animations, which cost CPU time.
func SetScheme(tab context.Context, scheme string) error {
	_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: scheme},
			{Name: "prefers-reduced-motion", Value: "reduce"},
		},
	})
	return err
}
