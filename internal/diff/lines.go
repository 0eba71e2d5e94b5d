package diff

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// contextLines is how many unchanged lines are kept on each side of a change.
const contextLines = 2

// hunk is a run of items that differ between two sequences.
type hunk struct{ oldStart, removed, newStart, added int }

func hunks(before, after []string) []hunk {
	// The library compares characters, so each distinct item becomes one, above the surrogates.
	const firstRune = 0xE000
	runeOf := map[string]rune{}
	next := rune(firstRune)
	spell := func(items []string) []rune {
		runes := make([]rune, len(items))
		for i, item := range items {
			if runeOf[item] == 0 {
				runeOf[item] = next
				next++
			}
			runes[i] = runeOf[item]
		}
		return runes
	}
	oldRunes, newRunes := spell(before), spell(after)
	if next > utf8.MaxRune {
		return []hunk{{removed: len(before), added: len(after)}}
	}

	var all []hunk
	var open hunk
	for _, edit := range diffmatchpatch.New().DiffMainRunes(oldRunes, newRunes, false) {
		count := utf8.RuneCountInString(edit.Text)
		switch edit.Type {
		case diffmatchpatch.DiffDelete:
			open.removed += count
		case diffmatchpatch.DiffInsert:
			open.added += count
		case diffmatchpatch.DiffEqual:
			all = append(all, open)
			open = hunk{oldStart: open.oldStart + open.removed + count, newStart: open.newStart + open.added + count}
		}
	}
	return slices.DeleteFunc(append(all, open), func(h hunk) bool { return h.removed+h.added == 0 })
}

func compareLines(before, after string) []Line {
	olds, news := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var lines []Line
	add := func(action Action, texts []string, from, to int) {
		for i := from; i < to; i++ {
			lines = append(lines, Line{Action: action, Number: i + 1, Text: texts[i]})
		}
	}
	all := hunks(olds, news)
	shown := 0
	for i, h := range all {
		add(Unchanged, news, max(shown, h.newStart-contextLines), h.newStart)
		add(Removed, olds, h.oldStart, h.oldStart+h.removed)
		end := h.newStart + h.added
		add(Added, news, h.newStart, end)
		shown = min(end+contextLines, len(news))
		if i+1 < len(all) {
			shown = min(shown, all[i+1].newStart)
		}
		add(Unchanged, news, end, shown)
	}
	return lines
}
