package verify_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/source/verify"
)

func TestParseAnnotations(t *testing.T) {
	const identities, root, keyring = "helmrun.dev/verify-identities", "helmrun.dev/verify-trusted-root",
		"helmrun.dev/verify-keyring"
	one := verify.Annotations{Identities: []verify.Identity{{Issuer: `^a\.b$`, Subject: "c"}}}

	for _, test := range []struct {
		name, key, value string
		want             verify.Annotations
		refusal          string
	}{
		{name: "unrelated", key: "team", value: "shop"},
		{name: "YAML", key: identities, value: "- issuer: ^a\\.b$\n  subject: c\n", want: one},
		{name: "JSON", key: identities, value: `[{"issuer": "^a\\.b$", "subject": "c"}]`, want: one},
		{name: "a root", key: root, value: "sigstore\n", want: verify.Annotations{TrustedRootSecret: "sigstore"}},
		{name: "a keyring", key: keyring, value: "pgp.keys", want: verify.Annotations{KeyringSecret: "pgp.keys"}},
		{name: "no identities", key: identities, value: "", refusal: "names nobody"},
		{name: "not a list", key: identities, value: "issuer: a\nsubject: b", refusal: "is not a list"},
		{name: "a misspelt field", key: identities, value: "[{issuer: a, subjet: b}]",
			refusal: `unknown field "subjet"`},
		{name: "half an identity", key: identities, value: "[{subject: b}]", refusal: "identity 1 has no issuer"},
		{name: "a glob", key: identities, value: "[{issuer: a, subject: '*'}]", refusal: "not a regular expression"},
		{name: "an empty name", key: keyring, value: "", refusal: keyring + " must be the name of a Secret"},
		{name: "another namespace", key: root, value: "other/" + hidden, refusal: "with no namespace"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := verify.ParseAnnotations(map[string]string{test.key: test.value})
			if test.refusal != "" {
				wantRefusal(t, "", err, test.refusal)
			} else if diff := cmp.Diff(test.want, got); err != nil || diff != "" {
				t.Errorf("error %v, difference:\n%s", err, diff)
			}
		})
	}
}
