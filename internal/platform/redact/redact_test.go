package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/redact"
)

func TestString(t *testing.T) {
	for _, tc := range []struct {
		name     string
		secrets  []string
		in, want string
	}{
		{"every occurrence", []string{"hunter22"}, "hunter22, xhunter22x", "***, x***x"},
		{"short values as words only", []string{"prod"}, "prod product reprod db-prod", "*** product reprod db-***"},
		{"short value after an escape", []string{"prod"}, `a\nprod env%3Dprod`, `a\n*** env%3D***`},
		{"short value with symbols at its edges", []string{"!ab!"}, "x!ab!x", "x***x"},
		{"trivial values", []string{"", "1", "web", "true", "False\n", "null", "     "}, "1 web true False null     .",
			"1 web true False null     ."},
		{"lines", []string{"first line\r\n  second line\n}\n"}, "second line } first line", "*** } ***"},
		{"trailing newline", []string{"s3cr3t-value\n"}, "got s3cr3t-value.", "got ***."},
		{"overlap", []string{"abcdefgh", "efghijkl"}, "<abcdefghijkl>", "<***>"},
		{"one starts another", []string{"password", "password-and-more"}, "password-and-more!", "***!"},
		{"overlap with itself", []string{"abababab"}, "ababababab", "***"},
		{"own base64", []string{"hunter22"}, "data: aHVudGVyMjI=", "data: ***"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := redact.New(tc.secrets...).String(tc.in); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestEscapedForms(t *testing.T) {
	const secret = "p@ss \"wörd\" <it's>/\\&\t?"
	asJSON, _ := json.Marshal(secret)
	m := redact.New(secret)
	for _, tc := range []struct{ in, want string }{
		{string(asJSON), `"***"`},
		{fmt.Sprintf("%q", secret), `"***"`},
		{fmt.Sprintf("%+q", secret), `"***"`},
		{fmt.Sprintf("%q", asJSON), `"\"***\""`},
		{url.Values{"k": {secret}}.Encode(), "k=***"},
		{url.PathEscape(secret), "***"},
		{(&url.URL{Scheme: "https", User: url.UserPassword("u", secret), Host: "example.com"}).String(),
			"https://u:***@example.com"},
	} {
		if got := m.String(tc.in); got != tc.want {
			t.Errorf("%s became %s, want %s", tc.in, got, tc.want)
		}
	}
}

func TestBase64AtAnyAlignment(t *testing.T) {
	for _, secret := range []string{"s3cr", "s3cr3t", "tok???>>>en~~~", "correct horse battery"} {
		m := redact.New(secret)
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			for before := range 6 {
				for after := range 4 {
					encoded := encoding.EncodeToString([]byte("user::"[:before] + secret + "@db/"[:after]))
					head, tail, masked := strings.Cut(m.String(encoded), redact.Mask)
					// Only the characters that hold a neighbour's bits, and padding, may be left.
					if !masked || len(head) > (before*8+5)/6 || len(strings.TrimRight(tail, "=")) > (after*8+5)/6+1 {
						t.Errorf("%q at offset %d: %s became %s", secret, before, encoded, m.String(encoded))
					}
				}
			}
		}
	}
}

func TestNilAndZeroMaskers(t *testing.T) {
	var none *redact.Masker
	none.Add("hunter22")
	if got := none.String("hunter22"); got != "hunter22" {
		t.Errorf("a nil Masker gave %q", got)
	}
	var zero redact.Masker
	zero.Add("hunter22")
	if got := zero.String("hunter22"); got != redact.Mask {
		t.Errorf("a zero Masker gave %q", got)
	}
}

func TestConcurrentUse(t *testing.T) {
	m := redact.New()
	var group sync.WaitGroup
	for i := range 200 {
		group.Go(func() {
			secret := fmt.Sprintf("secret-%03d", i)
			m.Add(secret)
			if got := m.String(secret); got != redact.Mask {
				t.Errorf("got %q", got)
			}
		})
	}
	group.Wait()
}
