package diff

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// contextLines is how many unchanged lines are kept on each side of a change.
const contextLines = 2

// maxAligned is the length of two sequences that are still aligned at once, which takes time by its square.
const maxAligned = 2000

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
	for _, edit := range edits(oldRunes, newRunes) {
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

// edits aligns two sequences. Its work is bounded by size and not by time, so that the result is always the same.
func edits(before, after []rune) []diffmatchpatch.Diff {
	if len(before)*len(after) <= maxAligned*maxAligned {
		differ := diffmatchpatch.New()
		differ.DiffTimeout = 0
		return differ.DiffMainRunes(before, after, false)
	}
	oldAt, newAt := anchor(before, after)
	return slices.Concat(edits(before[:oldAt], after[:newAt]), edits(before[oldAt:], after[newAt:]))
}

// anchor returns where to split two long sequences: at an item near the middle that each has once, or else in halves.
func anchor(before, after []rune) (oldAt, newAt int) {
	oldCount, newCount := map[rune]int{}, map[rune]int{}
	for _, item := range before {
		oldCount[item]++
	}
	for _, item := range after {
		newCount[item]++
	}
	for at := len(before) / 2; at < len(before)*3/4; at++ {
		if item := before[at]; oldCount[item] == 1 && newCount[item] == 1 {
			return at, slices.Index(after, item)
		}
	}
	return len(before) / 2, len(after) / 2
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
