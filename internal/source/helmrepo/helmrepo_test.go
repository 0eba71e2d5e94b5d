package helmrepo

import (
	"net/http"
	"testing"
)

func TestADateIsAValidatorOnlyOnceItsSecondHasPassed(t *testing.T) {
	const modified = "Mon, 02 Jan 2006 15:04:05 GMT"
	for served, want := range map[string]string{modified: "", "Mon, 02 Jan 2006 15:04:06 GMT": modified} {
		if got := validators(
			http.Header{"Last-Modified": {modified}, "Date": {served}},
		).Get("If-Modified-Since"); got != want {
			t.Errorf("served at %s: got %q", served, got)
		}
	}
}
