package diff

import (
	"fmt"
	"slices"
	"strings"
)

// section is the text of one object, which its first line names.
type section struct {
	text string
	// first says that it gets its room before the others do.
	first bool
}

// cutNoteBytes is the most that the note in a shortened section takes.
const cutNoteBytes = 40

// least is the length of the section with only its first line and the note.
func (s section) least() int { return min(len(s.text), strings.IndexByte(s.text, '\n')+1+cutNoteBytes) }

// shorten leaves out lines until the sections fit, or each has only its first line.
// They share the room evenly, so that no large object crowds out a small one.
func shorten(sections []section, room int) {
	var firsts, others []*section
	for i, s := range sections {
		room -= s.least()
		if s.first {
			firsts = append(firsts, &sections[i])
		} else {
			others = append(others, &sections[i])
		}
	}
	needed := 0
	for _, s := range others {
		needed += len(s.text) - s.least()
	}
	// Those that come first leave up to half of the room to the others.
	reserved := min(needed, room/2)
	share(others, share(firsts, room-reserved)+reserved)
}

// share gives sections room beyond their least, and returns what is left.
func share(sections []*section, room int) int {
	slices.SortStableFunc(sections, func(a, b *section) int {
		return (len(a.text) - a.least()) - (len(b.text) - b.least())
	})
	for i, s := range sections {
		least := s.least()
		if most := least + max(room, 0)/(len(sections)-i); len(s.text) > most {
			end := strings.LastIndexByte(s.text[:most-cutNoteBytes], '\n') + 1
			s.text = s.text[:end] + fmt.Sprintf("      ... %d more lines\n", strings.Count(s.text[end:], "\n"))
		}
		room -= len(s.text) - least
	}
	return room
}
