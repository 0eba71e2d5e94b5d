package charset_test

import (
	"io"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/charset"
)

func TestNewReader(t *testing.T) {
	for saved, want := range map[string]string{
		"":                       "",
		"aü":                     "aü",
		"\ufeffaü":               "aü",
		"\xff\xfea\x00\xfc\x00":  "aü",
		"\xfe\xff\x00a\x00\xfc":  "aü",
		"a\xfc":                  "a\xfc",
		"\ufeff\x1f\x8b\x00\xff": "\x1f\x8b\x00\xff",
	} {
		got, err := io.ReadAll(charset.NewReader(strings.NewReader(saved)))
		if err != nil || string(got) != want {
			t.Errorf("%q gives %q, %v, want %q", saved, got, err, want)
		}
	}
}
