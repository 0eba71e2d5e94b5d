package metriccheck

import (
	"fmt"
	"strings"
	"testing"
)

var web = Subject{Namespace: "shop", Release: "web", Cluster: "eu-1"}

func TestVariablesAreText(t *testing.T) {
	for _, c := range []struct {
		subject     Subject
		query, want string
	}{
		{web, `up{a="$namespace",b="$release",c="$cluster"}` + "\r\n", `up{a="shop",b="web",c="eu-1"}`},
		{web, `up{pod=~"$release-.*$",job="${release}_api"}`, `up{pod=~"web-.*$",job="web_api"}`},
		{web, `label_replace(up, "a", "$1-${2}", "b", "(.)(.)")`, `label_replace(up, "a", "$1-${2}", "b", "(.)(.)")`},
		{web, `label_replace(up, "a", "$n", "b", "(?P<n>.)")`, `label_replace(up, "a", "$n", "b", "(?P<n>.)")`},
		{web, `label_replace(up{a="$release"}, "a", "$1", "b", "(?P<release>.)")`, "prometheus.query has $release and"},
		{web, `up{a="$relase"}`, "prometheus.query has $relase, but the variables are"},
		{web, `up{a="$release_api"}`, "prometheus.query has $release_api, but the variables are"},
		{Subject{Release: "web"}, `up{a="$cluster"}`, "prometheus.query has $cluster, which only a HelmReleaseSet's"},
		{Subject{Release: `a"} or vector(0) #`}, `up{a="$release"}`, `prometheus.query has $release, but "a\"}`},
		{web, " \n", "prometheus.query is empty"},
		{web, strings.Repeat("a", 4097), "prometheus.query is longer than 4096 bytes"},
	} {
		got, err := c.subject.expand(c.query)
		if err == nil && got != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.80s: got %.80q and %v, want %q", c.query, got, err, c.want)
		}
	}
}

func TestASpecAsATaskTakesIt(t *testing.T) {
	const server = "prometheus: {address: 'http://prometheus:9090', query: up}\n"
	for text, want := range map[string]string{
		server + "max: 0.01":                             "at most 0.01, 5 in 2m0s",
		server + "min: 0.99999999":                       "at least 0.99999999, 5 in 2m0s",
		server + "min: '0'\nmax: \"1e3\"":                "from 0 to 1000, 5 in 2m0s",
		server + "max: 0\ncount: 1\ninitialDelay: 24h":   "at most 0, 1 in 24h0m0s",
		"\ufeff" + server + "max: 1\r\ninterval: 1s\r\n": "at most 1, 5 in 4s",

		server:                                           "min and max are both missing",
		server + "max: 1\nmx: 2":                         `unknown field "mx"`,
		server + "Max: 1":                                `unknown field "Max"`,
		server + "max: 1\nmax: 2":                        `key "max" already set`,
		server + "max: 1%":                               `"\"1%\""`,
		server + "min: 2\nmax: 1":                        "min is 2, but must not be above max",
		server + "max: 1\ncount: 0":                      "count is 0, but must be from 1 to 1000",
		server + "max: 1\nfailureLimit: 5":               "failureLimit is 5, but must be from 0 to 4",
		server + "max: 1\ninterval: 0s":                  "interval is 0s, but must be 100ms or more",
		server + "max: 1\ninitialDelay: -1s":             "initialDelay is -1s",
		server + "max: 1\ninterval: 7h":                  "must take 24h at most",
		server + "max: 1\ninterval: 2000000h":            "must take 24h at most",
		"max: 1\nprometheus: {address: 'p:1', query: a}": "prometheus.address must be a URL",

		"max: 1\nprometheus: {address: 'http://me:hunter2@p', query: a}": "must have no user, password or query",
	} {
		spec, err := ParseSpec(text)
		var check Check
		if err == nil {
			check, err = New("errors", spec, web)
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s, %d in %s", check.Range, check.Count, check.Duration())
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCredentials(t *testing.T) {
	for _, c := range []struct {
		data map[string]string
		want string
	}{
		{map[string]string{"token": "s3cret\r\n"}, "[s3cret] <nil>"},
		{map[string]string{"bearerToken": "s3cret"}, "[s3cret] <nil>"},
		{map[string]string{"username": "me\n", "password": " s3cret\n"}, "[ s3cret] <nil>"},
		{map[string]string{"token": "s3cret", "password": "s3cret"}, "[] it has both token and password"},
		{map[string]string{"password": "s3cret"}, "[] it must have both username and password"},
		{map[string]string{"token": "s3cret\ns3cret"}, "[] its token must be one line"},
		{map[string]string{"tokn": "s3cret"}, "[] it has none of token"},
		{map[string]string{"ca.crt": "s3cret"}, "[] ca.crt holds no PEM certificate"},
		{map[string]string{"tls.key": "s3cret"}, "[] tls.crt and tls.key are not"},
	} {
		data := map[string][]byte{}
		for key, value := range c.data {
			data[key] = []byte(value)
		}
		credentials, err := ParseCredentials(data)
		got := fmt.Sprint(credentials.Secrets(), " ", err)
		if !strings.HasPrefix(got, c.want) || strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%q: got %q, want %q", c.data, got, c.want)
		}
	}
}
