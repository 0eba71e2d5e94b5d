package prometheus_test

import (
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/release/metriccheck"
	"github.com/helmrun/helmrun/internal/release/metriccheck/prometheus"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// expect takes one reading, which must be at most 1.
func expect(t *testing.T, check metriccheck.Check, want string) {
	t.Helper()
	server, err := prometheus.New(check)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	answer := server.Ask(t.Context())
	reading := metriccheck.Range{Max: new(1.0)}.Judge(answer)
	got := metriccheck.Describe(reading)
	if !strings.Contains(got, want) || reading.Failed == (want == "1") || strings.Contains(got, "private") {
		t.Errorf("%s at %s: got %q, want %q", check.Query, check.Address, got, want)
	}
}

func TestWhatARealPrometheusAnswers(t *testing.T) {
	server := releasetest.StartPrometheus(t, "", nil)
	const twoPods = `label_replace(vector(1), "pod", "a", "", "") or label_replace(vector(2), "pod", "b", "", "")`
	for query, want := range map[string]string{
		"vector(1)":        "1",
		"1":                "1",
		"vector(1.5)":      "1.5 (bad)",
		"unknown_total":    "no data",
		"vector(0) / 0":    "NaN",
		"scalar(unknown)":  "NaN",
		twoPods:            `2 for {pod="b"}`,
		"vector(0)[1m:1s]": "the query gives a range",
		"unknown[1m]":      "the query gives a range",
		`"text"`:           "(bad)",
		"sum(":             "the query was refused: invalid parameter \"query\": 1:5: parse error",
	} {
		expect(t, metriccheck.Check{Address: server.URL, Query: query}, want)
	}
	expect(t, metriccheck.Check{Address: server.URL + "/", Query: "1"}, "1")
	expect(t, metriccheck.Check{Address: server.URL + "/api/v1", Query: "1"}, "must not end in /api/v1")
	server.Stop()
	expect(t, metriccheck.Check{Address: server.URL, Query: "1"}, "connection refused")
}

func TestCredentialsGoToTheAddressAlone(t *testing.T) {
	behind, err := url.Parse(releasetest.StartPrometheus(t, "", nil).URL)
	if err != nil {
		t.Fatal(err)
	}
	authority := testserver.NewAuthority(t)
	elsewhere := testserver.Serve(t, testserver.Options{}, http.NotFoundHandler())
	proxy := testserver.Serve(t, testserver.Options{TLS: authority.Mutual()},
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			switch given := r.Header.Get("Authorization"); {
			case strings.HasPrefix(r.URL.Path, "/moved/"):
				http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
			case given != "Bearer private" && user+":"+password != "me:private":
				http.Error(w, "refused: "+given, http.StatusForbidden)
			case r.Method != http.MethodGet:
				w.WriteHeader(http.StatusMethodNotAllowed)
			default:
				httputil.NewSingleHostReverseProxy(behind).ServeHTTP(w, r)
			}
		}))
	with := func(path string, login ...string) metriccheck.Check {
		data := authority.ClientSecret()
		for i := 0; i < len(login); i += 2 {
			data[login[i]] = []byte(login[i+1])
		}
		credentials, err := metriccheck.ParseCredentials(data)
		if err != nil {
			t.Fatal(err)
		}
		return metriccheck.Check{Address: proxy.URL + path, Query: "1", Credentials: credentials}
	}
	expect(t, with("", "token", "private\n"), "1")
	expect(t, with("", "username", "me", "password", "private"), "1")
	expect(t, with("", "token", "private-but-wrong"), "403 Forbidden: check the credentials")
	expect(t, metriccheck.Check{Address: proxy.URL, Query: "1"}, "put its CA in ca.crt")
	expect(t, with("/moved", "token", "private"), "no redirect is followed")
	if requests := elsewhere.Requests(""); requests > 0 {
		t.Errorf("the other server has had %d requests", requests)
	}
}

func TestAnotherServersAnswerIsBadAndIsNotQuoted(t *testing.T) {
	const (
		notPrometheus = "not one of Prometheus' API"
		vector        = `{"status": "success", "data": {"resultType": "vector", "result": [`
	)
	for body, want := range map[string]string{
		"<html>private</html>": notPrometheus,
		`{"private": 1}`:       notPrometheus,
		`{"status": "error", "errorType": "private", "error": "private"}`:          notPrometheus,
		vector + `{"metric": {}, "value": [1, "private"]}]}}`:                      notPrometheus,
		vector + `{"metric": {}, "histogram": [1, {"count": "0", "sum": "0"}]}]}}`: "gives a histogram",
		vector + `{"metric": {}, "value": [1, "0"]}]}, "warnings": ["no store"]}`:  "may be incomplete: no store",
		vector + strings.Repeat(" ", 5<<20) + "]}}":                                "larger than 4",
	} {
		answer := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
		server := testserver.Serve(t, testserver.Options{}, http.HandlerFunc(answer))
		expect(t, metriccheck.Check{Address: server.URL, Query: "1"}, want)
	}
}
