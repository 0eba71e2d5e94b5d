package action_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

func (f *fixture) secret(revision int) *corev1.Secret {
	f.T.Helper()
	secret := &corev1.Secret{}
	key := client.ObjectKey{Namespace: f.Namespace, Name: fmt.Sprint("sh.helm.release.v1.app.v", revision)}
	f.Must(f.Client.Get(f.T.Context(), key, secret))
	return secret
}

func packed(record any) []byte {
	var compressed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	_ = json.NewEncoder(compressor).Encode(record)
	_ = compressor.Close()
	return base64.StdEncoding.AppendEncode(nil, compressed.Bytes())
}

// damage makes a Secret's data out of its record.
type damage func(record map[string]any) []byte

func setting(field string, value any) damage {
	return func(record map[string]any) []byte {
		record[field] = value
		return packed(record)
	}
}

func chartWith(field string) damage {
	return setting("chart", map[string]any{"metadata": map[string]any{"name": "app"}, field: []any{nil}})
}

var damages = map[string]damage{
	"no data":          func(map[string]any) []byte { return nil },
	"not base64":       func(map[string]any) []byte { return []byte("hunter2!") },
	"cut short":        func(record map[string]any) []byte { return packed(record)[:200] },
	"null":             func(map[string]any) []byte { return packed(nil) },
	"no info":          setting("info", nil),
	"no chart":         setting("chart", nil),
	"no metadata":      setting("chart", map[string]any{}),
	"a null hook":      setting("hooks", []any{nil}),
	"a null file":      chartWith("files"),
	"a null template":  chartWith("templates"),
	"another revision": setting("version", 7),
	"another release":  setting("name", "other"),
	"a bad manifest":   setting("manifest", "hunter2: ["),
}

func (f *fixture) spoil(revision int, how damage) {
	f.T.Helper()
	text, err := json.Marshal(f.stored()[revision])
	f.Must(err)
	var record map[string]any
	f.Must(json.Unmarshal(text, &record))
	secret := f.secret(revision)
	secret.Data["release"] = how(record)
	f.Must(f.Client.Update(f.T.Context(), secret))
}

func TestADamagedNewestRecordIsNamedBeforeAnythingIsChanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}")
	f.succeeds(f.install("1.0.0"))
	f.succeeds(f.upgrade("2.0.0"))
	start := f.snapshot()
	for name, how := range damages {
		t.Run(name, func(t *testing.T) {
			f := f.restore(t, start)
			f.spoil(2, how)
			_, unobserved := f.helm.Observe(t.Context(), f.history(), nil)
			_, orphanKept := f.helm.UninstallOrphan(t.Context())
			problems := []string{
				f.uninstall().Error, f.upgrade("3.0.0").Error, f.rollbackToFirst().Error,
				fmt.Sprint(unobserved), fmt.Sprint(orphanKept),
			}
			if name != "a bad manifest" {
				// These have no use for the manifest.
				problems = append(problems, f.test().Error, f.repair().Error)
			}
			for i, problem := range problems {
				const secret = "sh.helm.release.v1.app.v2"
				if !strings.Contains(problem, "Secret "+f.Namespace+"/"+secret+" is a damaged Helm record") ||
					!strings.Contains(problem, "kubectl delete secret "+secret+" -n "+f.Namespace) ||
					strings.Contains(problem, "hunter2") {
					t.Errorf("reader %d says: %s", i, problem)
				}
			}
			f.Equal("the objects", f.objects(), objectsOf("2.0.0"))
			f.Equal("the records", f.Records("app"), "1:superseded 2:deployed")

			f.Must(f.Client.Delete(t.Context(), f.secret(2)))
			f.succeeds(f.uninstall())
		})
	}
}

func TestADamagedOldRecordIsPrunedAndPurged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{maxHistory: 2}")
	f.succeeds(f.install("1.0.0"))
	f.succeeds(f.upgrade("2.0.0"))
	f.spoil(1, damages["cut short"])
	f.fails(f.rollbackToFirst(), "app.v1 is a damaged Helm record")
	_, err := f.helm.Drift(t.Context(), f.history())
	f.Must(err)
	f.succeeds(f.upgrade("3.0.0"))
	f.Equal("the records", f.Records("app"), "2:superseded 3:deployed")
	f.spoil(2, damages["not base64"])
	f.succeeds(f.uninstall())
	f.Equal("the records", f.Records("app"), "")
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// fillUp pads a record until its Secret has no more than a few bytes to spare, as another tool may have stored it.
func (f *fixture) fillUp(revision int) {
	f.T.Helper()
	record, secret := f.stored()[revision], f.secret(revision)
	padding := &chart.File{Name: "padding"}
	record.Chart.Files = append(record.Chart.Files, padding)
	for size, tries := 770_000, 0; ; tries++ {
		padding.Data = noise(size)
		secret.Data["release"] = packed(record)
		spare := corev1.MaxSecretSize - len(secret.Data["release"])
		if spare >= 0 && spare <= 4*tries/3 {
			break
		}
		size += spare*74/100 - 1
	}
	f.Must(f.Client.Update(f.T.Context(), secret))
}

func TestARecordThatIsFullCanStillBeRewritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{uninstall: {keepHistory: true}, test: {enable: true}}")
	webhook := f.NewWebhook(30).Register()
	f.succeeds(f.install("1.0.0"))
	f.fillUp(1)
	f.succeeds(f.test())
	f.Equal("the next action", f.next("1.0.0"), decide.None)
	f.succeeds(f.upgrade("2.0.0"))

	long := base64.StdEncoding.EncodeToString(noise(400))
	webhook.Fail(releasetest.WebhookFault{For: named("only-1.0.0"), Answer: releasetest.Denies(403, long)})
	f.expectBlamed(f.rollbackToFirst(), "denied the request")
	webhook.Recover()
	f.succeeds(f.rollbackToFirst())
	f.succeeds(f.uninstall())
	f.Equal("the records", f.Records("app"), "1:superseded 2:superseded 3:failed 4:uninstalled")
	f.Equal("the manifest is whole", f.stored()[4].Manifest, f.stored()[1].Manifest)
}

func TestAFailingUpgradeNearTheLimitStoresItsFailureOrIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}")
	f.succeeds(f.install("1.0.0"))
	upgrade := func(size int) status.ActionResult {
		files := map[string]string{"padding": string(noise(size))}
		// Each adds to the error, and so to the record's description.
		for i := range 20 {
			files[fmt.Sprintf("templates/%d.yaml", i)] = configMap(fmt.Sprintf("Bad_%x", noise(40 + i)[i:]), "")
		}
		return f.upgradeWith(files)
	}
	const first = 765_000
	f.expectBlamed(upgrade(first), "Bad_")
	pending := f.stored()[2]
	pending.Info.Description = "Preparing upgrade"
	// sparing returns the padding that leaves a new record about so many bytes.
	sparing := func(spare int) int { return first + (corev1.MaxSecretSize-len(packed(pending))-spare)*74/100 }

	f.expectBlamed(upgrade(sparing(2300)), "Bad_")
	refused := upgrade(sparing(200))
	f.fails(refused, "too large for Helm's record")
	f.Equal("it was stored, or interrupted", refused.Stored || refused.Interrupted, false)
	f.Equal("the records", f.Records("app"), "1:deployed 2:failed 3:failed")
}
