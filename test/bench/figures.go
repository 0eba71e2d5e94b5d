package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// figures holds the latest figure for each load and engine, from one run or several.
type figures map[string]map[string]figure

// figure is a result as it is stored. Times are in seconds.
type figure struct {
	Median float64   `json:"median"`
	Rounds []float64 `json:"rounds"`
	Target float64   `json:"target,omitempty"`
	// Flux is the time that Target is a multiple of.
	Flux          float64 `json:"flux,omitempty"`
	FluxInSameRun bool    `json:"fluxInSameRun,omitempty"`
	cost
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }

func figureOf(r result) figure {
	inSeconds := func(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }
	f := figure{
		Median:        inSeconds(r.median()),
		Target:        inSeconds(r.target),
		Flux:          inSeconds(r.flux),
		FluxInSameRun: r.sameRun,
		cost:          meanCost(r.costs),
	}
	for _, took := range r.rounds {
		f.Rounds = append(f.Rounds, inSeconds(took))
	}
	for _, amounts := range []map[string]float64{f.CPU, f.Requests} {
		for name, amount := range amounts {
			amounts[name] = hundredths(amount)
		}
	}
	return f
}

// keepFigures merges results into the JSON file at path, if there is a path, and draws all that it holds beside it.
func keepFigures(path string, results []result, out io.Writer) error {
	if path == "" {
		return nil
	}
	all := figures{}
	stored, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(stored, &all)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading the figures in %s: %w. Remove the file, or name another with FIGURES", path, err)
	}
	for _, r := range results {
		// Flux comes first in a run. What was measured against its old time must not be drawn beside the new one.
		if all[r.load] == nil || r.engine == fluxEngine {
			all[r.load] = map[string]figure{}
		}
		all[r.load][r.engine] = figureOf(r)
	}
	text, err := json.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	picture := strings.TrimSuffix(path, ".json") + ".svg"
	if err := errors.Join(
		os.MkdirAll(filepath.Dir(path), 0o755),
		os.WriteFile(path, append(text, '\n'), 0o644),
		os.WriteFile(picture, all.draw(), 0o644),
	); err != nil {
		return fmt.Errorf("keeping the figures: %w", err)
	}
	fmt.Fprintf(out, "\nThe figures are in %s, and their chart in %s.\n", path, picture)
	return nil
}
