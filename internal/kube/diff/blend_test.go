package diff

import "testing"

func TestBlendReplacesWholeWords(t *testing.T) {
	pem := func(body string) string {
		return "a: 1\n  -----BEGIN KEY-----\n" + body + "  -----END KEY-----\nb: 2\n"
	}
	for _, c := range [][3]string{
		{"same", "same", "same"},
		{"pg://app:aXz@db", "pg://app:aYYz@db", "pg://app:?@db"},
		{"at 2026-01-02 15:04:05 UTC", "at 2026-01-02 15:04:06 UTC", "at ? UTC"},
		{"a=1\nb=2\nc=3\n", "a=9\nb=2\nc=8\n", "a=?\nb=2\nc=?\n"},
		{"top\nx\ny\nend", "top\nz\nend", "top\n?\nend"},
		{pem("  AA\n  BB\n"), pem("  AA\n"), "a: 1\n  ?\nb: 2\n"},
		{"né à", "nè à", "? à"},
	} {
		if got := Blend(c[0], c[1], "?"); got != c[2] {
			t.Errorf("%q and %q gave %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestOnlyRandomItselfFitsAnything(t *testing.T) {
	for _, c := range []struct {
		applied, pattern any
		want             bool
	}{
		{"a:x@db", "a:" + random + "@db", true},
		{"a:x@other", "a:" + random + "@db", false},
		{"x,y", random + "," + random, true},
		{int64(7), random, true},
		{nil, random, false},
		{"x", "(random)", false},
		{"a:x", Tag("a:"+random, "what it was made from"), true},
	} {
		if fits(c.applied, c.pattern) != c.want {
			t.Errorf("%v fits %v: want %t", c.applied, c.pattern, c.want)
		}
	}
}
