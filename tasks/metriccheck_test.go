package tasks

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestDeployTakesAMetricCheck(t *testing.T) {
	r := newRig(t)
	prometheus, err := url.Parse(r.Monitor("web").URL)
	r.Must(err)
	proxy := testserver.Serve(t, testserver.Options{}, http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if q.Header.Get("Authorization") != "Bearer canary-token" {
			http.Error(w, q.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		httputil.NewSingleHostReverseProxy(prometheus).ServeHTTP(w, q)
	}))
	login := folder(r, map[string]string{"token": "canary-token\n"})
	deploy := func(message, query, more string) outcome {
		check := fmt.Sprintf("prometheus: {address: %q, query: %q}\nmax: 0.01\ncount: 2\ninterval: 100ms\n%s",
			proxy.URL, query, more)
		return r.run("helm-deploy", r.app(with{
			"set": "message=" + message, "metric-check": check, "metric-credentials": login,
		}))
	}

	deploy("first", `vector(0) or up{release="$release",namespace="$namespace"}`, "").
		succeeds(`release="web",namespace="$NS"`, "metric-check, 2 of 2: 0").did("install true 1")
	deploy("first", "vector(1)", "").succeeds().did("none false 1")
	deploy("second", "vector(1)", "").fails("Metric check failed", "Readings: 1 (bad)").did("rollback true 3")
	r.Equal("message", r.Message("web"), "first")

	deploy("third", "up", "failurLimit: 1").fails(`the parameter metric-check`, `unknown field "failurLimit"`)
	deploy("third", "up", "selector: {}").fails("remove selector")
	login = folder(r, map[string]string{"password": "canary-password"})
	deploy("third", "up", "").fails("the workspace metric-credentials can't be used", "both username and password")
	r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")

	var params []struct{ Name, Value string }
	r.Must(yaml.Unmarshal([]byte(manual.Examples(t, 1)[0].Text), &params))
	example := strings.NewReplacer("http://prometheus.monitoring.svc:9090", prometheus.String(),
		"initialDelay: 90s", "interval: 100ms").Replace(params[0].Value)
	r.run("helm-deploy", r.app(with{params[0].Name: example})).succeeds("5 of 5").did("upgrade true 4")
}
