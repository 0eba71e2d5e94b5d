package git_test

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestVerify(t *testing.T) {
	pgp, ssh := signtest.NewPGPKey(t, "releases"), signtest.NewSSHKey(t)
	right := verify.Secret{
		Name: "shop/keys",
		Data: map[string][]byte{"releases.asc": pgp.Armoured, "team.sshpub": ssh.Public},
	}
	wrong := verify.Secret{Name: "shop/keys", Data: map[string][]byte{
		"other.asc": signtest.NewPGPKey(t, "other").Armoured, "team.sshpub": signtest.NewSSHKey(t).Public,
	}}

	for signer, env := range map[string][]string{
		"releases <releases@example.com>": pgp.GitEnv(t),
		"SSH key SHA256:":                 ssh.GitEnv(),
	} {
		repo, opts := served(t, testserver.GitOptions{})
		repo.Env = env
		unsigned := repo.Commit(files{"at": "unsigned"})
		repo.Git("tag", "--sign", "-m", "release", "v1.0.0")
		repo.Git("tag", "v9.0.0", repo.Git("rev-parse", "v1.0.0"))
		signed := repo.Commit(files{"at": "signed"}, "--gpg-sign")
		repo.Git("tag", "--sign", "-m", "release", "v2.0.0")
		repo.Git("tag", "-m", "release", "annotated")
		repo.Git("tag", "lightweight")
		edited := strings.Replace(
			repo.Git("cat-file", "commit", signed)+"\n",
			repo.Git("rev-parse", signed+"^{tree}"),
			repo.Git("rev-parse", unsigned+"^{tree}"),
			1,
		)
		repo.Git("branch", "forged", repo.GitWithInput(edited, "hash-object", "-w", "--stdin", "-t", "commit"))

		commitSigned := "commit " + signed + " is signed by " + signer
		for _, test := range []struct {
			name, mode, pin string
			ref             git.Ref
			keys            verify.Secret
			says            []string
			refusal         string
		}{
			{name: "a signed tip", ref: onMain, keys: right, says: []string{commitSigned}},
			{name: "mode head", mode: "head", ref: git.Ref{Tag: "lightweight"}, keys: right,
				says: []string{commitSigned}},
			{name: "a signed tag", mode: "Tag", ref: git.Ref{SemVer: "1.x"}, keys: right,
				says: []string{"tag v1.0.0 of commit " + unsigned + " is signed by " + signer}},
			{name: "both", mode: "TagAndHEAD", ref: git.Ref{Name: "refs/tags/v2.0.0"}, keys: right,
				says: []string{"tag v2.0.0 of", commitSigned}},
			{name: "a wrong key", ref: onMain, keys: wrong, refusal: "commit " + signed + " is not trusted"},
			{name: "a wrong key for a tag", mode: "Tag", ref: git.Ref{Tag: "v1.0.0"}, keys: wrong,
				refusal: "is not trusted"},
			{name: "an unsigned pin behind a signed tip", ref: onMain, pin: unsigned, keys: right,
				refusal: "commit " + unsigned + " is not signed"},
			{name: "a signature copied from another commit", ref: git.Ref{Branch: "forged"}, keys: right,
				refusal: "signature is not valid"},
			{name: "both, with an unsigned commit", mode: "TagAndHEAD", ref: git.Ref{Tag: "v1.0.0"}, keys: right,
				refusal: "commit " + unsigned + " is not signed"},
			{name: "both, with an unsigned tag", mode: "TagAndHEAD", ref: git.Ref{Tag: "annotated"}, keys: right,
				refusal: "tag annotated of commit " + signed + " is not signed"},
			{name: "a lightweight tag", mode: "Tag", ref: git.Ref{Tag: "lightweight"}, keys: right,
				refusal: "it is a lightweight tag"},
			{name: "an old tag under a new name", mode: "Tag", ref: git.Ref{SemVer: "*"}, keys: right,
				refusal: `tag v9.0.0 is not trusted: it was made under the name "v1.0.0"`},
			{name: "a tag mode with a branch", mode: "Tag", ref: onMain, keys: right, refusal: "spec.ref names no tag"},
			{name: "a tag mode with a commit", mode: "Tag", ref: git.Ref{Commit: signed, Tag: "v1.0.0"}, keys: right,
				refusal: "spec.ref names no tag"},
		} {
			t.Run(signer[:3]+"/"+test.name, func(t *testing.T) {
				opts.Ref, opts.Verify = test.ref, &git.Verify{Mode: test.mode, Keys: test.keys}
				if test.refusal != "" {
					err := refused(t, opts, test.pin)
					wantError(t, err, test.refusal)
					if err := failure.Of(err, ""); err != nil && err.Reason != failure.VerificationError {
						t.Errorf("reason = %q, want VerificationError", err.Reason)
					}
					return
				}
				_, result, err := checkout(t, opts, test.pin)
				for _, want := range test.says {
					if err != nil || !strings.Contains(result.Verified, want) {
						t.Errorf("got %q, %v; want %q", result.Verified, err, want)
					}
				}
			})
		}

		opts.Verify = &git.Verify{Mode: "tag", Keys: right}
		wantRefusal(t, opts, "", `spec.verify.mode "tag" is not supported`)
	}
}
