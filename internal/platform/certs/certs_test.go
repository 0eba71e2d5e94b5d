package certs

import (
	"crypto/x509"
	"os"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// That every client trusts good ones is tested in package source.
func TestWhatIsNoCertificateIsRefusedAndNotQuoted(t *testing.T) {
	secret := testserver.NewAuthority(t).ClientSecret()
	good, key := string(secret["ca.crt"]), string(secret["tls.key"])
	for text, want := range map[string]string{
		"/etc/ca.crt":                "whole PEM certificates",
		good + good[:len(good)/2]:    "whole PEM certificates",
		good + key:                   "block 2 is not a certificate",
		strings.ToLower(good) + "\n": "whole PEM certificates",
	} {
		err := Certificates(text).Trust(t.TempDir())
		if err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), strings.Split(key, "\n")[1]) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTrustFailsIfItComesTooLate(t *testing.T) {
	t.Setenv(dirVariable, "")
	if _, err := x509.SystemCertPool(); err != nil {
		t.Fatal(err)
	}
	temp := t.TempDir()
	err := Certificates(testserver.NewAuthority(t).PEM).Trust(temp)
	if err == nil || !strings.Contains(err.Error(), "does not take them") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%s is left behind", left[0].Name())
	}
}
