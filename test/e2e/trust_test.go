package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	releasers     = `[{issuer: '^https://accounts\.example\.com$', subject: '^releases@example\.com$'}]`
	verifyByKey   = "verify: {provider: cosign, secretRef: {name: cosign-keys}}"
	verifyKeyless = "verify: {provider: cosign, trustedRootSecretRef: {name: sigstore}, matchOIDCIdentity: " +
		releasers + "}"
	withKeyring  = "annotations: {helmrun.dev/verify-keyring: keyring}"
	byTrustedKey = "cosign key cosign.pub of Secret"
)

var releaser = signtest.Signer{Issuer: "https://accounts.example.com", Subject: "releases@example.com"}

func openRegistry(r *rig) *testserver.Registry {
	return testserver.NewRegistry(r.T, testserver.Options{Host: r.Host})
}

func appAt(r *rig, registry *testserver.Registry, digest string) name.Digest {
	r.T.Helper()
	chart, err := name.NewDigest(registry.Address+"/charts/app@"+digest, name.Insecure)
	r.Must(err)
	return chart
}

func pushApp(r *rig, registry *testserver.Registry, version string) name.Digest {
	r.T.Helper()
	return appAt(r, registry, registry.Push("charts", r.App(version)))
}

func applyOCIRepository(r *rig, registry *testserver.Registry, spec string) {
	r.T.Helper()
	applySource(
		r,
		"OCIRepository",
		"interval: 10m, insecure: true, url: 'oci://%s/charts/app', %s",
		registry.Address,
		spec,
	)
}

func applyHelmRegistry(r *rig, registry *testserver.Registry) {
	r.T.Helper()
	applySource(
		r,
		"HelmRepository",
		"type: oci, interval: 10m, insecure: true, url: 'oci://%s/charts'",
		registry.Address,
	)
}

func trustedCosignKey(r *rig) *signtest.CosignKey {
	key := signtest.NewCosignKey(r.T)
	r.Secret("cosign-keys", map[string][]byte{"cosign.pub": key.Public})
	return key
}

func trustedSigstore(r *rig) *signtest.Sigstore {
	sigstore := signtest.NewSigstore(r.T)
	r.Secret("sigstore", map[string][]byte{"trusted_root.json": sigstore.TrustedRoot(r.T)})
	return sigstore
}

func trustedPGPKey(r *rig) *signtest.PGPKey {
	key := signtest.NewPGPKey(r.T, "releases")
	r.Secret("keyring", map[string][]byte{"pubring.gpg": key.Binary})
	return key
}

// publishSigned publishes what helm package --sign makes, and returns the provenance file.
func publishSigned(r *rig, repo *testserver.HelmRepository, key *signtest.PGPKey, chart testserver.Chart) []byte {
	r.T.Helper()
	path := key.Package(r.T, toolbox.Helm4, chart.Dir(r.T))
	archive, err := os.ReadFile(path)
	r.Must(err)
	provenance, err := os.ReadFile(path + ".prov")
	r.Must(err)
	repo.Put("app-"+chart.Version+".tgz.prov", provenance)
	repo.AddArchive(chart.Name, chart.Version, archive)
	return provenance
}

func expectRefused(r *rig, release, why string) {
	r.T.Helper()
	hr := r.Await(release, "Ready=False/VerificationError", why)
	r.Expect(hr, "SourceVerified=False/VerificationError", why)
	r.AwaitEvent(release, "Warning VerificationError")
	r.Equal(
		"runs, records and objects of "+release,
		[]any{
			releasetest.LastRun(hr).Attempt,
			r.Records(release) != "",
			r.Object("v1/ConfigMap/"+release) != nil,
		},
		"[0 false false]",
	)
}

func TestChartsSignedWithCosign(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, format := range signtest.Formats() {
		t.Run(string(format), func(t *testing.T) {
			locally(t, func(r *rig) {
				registry, key, sigstore := openRegistry(r), trustedCosignKey(r), trustedSigstore(r)
				signed, keyless := pushApp(r, registry, "1.0.0"), pushApp(r, registry, "2.0.0")
				key.Sign(r.T, format, signed)
				sigstore.Sign(r.T, format, keyless, releaser)
				signtest.NewCosignKey(r.T).Sign(r.T, format, pushApp(r, registry, "3.0.0"))
				pushApp(r, registry, "4.0.0")
				sigstore.Sign(
					r.T,
					format,
					pushApp(r, registry, "5.0.0"),
					signtest.Signer{Issuer: releaser.Issuer, Subject: "other@example.com"},
				)
				key.Attest(r.T, format, pushApp(r, registry, "6.0.0"))
				signtest.CopySignatures(r.T, format, signed, pushApp(r, registry, "7.0.0"))
				applyHelmRegistry(r, registry)

				byKey := func(release, version string) {
					r.Create(release, fromSource("HelmRepository", "version: "+version+", "+verifyByKey))
				}
				byIdentity := func(release, version string) {
					r.CreateWith(
						release,
						fmt.Sprintf(
							"annotations: {helmrun.dev/verify-trusted-root: sigstore, "+
								"helmrun.dev/verify-identities: %q}",
							releasers,
						),
						fromSource("HelmRepository", "version: "+version+", verify: {provider: cosign}"),
					)
				}
				byKey("signed", "1.0.0")
				byIdentity("keyless", "2.0.0")
				byKey("wrong-key", "3.0.0")
				byKey("unsigned", "4.0.0")
				byIdentity("wrong-identity", "5.0.0")
				byKey("attested", "6.0.0")
				byKey("copied", "7.0.0")
				r.Create("anyone", fromSource("HelmRepository", "version: 2.0.0, verify: {provider: cosign}"))

				r.Expect(
					r.AwaitRevision("signed", 1),
					"SourceVerified=True/Succeeded",
					signed.DigestStr(),
					byTrustedKey,
				)
				r.Expect(
					r.AwaitRevision("keyless", 1),
					"SourceVerified=True/Succeeded",
					keyless.DigestStr(),
					releaser.Subject,
					releaser.Issuer,
				)
				expectRefused(r, "wrong-key", "none of the keys in Secret $NS/cosign-keys")
				expectRefused(r, "unsigned", "is not signed")
				expectRefused(r, "wrong-identity", "other@example.com")
				expectRefused(r, "attested", "is not signed")
				expectRefused(r, "copied", "made for another chart")
				expectRefused(r, "anyone", "no identity would accept anyone")
			})
		})
	}
}

func TestChartsSignedWithHelm(t *testing.T) {
	locally(t, func(r *rig) {
		key := trustedPGPKey(r)
		provenance := publishSigned(r, r.Repo, key, r.App("2.0.0"))
		publishSigned(r, r.Repo, signtest.NewPGPKey(r.T, "other"), r.App("3.0.0"))
		r.Repo.Add(r.App("4.0.0"))
		r.Repo.Put("app-4.0.0.tgz.prov", provenance)
		for release, version := range map[string]string{
			"unsigned":  "1.0.0",
			"signed":    "2.x",
			"wrong-key": "3.0.0",
			"copied":    "4.0.0",
		} {
			r.CreateWith(release, withKeyring, "chart: {spec: {version: "+version+"}}")
		}
		r.Expect(r.AwaitRevision("signed", 1), "SourceVerified=True/Succeeded", "app@2.0.0", key.Fingerprint)
		expectRefused(r, "unsigned", "is not signed")
		expectRefused(r, "wrong-key", "not in Secret $NS/keyring")
		expectRefused(r, "copied", "made for another chart")

		r.Repo.Add(r.App("2.1.0"))
		r.Request("signed")
		r.Expect(
			r.Await("signed", "Ready=False/VerificationError", "app@2.1.0"),
			"SourceVerified=False/VerificationError",
		)
		r.Equal("records", r.Records("signed"), "1:deployed")
		publishSigned(r, r.Repo, key, r.App("2.1.0"))
		r.Request("signed")
		r.Expect(r.AwaitRevision("signed", 2), "SourceVerified=True/Succeeded", "app@2.1.0")
	})
}

const onLocalEngine = "annotations: {helmrun.dev/engine: local}"

func TestARunStartedByHandRefusesABadSignature(t *testing.T) {
	onTekton(t, func(r *rig) {
		registry := openRegistry(r)
		trustedCosignKey(r).Sign(r.T, signtest.Cosign3, pushApp(r, registry, "1.0.0"))
		applyOCIRepository(r, registry, "ref: {semver: 1.x}, "+verifyByKey)
		r.CreateWith("web", onLocalEngine, fromChartRef("OCIRepository"))
		r.AwaitRevision("web", 1)

		signtest.NewCosignKey(r.T).Sign(r.T, signtest.Cosign3, pushApp(r, registry, "1.1.0"))
		byHand(r, "forged", names.ReleasePipeline, "web").expect(false, "none of the keys in Secret")
		r.Equal("records", r.Records("web"), "1:deployed")
	})
}

// underOwnPolicy is byHand for a run that obeys the policy in the rig's namespace: helmrun's own is shared by all
// tests.
func underOwnPolicy(r *rig, release string) pipelineRun {
	r.T.Helper()
	p := pipelineRun{r.In(names.Namespace), r.Namespace + "-" + release}
	p.Apply(
		fmt.Sprintf(
			`{apiVersion: tekton.dev/v1, kind: PipelineRun, metadata: {name: %s}, spec: {pipelineRef: {name: %s},
  params: [{name: helmrelease, value: %[3]s/%[4]s}],
  taskRunTemplate: {serviceAccountName: helmrun-runner,
    podTemplate: {env: [{name: HELMRUN_POLICY_NAMESPACE, value: %[3]s}]}}}}`,
			p.name,
			names.ReleasePipeline,
			r.Namespace,
			release,
		),
	)
	return p
}

func TestThePolicyBindsARunStartedByHand(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		r.Apply(
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: helmrun-policy}, ` +
				`data: {policy.yaml: "requireVerifiedCharts: true"}}`,
		)
		key := trustedPGPKey(r)
		publishSigned(r, r.Repo, key, r.App("1.0.0"))
		r.CreateWith("unverified", onLocalEngine)
		r.CreateWith("verified", "annotations: {helmrun.dev/engine: local, helmrun.dev/verify-keyring: keyring}")
		r.AwaitRevision("unverified", 1)
		r.AwaitRevision("verified", 1)

		publishSigned(r, r.Repo, key, r.App("1.1.0"))
		underOwnPolicy(r, "unverified").expect(false, "the policy refuses unverified charts")
		r.Equal("records", r.Records("unverified"), "1:deployed")
		underOwnPolicy(r, "verified").expect(true, "app@1.1.0", key.Fingerprint)
		r.Equal("records", r.Records("verified"), "1:superseded 2:deployed")
	})
}
