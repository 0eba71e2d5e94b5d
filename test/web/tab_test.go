package web_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/test/internal/browser"
)

var chromium struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

// tab is one person's browser. In the texts and paths that its methods take, $NS stands for the rig's namespace.
type tab struct {
	rig
	ctx  context.Context
	root string
}

// noteFaults runs before each page's own scripts.
const noteFaults = `window.faults = [];
addEventListener("error", (e) => faults.push(e.message));
addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
addEventListener("securitypolicyviolation", (e) => faults.push("the policy has blocked " + e.violatedDirective));`

func (r rig) newTab(root string) *tab {
	r.T.Helper()
	chromium.once.Do(func() { chromium.ctx, chromium.stop, chromium.err = browser.Start() })
	testenv.Require(r.T, chromium.err)
	ctx, stop, err := browser.NewTab(chromium.ctx)
	r.T.Cleanup(stop)
	r.Must(err)
	r.Must(browser.SetScheme(ctx, "light"))
	must(chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: noteFaults}))
	return &tab{rig: r, ctx: ctx, root: root}
}

// browse opens the URL that a site has printed.
func (r rig) browse(s site) *tab {
	r.T.Helper()
	t := r.newTab(s.root)
	t.do(chromedp.Navigate(s.printed))
	return t
}

func (t *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.T.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, releasetest.Patience)
	defer cancel()
	t.Must(chromedp.Do(ctx, steps...))
}

func (t *tab) goTo(path string) *tab {
	t.T.Helper()
	t.do(chromedp.Navigate(t.root + t.Expand(path)))
	return t
}

// eval fails while a page is being replaced.
func eval[T any](t *tab, script string) (T, error) {
	ctx, cancel := context.WithTimeout(t.ctx, 20*time.Second)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](t.Expand(script)))
}

// until waits for a script to give true.
func (t *tab) until(script string) *tab {
	t.T.Helper()
	testenv.Eventually(t.T, releasetest.Patience, func() error {
		holds, err := eval[bool](t, script)
		if err == nil && !holds {
			text, _ := eval[string](t, "document.body.innerText")
			return fmt.Errorf("%s is false on:\n%s", script, text)
		}
		return err
	})
	return t
}

func (t *tab) text(script string) string {
	t.T.Helper()
	text, err := eval[string](t, script)
	t.Must(err)
	return text
}

// see waits until the page shows each text, where any run of white space counts as one space.
func (t *tab) see(texts ...string) *tab { t.T.Helper(); return t.seeIn("body", texts...) }

// seeIn is see for one element. Both also check that the page has no secret, and that no script has failed.
func (t *tab) seeIn(selector string, texts ...string) *tab {
	t.T.Helper()
	type snapshot struct {
		Text, HTML string
		Faults     []string
	}
	script := fmt.Sprintf(`({Text: document.readyState === "complete" && document.querySelector(%q)?.innerText || "",
		HTML: document.documentElement.outerHTML, Faults: window.faults})`, selector)
	testenv.Eventually(t.T, releasetest.Patience, func() error {
		now, err := eval[snapshot](t, script)
		if err != nil {
			return err
		}
		if hasCanary(now.HTML) || len(now.Faults) > 0 {
			t.T.Fatalf("the page has a secret, or the faults %q:\n%s", now.Faults, now.HTML)
		}
		shown := strings.Join(strings.Fields(now.Text), " ")
		missing := slices.IndexFunc(texts, func(text string) bool { return !strings.Contains(shown, t.Expand(text)) })
		if missing >= 0 {
			return fmt.Errorf("%s lacks %q:\n%s", selector, t.Expand(texts[missing]), now.Text)
		}
		return nil
	})
	return t
}

func hasCanary(text string) bool {
	return strings.Contains(text, canary) ||
		strings.Contains(text, strings.TrimRight(base64.StdEncoding.EncodeToString([]byte(canary)), "="))
}

// lacks checks that the page does not have these texts now, not even out of sight.
func (t *tab) lacks(texts ...string) *tab {
	t.T.Helper()
	html := t.text("document.documentElement.outerHTML")
	for _, text := range texts {
		if strings.Contains(html, t.Expand(text)) {
			t.T.Fatalf("the page has %q:\n%s", text, t.text("document.body.innerText"))
		}
	}
	return t
}

// control is a script that finds a visible link, button or fold by its label, or else by the start of that.
func control(label string) string {
	return fmt.Sprintf(`((label) => {
		const scope = document.querySelector(":popover-open") ?? document;
		const shown = [...scope.querySelectorAll("a[href], button, summary")].filter((e) => e.checkVisibility());
		const text = (e) => e.textContent.trim().replace(/\s+/g, " ");
		return shown.find((e) => text(e) === label) ?? shown.find((e) => text(e).startsWith(label));
	})(%q)`, label)
}

// press clicks with the mouse, once the page has the control and it is enabled.
func (t *tab) press(label string) *tab {
	t.T.Helper()
	t.until(`document.readyState === "complete" && ((e) => !!e && !e.disabled)(` + control(label) + `)`)
	at, err := eval[[]float64](t, `((e) => {
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		return [box.left + Math.min(box.width / 2, 20), box.top + box.height / 2];
	})(`+control(label)+`)`)
	t.Must(err)
	t.do(chromedp.MouseClickXY(at[0], at[1]))
	return t
}

// cannot checks that a button is disabled, and that it is described by this text.
func (t *tab) cannot(label, why string) *tab {
	t.T.Helper()
	return t.until(fmt.Sprintf(`((e) => !!e?.disabled &&
		document.getElementById(e.getAttribute("aria-describedby")).innerText.includes(%q))(%s)`, why, control(label)))
}

func (t *tab) typeIn(selector, text string) *tab {
	t.T.Helper()
	t.until(fmt.Sprintf(`((e) => (e?.focus(), !!e && document.activeElement === e))(document.querySelector(%q))`,
		selector))
	t.do(chromedp.KeyEvent(t.Expand(text)))
	return t
}

func (t *tab) choose(selector, value string) *tab {
	t.T.Helper()
	return t.until(fmt.Sprintf(`((e, value) => {
		e.value = value;
		return e.value === value && e.dispatchEvent(new Event("input", {bubbles: true}));
	})(document.querySelector(%q), %q)`, selector, value))
}

// stopRefreshing leaves the page as it is, like one that has lost its connection.
func (t *tab) stopRefreshing() *tab {
	t.T.Helper()
	return t.until(`(delete document.querySelector("main").dataset.version, refreshIn(0), true)`)
}

// looksRight checks that the page fits a phone, has a name for each control, and can be read in light and dark.
// If HELMRUN_SCREENSHOTS names a folder, it saves pictures there.
func (t *tab) looksRight(name string) *tab {
	t.T.Helper()
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "dark", 360, 740}, {"desktop", "light", 1280, 800}} {
		t.Must(browser.SetScheme(t.ctx, screen.scheme))
		t.do(chromedp.EmulateViewport(screen.width, screen.height))
		flaws, err := eval[[]string](t, findFlaws)
		if t.Must(err); len(flaws) > 0 {
			t.T.Errorf("%s on a %s: %s", name, screen.name, strings.Join(slices.Compact(flaws), "\n"))
		}
		if folder := os.Getenv("HELMRUN_SCREENSHOTS"); folder != "" {
			picture := must(chromedp.Run(t.ctx, chromedp.FullScreenshot(100)))
			t.Must(os.WriteFile(filepath.Join(folder, name+"-"+screen.name+".png"), picture, 0o600))
		}
	}
	return t
}

// findFlaws holds each text to WCAG's contrast of 4.5, against the backgrounds that are painted beneath it.
const findFlaws = `(() => {
	const flaws = [];
	if (document.documentElement.scrollWidth > innerWidth) flaws.push("it is wider than the screen");
	for (const e of document.querySelectorAll("a[href], button, select, textarea, input:not([type=hidden])")) {
		const name = e.getAttribute("aria-label") || e.labels?.[0]?.textContent || e.textContent;
		if (!name.trim()) flaws.push("a control has no name: " + e.outerHTML);
	}
	for (const e of document.querySelectorAll(".badge")) {
		if (!e.textContent.trim() || !e.querySelector(".icon")) flaws.push("only a colour tells: " + e.outerHTML);
	}
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = (colours) => {
		for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => c / 255)
			.map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	for (const e of document.querySelectorAll("body *:not(svg *)")) {
		if (![...e.childNodes].some((n) => n instanceof Text && n.data.trim()) || !e.checkVisibility()) continue;
		const beneath = [];
		for (let at = e; at; at = at.parentElement) beneath.unshift(getComputedStyle(at).backgroundColor);
		const [back, ink] = [luminance(beneath), luminance([getComputedStyle(e).color])];
		if (Math.max(back / ink, ink / back) < 4.5) flaws.push("too little contrast: " + e.textContent.trim());
	}
	return flaws;
})()`
