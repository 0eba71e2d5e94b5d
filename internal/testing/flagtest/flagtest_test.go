package flagtest

import (
	"slices"
	"testing"
)

func TestUnknown(t *testing.T) {
	got := Of(t, "./images/build").Unknown([]string{"--registry=a=b", "--arch=", "--arc=x", "--arch", "text"})
	if want := []string{"--arc=x", "--arch", "text"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
