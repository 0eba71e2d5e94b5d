package decide

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

const keyedPrefix = "hmac-sha256:"

// processKey is for Secrets that are in no cluster, and so have no UID.
var processKey = rand.Text()

// KeyedDigest returns an HMAC of a digest, against which nobody without the key can check a guess.
// The key is made of UIDs of Secrets. With an empty key, the result can be compared only within this process.
// A digest that is empty or keyed already stays as it is.
func KeyedDigest(key, digest string) string {
	if digest == "" || IsKeyed(digest) {
		return digest
	}
	mac := hmac.New(sha256.New, []byte(cmp.Or(key, processKey)))
	mac.Write([]byte(digest))
	return keyedPrefix + hex.EncodeToString(mac.Sum(nil))
}

// IsKeyed says whether KeyedDigest made a digest.
func IsKeyed(digest string) bool { return strings.HasPrefix(digest, keyedPrefix) }

// ReferencesSecret says whether spec.valuesFrom names a Secret, or a values file is encrypted.
func ReferencesSecret(hr *helmv2.HelmRelease) bool {
	return slices.ContainsFunc(inputsOf(hr), func(in input) bool { return in.isSecret })
}

// HasSecretValues says whether some of the revision's values may have come from a Secret.
// Another tool's revision does not tell, and neither does a rollback to one, so there hr's spec decides.
func (r Revision) HasSecretValues(hr *helmv2.HelmRelease) bool {
	return r.Labels.SecretValues || r.hasUnknownValues() && ReferencesSecret(hr)
}

func (r Revision) hasUnknownValues() bool {
	return r.Number == 0 || !r.Labelled() || r.Labels.Values == ""
}

// AssumingSecrets returns a revision that has secret values, unless it is known to have none.
// It is for one that may be older than the spec, which may have named a Secret then.
func (r Revision) AssumingSecrets() Revision {
	r.Labels.SecretValues = r.Labels.SecretValues || r.hasUnknownValues()
	return r
}
