package transport

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func parse(t *testing.T, raw string) *url.URL {
	u, err := url.Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestSameHost(t *testing.T) {
	for _, c := range []struct {
		home, other string
		want        bool
	}{
		{"https://charts.test/a", "https://CHARTS.test:443/b", true},
		{"http://charts.test", "https://charts.test", true},
		{"https://charts.test", "http://charts.test", false},
		{"https://charts.test", "http://charts.test:443", false},
		{"https://charts.test", "https://charts.test:8443", false},
		{"https://charts.test", "https://cdn.charts.test", false},
	} {
		if got := SameHost(parse(t, c.home), parse(t, c.other)); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestScrub(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://me:p@ss@host/a?X-Amz-Signature=abc": EOF`: `Get "https://host/a": EOF`,
		"index http://token@host/index.yaml?sig=a:b: refused":   "index http://host/index.yaml: refused",
		"oci://host/web@sha256:abc is not signed. Why not?":     "oci://host/web@sha256:abc is not signed. Why not?",
		"read tcp 10.0.0.1:51234->10.0.0.2:443: reset":          "read tcp 10.0.0.2:443: reset",
	} {
		if got := Scrub(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoProxy(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://proxy.test:3128")
	t.Setenv("NO_PROXY", ".inside.test")
	transport, err := NewTransport(Config{})
	if err != nil {
		t.Fatal(err)
	}
	for target, want := range map[string]bool{"https://charts.test": true, "https://charts.inside.test": false} {
		proxy, err := transport.away.Proxy(&http.Request{URL: parse(t, target)})
		if err != nil || (proxy != nil) != want {
			t.Errorf("%s goes through %v, %v", target, proxy, err)
		}
	}
}

func TestADamagedProxyAddressIsNotPassedOver(t *testing.T) {
	t.Setenv("NO_PROXY", ".inside.test")
	for address, good := range map[string]bool{
		"proxy.test:3128": true, "me:s3cr3t@proxy.test:3128": true, "socks5://me:s3cr3t%2F@proxy.test:1080/": true,
		"http://me:s3cr3t@proxy.test:3128\n": false, "http://me:s3cr3t%@proxy.test": false,
		"http://me:s3cr3t#1@proxy.test": false, "http://s3cr3t:12/34@proxy.test": false,
	} {
		t.Setenv("HTTPS_PROXY", address)
		choose := proxyFor(nil)
		proxy, err := choose(&http.Request{URL: parse(t, "https://charts.test")})
		if good && (err != nil || proxy.Hostname() != "proxy.test") {
			t.Errorf("%q gives %v, %v", address, proxy, err)
		}
		if !good &&
			(err == nil || !strings.Contains(err.Error(), "HTTPS_PROXY") || strings.Contains(err.Error(), "s3cr3t")) {
			t.Errorf("%q gives %v, %v", address, proxy, err)
		}
		proxy, err = choose(&http.Request{URL: parse(t, "https://charts.inside.test")})
		if proxy != nil || err != nil {
			t.Errorf("with %q, a host in NO_PROXY gives %v, %v", address, proxy, err)
		}
	}
}
