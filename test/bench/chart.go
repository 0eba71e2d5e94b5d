package main

import (
	"bytes"
	"fmt"
	"html"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// The chart's measures, in pixels.
const (
	chartWidth  = 720
	margin      = 20
	barLeft     = 130
	barsWidth   = 400
	labelLeft   = barLeft + barsWidth + 64
	barHeight   = 14
	rowHeight   = 20
	panelGap    = 14
	headingRoom = 66
)

// The chart has a background of its own, so that it can be read on any page. The colours are Okabe and Ito's.
const chartStyle = `<style>
text{font:13px system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#1f2328}
.card{fill:#fff;stroke:#d0d7de}.title{font-size:16px;font-weight:600}.load{font-weight:600}.note{fill:#59636e}
.target{stroke:#1f2328;stroke-width:2}.flux{fill:#8c959f}.local{fill:#0072b2}.tekton{fill:#e69f00}.argo{fill:#009e73}
.floor{fill:#cc79a7}
@media (prefers-color-scheme:dark){text{fill:#e6edf3}.card{fill:#0d1117;stroke:#3d444d}.note{fill:#9ba4ae}
.target{stroke:#e6edf3}.local{fill:#56b4e9}}
</style>
`

var chartRows = []struct{ engine, label string }{
	{
		fluxEngine,
		"Flux",
	},
	{names.LocalEngine, "helmrun, local"},
	{floorEngine, "The floor"},
	{names.TektonEngine, "helmrun, Tekton"},
	{names.ArgoEngine, "helmrun, Argo"},
}

// draw returns an SVG with a panel of bars for each load.
func (all figures) draw() []byte {
	var body bytes.Buffer
	y := headingRoom
	for _, l := range loads {
		if len(all[l.name]) > 0 {
			y = drawPanel(&body, y, l.title, all[l.name]) + panelGap
		}
	}
	const title = "Seconds from creating the HelmReleases to all Ready"
	var svg bytes.Buffer
	fmt.Fprintf(&svg,
		`<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`+"\n",
		chartWidth, y+margin/2)
	fmt.Fprintf(&svg, "<title>%s</title>\n%s", title, chartStyle)
	fmt.Fprintf(&svg, `<rect class="card" x="0.5" y="0.5" width="%d" height="%d" rx="6"/>`+"\n",
		chartWidth-1, y+margin/2-1)
	drawText(&svg, "title", margin, 32, title)
	drawText(
		&svg,
		"note",
		margin,
		52,
		"Medians. Shorter is faster. Each load has its own scale, and a tick marks each target.",
	)
	return fmt.Appendf(svg.Bytes(), "%s</svg>\n", &body)
}

// drawPanel draws from y down, and returns where it has ended.
func drawPanel(svg *bytes.Buffer, y int, title string, byEngine map[string]figure) int {
	longest := 0.001
	for _, f := range byEngine {
		longest = max(longest, f.Median, f.Target)
	}
	x := func(seconds float64) float64 { return barLeft + seconds/longest*barsWidth }
	y += rowHeight
	drawText(svg, "load", margin, y-4, title)
	for _, row := range chartRows {
		f, measured := byEngine[row.engine]
		if !measured {
			continue
		}
		top, baseline := y+(rowHeight-barHeight)/2, y+barHeight
		drawText(svg, "note", margin, baseline, row.label)
		fmt.Fprintf(svg, `<rect class="%s" x="%d" y="%d" width="%.1f" height="%d" rx="2"/>`+"\n",
			row.engine, barLeft, top, max(1, x(f.Median)-barLeft), barHeight)
		if f.Target > 0 {
			fmt.Fprintf(svg, `<path class="target" d="M%.1f %dv%d"/>`+"\n", x(f.Target), top-2, barHeight+4)
		}
		fmt.Fprintf(svg, `<text x="%d" y="%d" text-anchor="end">%.2f s</text>`+"\n", labelLeft, baseline, f.Median)
		if f.FluxInSameRun {
			drawText(svg, "note", labelLeft+14, baseline, fmt.Sprintf("%.2f × Flux", f.Median/f.Flux))
		} else if f.Flux > 0 {
			drawText(svg, "note", labelLeft+14, baseline, "Flux did not run")
		}
		y += rowHeight
	}
	return y
}

func drawText(svg *bytes.Buffer, class string, x, y int, text string) {
	fmt.Fprintf(svg, `<text class="%s" x="%d" y="%d">%s</text>`+"\n", class, x, y, html.EscapeString(text))
}
