package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// sourcePassword is every server's password. Nothing that helmrun writes may hold "canary".
const sourcePassword = "source-canary"

// applySource makes the source named main, with the inside of a flow map as its spec.
func applySource(r *rig, kind, spec string, args ...any) {
	r.T.Helper()
	r.Apply(
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: " + kind + ", metadata: {name: main}, spec: {" + fmt.Sprintf(
			spec,
			args...) + "}}",
	)
}

// fromSource is the part of a HelmRelease's spec that takes its chart from main. template is more of chart.spec.
func fromSource(kind, template string) string {
	return "chart: {spec: {sourceRef: {kind: " + kind + ", name: main}, " + template + "}}"
}

func fromChartRef(kind string) string {
	return "{chart: null, chartRef: {kind: " + kind + ", name: main}}"
}

// labelledApp is App with a second object, which has the chart's version as a label.
func labelledApp(r *rig, version, message string) testserver.Chart {
	return r.App(version, map[string]string{
		"templates/stamp.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-stamp\n" +
			"  labels: {version: {{ .Chart.Version | quote }}}\ndata: {message: " + message + "}\n",
	})
}

// lockedServer returns the options of a server with a password and a private CA, which it puts in the Secrets login and
// ca.
func lockedServer(r *rig) testserver.Options {
	authority := testserver.NewAuthority(r.T)
	r.Secret("ca", map[string][]byte{"ca.crt": authority.PEM})
	r.Secret(
		"login",
		map[string][]byte{"username": []byte("robot"), "password": []byte(sourcePassword), "ca.crt": authority.PEM},
	)
	return testserver.Options{Host: r.Host, Username: "robot", Password: sourcePassword, TLS: authority.Server(r.Host)}
}

const withLogin = "secretRef: {name: login}, certSecretRef: {name: ca}"

func gitWith(r *rig, chart testserver.Chart) (*testserver.GitRepos, *testserver.GitRepo) {
	repos := testserver.NewGitRepos(r.T)
	repo := repos.Init("platform")
	repo.Commit(chart.In("charts/app"))
	return repos, repo
}

func expectNoCredential(r *rig, hr *helmv2.HelmRelease, runs ...pipelineRun) {
	r.T.Helper()
	told := fmt.Sprint(hr.Status, r.Events(hr.Name))
	for _, run := range runs {
		told += fmt.Sprint(run.log(), run.Object(run.ref()))
	}
	for _, credential := range []string{"canary", base64.StdEncoding.EncodeToString([]byte("robot:" + sourcePassword)),
		"PRIVATE KEY"} {
		if strings.Contains(told, credential) {
			r.T.Errorf("%s appears in:\n%s", credential, told)
		}
	}
}

// published says how a HelmRelease takes a chart, and who is then said to have signed it.
type published struct{ metadata, spec, signer string }

// sourceKinds publish a chart in each kind of source. Some sign it, so that a pod makes each kind of check too.
var sourceKinds = map[string]func(*rig, testserver.Chart) published{
	"HelmRepository": func(r *rig, chart testserver.Chart) published {
		repo, key := testserver.NewHelmRepository(r.T, lockedServer(r)), trustedPGPKey(r)
		publishSigned(r, repo, key, chart)
		applySource(r, "HelmRepository", "url: %q, "+withLogin, repo.URL)
		return published{withKeyring, fromSource("HelmRepository", ""), key.Fingerprint}
	},
	"HelmRepository of type oci": func(r *rig, chart testserver.Chart) published {
		registry := testserver.NewRegistry(r.T, lockedServer(r))
		registry.Push("charts", chart)
		r.Secret("pull", testserver.DockerConfig(registry.Address, "robot", sourcePassword))
		applySource(
			r,
			"HelmRepository",
			"type: oci, url: 'oci://%s/charts', secretRef: {name: pull}, certSecretRef: {name: ca}",
			registry.Address,
		)
		return published{spec: fromSource("HelmRepository", "version: 1.x")}
	},
	"OCIRepository": func(r *rig, chart testserver.Chart) published {
		registry := openRegistry(r)
		digest := registry.PushLayers("charts/app", chart.Version,
			testserver.Layer{MediaType: "text/plain", Data: []byte("not the chart")},
			testserver.Layer{MediaType: "application/x-chart", Data: chart.Archive(r.T)})
		trustedSigstore(r).Sign(r.T, signtest.Cosign3, appAt(r, registry, digest), releaser)
		applyOCIRepository(
			r,
			registry,
			"ref: {semver: 1.x}, layerSelector: {mediaType: application/x-chart}, "+verifyKeyless,
		)
		return published{spec: fromChartRef("OCIRepository"), signer: releaser.Subject}
	},
	"GitRepository over HTTP": func(r *rig, chart testserver.Chart) published {
		repos, _ := gitWith(r, chart)
		locked := lockedServer(r)
		url := testserver.GitHTTP(
			r.T,
			repos,
			testserver.GitOptions{Host: r.Host, Username: locked.Username, Password: locked.Password, TLS: locked.TLS},
		)
		applySource(
			r,
			"GitRepository",
			"interval: 10m, url: '%s/platform', ref: {branch: main}, secretRef: {name: login}",
			url,
		)
		return published{spec: fromSource("GitRepository", "chart: charts/app")}
	},
	"GitRepository over SSH": func(r *rig, chart testserver.Chart) published {
		repos, repo := gitWith(r, chart)
		key, server := signtest.NewSSHKey(
			r.T,
		), testserver.GitSSH(
			r.T,
			repos,
			testserver.SSHOptions{Host: r.Host, Passphrase: sourcePassword},
		)
		repo.Env = key.GitEnv()
		repo.Commit(nil, "--gpg-sign")
		r.Secret("deploy-key", server.Secret)
		r.Secret("signers", map[string][]byte{"team.sshpub": key.Public})
		applySource(
			r,
			"GitRepository",
			"interval: 10m, url: '%s/platform', ref: {branch: main}, secretRef: {name: deploy-key}, "+
				"verify: {secretRef: {name: signers}}",
			server.URL,
		)
		return published{spec: fromSource("GitRepository", "chart: charts/app"), signer: "team.sshpub"}
	},
	"Bucket": func(r *rig, chart testserver.Chart) published {
		s3 := testserver.NewS3(
			r.T,
			testserver.S3Options{Host: r.Host, AccessKey: "access-canary", SecretKey: sourcePassword},
		)
		s3.Put("charts", chart.In("team/app"))
		r.Secret("keys", map[string][]byte{"accesskey": []byte("access-canary"), "secretkey": []byte(sourcePassword)})
		applySource(
			r,
			"Bucket",
			"interval: 10m, endpoint: %q, bucketName: charts, insecure: true, secretRef: {name: keys}",
			s3.Endpoint,
		)
		return published{spec: fromSource("Bucket", "chart: team/app")}
	},
	"ExternalArtifact": func(r *rig, chart testserver.Chart) published {
		archive := chart.Archive(r.T)
		r.Repo.Put("artifact.tar.gz", archive)
		applySource(r, "ExternalArtifact", "")
		status := fmt.Appendf(
			nil,
			`{"status": {"artifact": {"url": "%s/artifact.tar.gz?signature=%s", "digest": "sha256:%x",
			"path": "artifact.tar.gz", "revision": "latest", "lastUpdateTime": "2026-01-01T00:00:00Z"}}}`,
			r.Repo.URL,
			sourcePassword,
			sha256.Sum256(archive),
		)
		artifact := r.Object("source.toolkit.fluxcd.io/v1/ExternalArtifact/main")
		r.Must(r.Client.Status().Patch(r.T.Context(), artifact, client.RawPatch(types.MergePatchType, status)))
		return published{spec: fromChartRef("ExternalArtifact")}
	},
	"HelmChart": func(r *rig, chart testserver.Chart) published {
		registry := openRegistry(r)
		trustedCosignKey(r).Sign(r.T, signtest.Cosign2, appAt(r, registry, registry.Push("charts", chart)))
		applyHelmRegistry(r, registry)
		applySource(
			r,
			"HelmChart",
			"interval: 10m, chart: app, version: 1.x, sourceRef: {kind: HelmRepository, name: main}, "+verifyByKey,
		)
		return published{spec: fromChartRef("HelmChart"), signer: byTrustedKey}
	},
}

func TestInstallingFromEachKindOfSource(t *testing.T) {
	t.Parallel()
	for kind, publish := range sourceKinds {
		t.Run(kind, func(t *testing.T) {
			anyEngine(t, func(r *rig) {
				source := publish(r, labelledApp(r, "1.2.0", "published"))
				r.CreateWith("web", source.metadata, source.spec)
				hr := r.AwaitRevision("web", 1)
				r.Equal(
					"inventory",
					hr.Status.Inventory.Entries,
					"[{$NS_web-stamp__ConfigMap v1} {$NS_web__ConfigMap v1}]",
				)
				r.Equal("the version as a label", r.Object("v1/ConfigMap/web-stamp").GetLabels()["version"], "1.2.0")
				r.Equal("message", r.Message("web-stamp"), "published")
				r.Equal("verified", r.Has(hr, "SourceVerified=True/Succeeded", source.signer), source.signer != "")
				var runs []pipelineRun
				if r.Engine == names.TektonEngine {
					runs = append(runs, lastRun(r, hr))
					runs[0].expect(true, "app@1.2.0", source.signer)
				}
				expectNoCredential(r, hr, runs...)
				r.Equal("runs", r.Runs("web"), 1)
			})
		})
	}
}
