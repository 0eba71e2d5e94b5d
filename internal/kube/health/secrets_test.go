package health_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

func TestAPodsOutputIsQuotedOnlyIfItsSecretsCanBeMasked(t *testing.T) {
	const (
		future = "2999-01-01T00:00:00Z"
		env    = "containers: [{name: app, image: web, " +
			"env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: a}}}]}]"
		plain = "containers: [{name: app, image: web}], "
	)
	for name, test := range map[string]struct {
		spec, started string
		forbidden     bool
		// withheld is the cause that is given in place of the output.
		withheld string
	}{
		"secretKeyRef": {spec: env, started: future},
		"envFrom of an init container": {
			spec:    plain + "initContainers: [{name: init, image: web, envFrom: [{secretRef: {name: db}}]}]",
			started: future,
		},
		"a volume, and an optional one that is missing": {
			spec: plain + "volumes: [{name: a, secret: {secretName: db}}, " +
				"{name: b, secret: {secretName: b, optional: true}}]",
			started: future,
		},
		"a projected volume": {
			spec: plain + "volumes: [{name: a, projected: {sources: [{secret: {name: db}}]}}]", started: future,
		},
		"forbidden": {spec: env, started: future, forbidden: true, withheld: "Secret db, which can't be read"},
		"deleted": {
			spec: strings.Replace(env, "db", "gone", 1), started: future, withheld: "Secret gone, which can't be read",
		},
		"rotated": {spec: env, started: "2020-01-01T00:00:00Z", withheld: "has changed since the pod started"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.create("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: the-password}}")
			ref, uid := c.create("{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {" + test.spec + "}}")
			c.status(ref, `{phase: Running, containerStatuses: [{name: app, image: web, imageID: "", ready: false,
  restartCount: 0, state: {running: {startedAt: "`+test.started+`"}}}]}`)
			c.event(ref, "reason: Unhealthy, message: 'Readiness probe failed: probe has the-password'")
			// There is no kubelet to ask for a log.
			checker := c.through(func(next http.RoundTripper, request *http.Request) (*http.Response, error) {
				switch {
				case strings.HasSuffix(request.URL.Path, "/log"):
					log := io.NopCloser(strings.NewReader("log has the-password\n"))
					return &http.Response{StatusCode: http.StatusOK, Body: log}, nil
				case test.forbidden && strings.Contains(request.URL.Path, "/secrets/"):
					request.Header.Set("Impersonate-User", "nobody")
				}
				return next.RoundTrip(request)
			})
			expect := func(quote func() string, masked, pointer string) {
				t.Helper()
				mask := redact.New()
				checker.Redact = mask.Add
				text := quote()
				text, want := mask.String(text), []string{masked}
				if test.withheld != "" {
					want = []string{test.withheld, pointer}
				}
				for _, part := range want {
					if !strings.Contains(text, part) || strings.Contains(text, "the-password") {
						t.Errorf("want %q, and no password, in:\n%s", part, text)
					}
				}
			}
			expect(func() string {
				states, err := checker.Check(c.context(), []health.Ref{ref}, health.Options{})
				c.must(err)
				return states[0].Message
			}, "probe has ***", "Readiness probe failed. Its output is not quoted")
			expect(func() string {
				return checker.Evidence(c.context(), []health.State{{Ref: ref}}, true)
			}, "log has ***", "kubectl logs web -c app -n "+c.namespace)
			expect(func() (lines string) {
				checker.FollowLogs(c.context(), ref, uid, func(_, text string) { lines += text })()
				return lines
			}, "log has ***", "kubectl logs web -c app -n "+c.namespace)
		})
	}
}
