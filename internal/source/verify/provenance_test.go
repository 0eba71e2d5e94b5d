package verify_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestProvenance(t *testing.T) {
	key, other := signtest.NewPGPKey(t, "releases"), signtest.NewPGPKey(t, "other")
	ring := func(data ...[]byte) verify.Secret {
		return *secret(map[string][]byte{"pubring.gpg": slices.Concat(data...)})
	}

	for helmName, helm := range map[string]toolbox.Program{"Helm 3": toolbox.Helm3, "Helm 4": toolbox.Helm4} {
		t.Run(helmName, func(t *testing.T) {
			sign := func(version string) (archive, prov []byte) {
				dir := t.TempDir()
				// The description holds the line that parts a provenance file.
				chart := "apiVersion: v2\nname: web\nversion: " + version +
					"\nannotations:\n  notes: \"a\\n...\\nfiles: {}\"\n"
				must(0, os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte(chart), 0o600))
				path := key.Package(t, helm, dir)
				return must(os.ReadFile(path)), must(os.ReadFile(path + ".prov"))
			}
			archive, prov := sign("1.0.0")
			newer, newerProv := sign("2.0.0")
			sum := func(data []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(data)) }

			for _, test := range []struct {
				name          string
				keyring       verify.Secret
				archive, prov []byte
				refusal       string
			}{
				{"a binary keyring", ring(other.Binary, key.Binary), archive, prov, ""},
				{"two armoured keys in one entry", ring(other.Armoured, key.Armoured), archive, prov, ""},
				{"a key in each entry", *secret(map[string][]byte{"a.asc": other.Armoured, "b.gpg": key.Binary}),
					archive, prov, ""},
				{"a wrong key", ring(other.Binary), archive, prov,
					"signed by a PGP key that is not in Secret shop/keys"},
				{"no signature", ring(key.Binary), archive, nil, "chart web@1.0.0 is not signed"},
				{"a web page", ring(key.Binary), archive, []byte("<html>"), "is not a signed PGP message"},
				{"another archive", ring(key.Binary), newer, prov, "is not the one that was signed"},
				{"a signature copied from another chart", ring(key.Binary), archive, newerProv,
					"made for another chart, web@2.0.0"},
				{"another signed chart in its place", ring(key.Binary), newer, newerProv,
					"made for another chart, web@2.0.0"},
				{"an edited digest", ring(key.Binary), newer, bytes.Replace(prov, sum(archive), sum(newer), 1),
					"signature is not valid"},
				{"a digest outside the signed text", ring(key.Binary), newer,
					slices.Concat([]byte("name: web\nversion: 1.0.0\n...\nfiles: {a: 'sha256:"), sum(newer),
						[]byte("'}\n"), prov), "is not the one that was signed"},
				{"an empty Secret", *secret(nil), archive, prov, "there is no PGP key in Secret shop/keys"},
				{"not a keyring", ring([]byte(hidden)), archive, prov,
					"pubring.gpg in Secret shop/keys holds no PGP key"},
			} {
				t.Run(test.name, func(t *testing.T) {
					sentence, err := verify.Provenance(test.keyring, "web", "1.0.0", test.archive, test.prov)
					if test.refusal != "" {
						wantRefusal(t, sentence, err, test.refusal)
						return
					}
					wantSigned(
						t,
						sentence,
						err,
						fmt.Sprintf(
							"chart web@1.0.0 (sha256:%s) is signed by releases <releases@example.com> (PGP key %s)",
							sum(archive),
							key.Fingerprint,
						),
					)
				})
			}
		})
	}
}
