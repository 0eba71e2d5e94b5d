package values

import (
	"slices"
	"testing"
)

func TestFormer(t *testing.T) {
	now := Composed{Secrets: []string{"rotated"}, Values: map[string]any{
		"image": "app:2", "db": map[string]any{"password": "rotated"}, "tokens": []any{"rotated"},
	}}
	got := now.Former(map[string]any{
		"image":  "app:1",
		"db":     map[string]any{"password": "old", "port": 1.0},
		"tokens": []any{"first", "second"},
		"gone":   map[string]any{"key": "dropped"},
	})
	slices.Sort(got)
	if want := []string{"dropped", "first", "old", "second"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
