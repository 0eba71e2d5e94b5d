package step

import "testing"

func TestExpandsTo(t *testing.T) {
	t.Setenv("SERVICE_HOST", "10.0.0.1")
	for _, test := range []struct {
		written, received string
		want              bool
	}{
		{"--set=a=pa$$word", "--set=a=pa$word", true},
		{"$$$$ $$$ $", "$$ $$ $", true},
		{"$(SERVICE_HOST):$$", "10.0.0.1:$", true},
		{"$(SERVICE_HOST):$$", "$(SERVICE_HOST):$", true},
		{"$$(SERVICE_HOST)", "$(SERVICE_HOST)", true},
		{"$(a$$b) $(c $$", "$(a$$b) $(c $", true},
		{"--set=a=pa$$word", "--values=a=pa$word", false},
		{"--set=$$", "--set=$ and more", false},
		// Tekton replaces this one itself, and that must stand.
		{"--digest=$(steps.a.results.b)", "--digest=sha256:abc", false},
	} {
		if got := expandsTo(test.written, test.received); got != test.want {
			t.Errorf("expandsTo(%q, %q) = %t", test.written, test.received, got)
		}
	}
}
