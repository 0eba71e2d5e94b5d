package signtest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// PGPKey signs provenance files and commits.
type PGPKey struct {
	// Binary and Armoured are the public key, as gpg --export writes it without and with --armor.
	Binary, Armoured []byte
	// Fingerprint is in upper-case hex.
	Fingerprint string

	name, secretRing string
}

// NewPGPKey makes an RSA key, the kind that every Helm can sign with, for "name <name@example.com>".
func NewPGPKey(t testing.TB, name string) *PGPKey {
	t.Helper()
	entity := must[*openpgp.Entity](t)(openpgp.NewEntity(name, "", name+"@example.com", nil))
	var private, public, armoured bytes.Buffer
	check(t, entity.SerializePrivate(&private, nil))
	check(t, entity.Serialize(&public))
	encoder := must[io.WriteCloser](t)(armor.Encode(&armoured, openpgp.PublicKeyType, nil))
	check(t, entity.Serialize(encoder))
	check(t, encoder.Close())
	return &PGPKey{
		Binary: public.Bytes(), Armoured: append(armoured.Bytes(), '\n'),
		Fingerprint: fmt.Sprintf("%X", entity.PrimaryKey.Fingerprint),
		name:        name, secretRing: tempFile(t, "secring.gpg", private.Bytes()),
	}
}

// Package runs helm package --sign on a chart's folder. It returns the archive's path; the .prov file is beside it.
func (k *PGPKey) Package(t testing.TB, helm toolbox.Program, chartDir string) string {
	t.Helper()
	out := t.TempDir()
	Run(
		t,
		"",
		testenv.Program(t, helm),
		"package",
		"--sign",
		"--key="+k.name,
		"--keyring="+k.secretRing,
		"--destination="+out,
		chartDir,
	)
	return must[[]string](t)(filepath.Glob(filepath.Join(out, "*.tgz")))[0]
}

// GitEnv returns the environment in which git commit --gpg-sign and git tag --sign use this key, through the real gpg.
func (k *PGPKey) GitEnv(t testing.TB) []string {
	t.Helper()
	gpg, err := exec.LookPath("gpg")
	testenv.Require(t, err)
	// The path of the agent's socket must be short, and t.TempDir's holds the test's name.
	home := must[string](t)(os.MkdirTemp("", "gpg"))
	t.Cleanup(func() {
		// This ends the agent of this home folder alone.
		_ = exec.Command("gpgconf", "--homedir", home, "--kill", "gpg-agent").Run()
		_ = os.RemoveAll(home)
	})
	Run(t, "", gpg, "--homedir", home, "--batch", "--import", k.secretRing)
	return append(gitSigning("openpgp", k.Fingerprint), "GNUPGHOME="+home)
}

// SSHKey signs commits.
type SSHKey struct {
	// Public is the content of the .pub file.
	Public []byte

	private string
}

// NewSSHKey makes a key with the real ssh-keygen.
func NewSSHKey(t testing.TB) *SSHKey {
	t.Helper()
	keygen, err := exec.LookPath("ssh-keygen")
	testenv.Require(t, err)
	private := filepath.Join(t.TempDir(), "id")
	Run(t, "", keygen, "-q", "-t", "ed25519", "-N", "", "-C", "tests@example.com", "-f", private)
	return &SSHKey{Public: must[[]byte](t)(os.ReadFile(private + ".pub")), private: private}
}

// GitEnv returns the environment in which git commit --gpg-sign and git tag --sign use this key.
func (k *SSHKey) GitEnv() []string { return gitSigning("ssh", k.private) }

func gitSigning(format, key string) []string {
	return []string{
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=gpg.format", "GIT_CONFIG_VALUE_0=" + format,
		"GIT_CONFIG_KEY_1=user.signingKey", "GIT_CONFIG_VALUE_1=" + key,
	}
}
