package verify_test

import (
	"crypto/ed25519"
	"strings"
	"testing"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/helmrun/helmrun/internal/source/verify"
)

// Signatures made by the real git are tested in source/git. These are the ones that it would not make.
func TestVerifyGit(t *testing.T) {
	_, private, _ := ed25519.GenerateKey(nil)
	signer := must(ssh.NewSignerFromKey(private))
	public := string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
	sign := func(payload, namespace string) string {
		return string(sshsig.Armor(must(sshsig.Sign(strings.NewReader(payload), signer, sshsig.HashSHA512, namespace))))
	}

	for _, test := range []struct{ name, entry, keys, signature, refusal string }{
		{"good", "team.sshpub", "# the team\n\n" + public, sign("tree 1", "git"), ""},
		{"another payload", "team.sshpub", public, sign("tree 2", "git"), "its SSH signature is not valid"},
		{"a signature made for a file", "team.sshpub", public, sign("tree 1", "file"),
			"its SSH signature is not valid"},
		{"a key under the wrong name", "team.pub", public, sign("tree 1", "git"),
			"which is in no .sshpub entry of Secret shop/keys"},
		{"a key with a restriction", "team.sshpub", `valid-before="20200101" ` + public, sign("tree 1", "git"),
			"line 1 is not a plain SSH public key"},
		{"not a key", "team.sshpub", hidden, sign("tree 1", "git"), "team.sshpub in Secret shop/keys: line 1"},
		{"no signature", "team.sshpub", public, "", "commit 1a is not signed"},
		{"a cut-off signature", "team.sshpub", public, sign("tree 1", "git")[:60], "can't be read"},
		{"an X.509 signature", "team.sshpub", public, "-----BEGIN SIGNED MESSAGE-----\n", "neither PGP nor SSH"},
	} {
		t.Run(test.name, func(t *testing.T) {
			sentence, err := verify.Git(
				*secret(map[string][]byte{test.entry: []byte(test.keys)}),
				"commit 1a",
				[]byte("tree 1"),
				test.signature,
			)
			if test.refusal != "" {
				wantRefusal(t, sentence, err, test.refusal)
				return
			}
			wantSigned(
				t,
				sentence,
				err,
				"commit 1a is signed by SSH key "+ssh.FingerprintSHA256(
					signer.PublicKey(),
				)+" (team.sshpub in Secret shop/keys)",
			)
		})
	}
}
