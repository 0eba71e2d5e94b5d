package source

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// asking is a source's spec and a chart template, each the inside of a flow map.
type asking struct{ spec, chart string }

func queryWorld(t *testing.T) *world {
	w := newWorld(t)
	for name, key := range map[string]string{"keys": "one", "renamed": "one", "other": "two"} {
		w.secret(name, map[string][]byte{"key.pub": []byte(key)})
	}
	w.object(gitKind, "lib", "spec: {url: 'https://git.test/lib'}")
	return w
}

func (a asking) query(t *testing.T, kind string) string {
	t.Helper()
	w := queryWorld(t)
	w.object(kind, "main", "spec: {"+a.spec+"}")
	return w.query(kind, a.chart)
}

func (w *world) query(kind, chart string, annotation ...string) string {
	w.t.Helper()
	hr := release(kind, chart)
	if annotation != nil {
		hr.Annotations[annotation[0]] = annotation[1]
	}
	query, err := Query(w.t.Context(), w, hr, w.opts)
	if err != nil {
		w.t.Fatal(err)
	}
	return query
}

// The digests are stored with the copies of charts. If one changes, no copy stands in for a source after an upgrade,
// until that source has answered.
func TestQueryIsAStoredFormat(t *testing.T) {
	const (
		reach    = "interval: 1m, timeout: 5m, suspend: true, secretRef: {name: login}, "
		index    = "url: 'https://charts.test/stable', "
		registry = "url: 'oci://registry.test/charts/web', "
		git      = "url: 'https://git.test/charts', "
		bucket   = "endpoint: s3.test, bucketName: charts, "
		web      = "chart: web, "
		keys     = "secretRef: {name: keys}"
		signedBy = "matchOIDCIdentity: [{issuer: a, subject: b}]"
		include  = "include: [{repository: {name: lib}"
	)
	seen := map[string]asking{}
	for _, c := range []struct {
		kind, golden string
		// All of same have the golden query. Each of others has one of its own.
		same, others []asking
	}{
		{helmKind, "a3ed84d5a50d7635", []asking{
			{index, web},
			{index + "type: default, provider: generic", web + "version: '*', reconcileStrategy: ChartVersion"},
			{index + reach + "certSecretRef: {name: ca}, passCredentials: true", web + "interval: 1s"},
			{"url: 'https://robot:" + password + "@charts.test/stable/?token=1'", web},
		}, []asking{
			{"url: 'https://charts.test/testing'", web},
			{index, "chart: db"},
			{index, web + "version: 1.x"},
			{index, web + "valuesFiles: [a, b]"},
			{index, web + "valuesFiles: [b, a]"},
			{index, web + "valuesFiles: [a, b], ignoreMissingValuesFiles: true"},
			{registry + "type: oci", web},
			{registry + "type: oci", web + "verify: {" + keys + "}"},
			{registry + "type: oci", web + "verify: {provider: notation, secretRef: {name: other}}"},
		}},
		{helmKind, "32379a769960ec65", []asking{
			{registry + "type: oci", web + "verify: {provider: notation, " + keys + "}"},
			{registry + "type: oci, provider: gcp", web + "verify: {provider: notation, secretRef: {name: renamed}}"},
			{registry + "type: oci, provider: azure", web + "verify: {provider: notation, " + keys + "}"},
		}, nil},
		{ociKind, "93f941189e17af2a", []asking{
			{spec: registry},
			{spec: registry + "provider: generic, timeout: 60s, ref: {tag: latest}, ignore: ''"},
			{spec: registry + "layerSelector: {operation: extract}, provider: aws"},
			{spec: registry + "provider: gcp, serviceAccountName: puller"},
			{spec: registry + "provider: azure"},
			{spec: registry + reach + "insecure: true, serviceAccountName: puller, proxySecretRef: {name: proxy}"},
		}, []asking{
			{spec: registry + "ref: {tag: 1.0.0}"},
			{spec: registry + "ref: {semver: 1.0.0}"},
			{spec: registry + "ref: {semver: 1.0.0, semverFilter: rc}"},
			{spec: registry + "ref: {digest: 'sha256:00'}"},
			{spec: registry + "layerSelector: {mediaType: a/b}"},
			{spec: registry + "layerSelector: {operation: copy}"},
			{spec: registry + "ignore: '*.md'"},
			{spec: registry + "verify: {}"},
			{spec: registry + "verify: {secretRef: {name: other}}"},
			{spec: registry + "verify: {" + signedBy + "}"},
			{spec: registry + "verify: {matchOIDCIdentity: [{issuer: a, subject: c}]}"},
			{spec: registry + "verify: {" + signedBy + ", trustedRootSecretRef: {name: keys}}"},
			{spec: registry + "verify: {provider: notation, secretRef: {name: other}}"},
		}},
		{ociKind, "3a05bc75b9246a78", []asking{
			{spec: registry + "verify: {" + keys + "}"},
			{spec: registry + "verify: {provider: cosign, secretRef: {name: renamed}}"},
		}, nil},
		{ociKind, "a97060824653bf72", []asking{{spec: registry + "verify: {provider: notation, " + keys + "}"}}, nil},
		{gitKind, "8581db24024706ef", []asking{
			{git, web},
			{git + reach + "provider: generic, ref: {branch: master}", web + "reconcileStrategy: ChartVersion"},
			{git, web + "version: '*'"},
			{git + "provider: github, secretRef: {name: login}", web},
			{git + "provider: azure, serviceAccountName: puller", web},
			{git + "provider: aws", web},
		}, []asking{
			{git, web + "reconcileStrategy: Revision"},
			{git + "ref: {branch: main}", web},
			{git + "ref: {tag: main}", web},
			{git + "ref: {name: main}", web},
			{git + "ref: {semver: main}", web},
			{git + "ref: {commit: main}", web},
			{git + "ref: {commit: main, branch: master}", web},
			{git + "recurseSubmodules: true", web},
			{git + "sparseCheckout: [web]", web},
			{git + "ignore: '*.md'", web},
			{git + "verify: {secretRef: {name: other}}", web},
			{git + "verify: {mode: Tag, " + keys + "}", web},
			{git + include + "}]", web},
			{git + include + ", fromPath: a}]", web},
			{git + include + ", toPath: a}]", web},
			{git + "include: [{repository: {name: main}}]", web},
		}},
		{gitKind, "c20458ab933955ae", []asking{
			{git + include + "}], verify: {" + keys + "}", web},
			{git + include + ", toPath: lib}], verify: {mode: HEAD, " + keys + "}", web},
			{git + include + "}], verify: {mode: head, secretRef: {name: renamed}}", web},
		}, nil},
		{bucketKind, "9738d112179b4477", []asking{
			{bucket, web},
			{bucket + reach + "provider: aws, region: eu-west-1, insecure: true", web},
			{"endpoint: 's3.test?sig=renewed', bucketName: charts", web},
			{bucket + "provider: gcp, serviceAccountName: puller", web},
			{bucket + "provider: azure, secretRef: {name: login}", web},
		}, []asking{
			{"endpoint: s3.test, bucketName: other", web},
			{"endpoint: other.test, bucketName: charts", web},
			{bucket + "prefix: web", web},
			{bucket + "ignore: '*.md'", web},
		}},
	} {
		for _, a := range c.same {
			if got := a.query(t, c.kind); got[:16] != c.golden {
				t.Errorf("%s %+v has the query %s, want %s", c.kind, a, got[:16], c.golden)
			}
		}
		for _, a := range append(c.others, c.same[0]) {
			query := a.query(t, c.kind)
			if other, taken := seen[query]; taken {
				t.Errorf("%s %+v has the query of %+v", c.kind, a, other)
			}
			seen[query] = a
		}
	}
}

func TestQueryCoversWhatLiesOutsideTheSpecs(t *testing.T) {
	w := queryWorld(t)
	var seen []string
	isNew := func(what, query string) {
		t.Helper()
		if slices.Contains(seen, query) {
			t.Errorf("%s makes no difference", what)
		}
		seen = append(seen, query)
	}
	w.source(helmKind, "https://charts.test", "")
	isNew("nothing", w.query(helmKind, "chart: web"))
	isNew("a pin", w.query(helmKind, "chart: web", names.SourceRevisionAnnotation, "1.0.0"))
	isNew("an accepted digest", w.query(helmKind, "chart: web", AcceptDigestAnnotation, strings.Repeat("0", 64)))
	isNew("a keyring", w.query(helmKind, "chart: web", verify.KeyringAnnotation, "keys"))

	w.source(gitKind, "https://git.test/charts", "include: [{repository: {name: lib}}]")
	isNew("an include", w.query(gitKind, "chart: web"))
	w.object(gitKind, "lib", "spec: {url: 'https://git.test/lib', secretRef: {name: login}, interval: 1s}")
	if !slices.Contains(seen, w.query(gitKind, "chart: web")) {
		t.Error("the way to an included repository makes a difference")
	}
	w.object(gitKind, "lib", "spec: {url: 'https://git.test/lib', ref: {tag: v1}}")
	isNew("an included repository's ref", w.query(gitKind, "chart: web"))

	w.source(ociKind, "oci://registry.test/web", "")
	inline, err := Query(t.Context(), w, withInline("url: 'oci://registry.test/web'"), w.opts)
	if err != nil || inline != w.query(ociKind, "") {
		t.Errorf("moving a source into its HelmRelease makes a difference (%v)", err)
	}

	const external = "ExternalArtifact"
	w.object(external, "main", "status: {artifact: {digest: 'sha256:01', url: 'http://a.test/1'}}")
	isNew("an artifact", w.query(external, ""))
	w.object(external, "main", requestedAt("now")+"status: {artifact: {digest: 'sha256:01', url: 'http://b.test/1'}}")
	if !slices.Contains(seen, w.query(external, "")) {
		t.Error("the way to an artifact makes a difference")
	}
	w.object(external, "main", "status: {artifact: {digest: 'sha256:02'}}")
	isNew("an artifact's digest", w.query(external, ""))

	w.opts.RequireVerified = true
	isNew("the policy", w.query(helmKind, "chart: web", verify.KeyringAnnotation, "keys"))
}

func TestEachFieldIsInAQueryOrOnlyLeadsToTheSource(t *testing.T) {
	inQuery := strings.Fields(`url ref verify ignore layerSelector include recurseSubmodules sparseCheckout
		endpoint bucketName prefix chart version reconcileStrategy valuesFiles ignoreMissingValuesFiles`)
	// A URL's scheme tells the type, and a sourceRef leads to a spec.
	leftOut := strings.Fields(`interval timeout suspend provider secretRef certSecretRef proxySecretRef insecure
		serviceAccountName passCredentials accessFrom region sts type sourceRef`)
	for _, field := range Fields {
		if top, _, _ := strings.Cut(field.Path, "."); !slices.Contains(inQuery, top) && !slices.Contains(leftOut, top) {
			t.Errorf("if %s.%s can change a chart, add it to Query. Then list it here", field.Kind, field.Path)
		}
	}
}

func TestAPollAnswersTheQueryOfItsRelease(t *testing.T) {
	w, repo := newWorld(t), testserver.NewHelmRepository(t, serving{}, webChart("1.0.0"))
	hr := release(helmKind, "chart: web")
	w.source(helmKind, repo.URL, "")
	if got, want := w.settled(hr, time.Now()).Answer.Query, w.query(helmKind, "chart: web"); got != want {
		t.Errorf("a poll answers %q, want %q", got, want)
	}
}
