package signtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// Format is a way to store a cosign signature.
type Format string

// The formats, named for the cosign that writes each by default.
const (
	// Cosign2 keeps signatures under the tag sha256-<hex>.sig.
	Cosign2 Format = "cosign2"
	// Cosign3 keeps each in a Sigstore bundle that refers to the chart.
	Cosign3 Format = "cosign3"
)

// Formats lists every format.
func Formats() []Format { return []Format{Cosign2, Cosign3} }

// Program returns the path of the real cosign that writes the format.
func (f Format) Program(t testing.TB) string {
	t.Helper()
	if f == Cosign2 {
		return testenv.Program(t, toolbox.Cosign2)
	}
	return testenv.Program(t, toolbox.Cosign3)
}

// CosignKey is a key pair made by the real cosign.
type CosignKey struct {
	// Public is the content of cosign.pub.
	Public []byte

	private string
}

// NewCosignKey makes a key that lasts as long as the test.
func NewCosignKey(t testing.TB) *CosignKey {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), "cosign")
	Run(t, "", Cosign2.Program(t), "generate-key-pair", "--output-key-prefix="+prefix)
	return &CosignKey{Public: must[[]byte](t)(os.ReadFile(prefix + ".pub")), private: prefix + ".key"}
}

// Sign signs a chart in a plain-HTTP registry with the real cosign, and no transparency log.
func (k *CosignKey) Sign(t testing.TB, format Format, chart name.Digest) {
	t.Helper()
	k.run(t, format, chart, "sign")
}

// Attest attaches a signed attestation, which is not a signature.
func (k *CosignKey) Attest(t testing.TB, format Format, chart name.Digest) {
	t.Helper()
	k.run(
		t,
		format,
		chart,
		"attest",
		"--type=https://example.com/scan/v1",
		"--predicate="+tempFile(t, "scan.json", []byte(`{"findings":12}`)),
	)
}

func (k *CosignKey) run(t testing.TB, format Format, chart name.Digest, args ...string) {
	t.Helper()
	args = append(
		args, "--yes", "--key="+k.private, "--tlog-upload=false", "--allow-http-registry", "--allow-insecure-registry",
	)
	if format == Cosign3 {
		args = append(args, "--use-signing-config=false")
	}
	Run(t, chart.RegistryStr(), format.Program(t), append(args, chart.Name())...)
}
