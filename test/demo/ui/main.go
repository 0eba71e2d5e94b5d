// Command ui fills the sandbox with a release in each interesting state, and serves the web page.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/chromedp/chromedp"
	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/ui/web"
	"github.com/helmrun/helmrun/test/internal/browser"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

func main() {
	var options web.Options
	options.AddFlags(pflag.CommandLine)
	screenshot := pflag.String("screenshot", "", "save the README's picture in this `file`, and end")
	pflag.Parse()
	rig.Main("demo-ui", func(ctx context.Context) error {
		box, err := sandbox.Load(ctx)
		if err != nil {
			return err
		}
		cluster, err := kube.New(box.Config)
		if err != nil {
			return err
		}
		fmt.Println("Deploying a release for each state, some of which fail on purpose. That takes about two minutes.")
		if err := newScene(box, cluster, "").fill(ctx); err != nil {
			return err
		}
		log := slog.New(slog.NewTextHandler(os.Stderr, nil))
		if *screenshot == "" {
			return web.Serve(ctx, cluster, options, log, func(url string) {
				fmt.Printf("\nOpen %s\n\nPress Ctrl-C to stop. To take it all down: make sandbox-down\n", url)
			})
		}
		options.Listen = "127.0.0.1:0"
		serving, stop := context.WithCancel(ctx)
		defer stop()
		saved := make(chan error, 1)
		err = web.Serve(serving, cluster, options, log, func(url string) {
			go func() {
				saved <- save(url, *screenshot)
				stop()
			}()
		})
		if err != nil {
			return err
		}
		return <-saved
	})
}

// save takes a picture of the release whose upgrade has failed.
func save(url, file string) error {
	chromium, stop, err := browser.Start()
	if err != nil {
		return err
	}
	defer stop()
	tab, closeTab, err := browser.NewTab(chromium)
	defer closeTab()
	if err != nil {
		return err
	}
	err = chromedp.Do(tab,
		chromedp.EmulateViewport(1200, 960, chromedp.EmulateScale(1.5)),
		chromedp.Navigate(url),
		chromedp.Click(chromedp.CSS(`a[href="/releases/shop/storefront"]`)),
		chromedp.WaitVisible(chromedp.CSS("#conditions")),
	)
	if err != nil {
		return err
	}
	picture, err := chromedp.Run(tab, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(file, picture, 0o644)
}
