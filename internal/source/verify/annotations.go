package verify

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// Annotations on a HelmRelease, for what Flux's API has no field. None of them may change.
const (
	// IdentitiesAnnotation holds a YAML or JSON list of {issuer, subject}: who may sign without a key.
	IdentitiesAnnotation = "helmrun.dev/verify-identities"
	// TrustedRootAnnotation names a Secret that holds the trusted_root.json of a private Sigstore.
	TrustedRootAnnotation = "helmrun.dev/verify-trusted-root"
	// KeyringAnnotation names a Secret that holds the PGP keys which may sign the chart's provenance file.
	KeyringAnnotation = "helmrun.dev/verify-keyring"
)

// Identity is a signer that a keyless check accepts. Both fields are regular expressions,
// which match anywhere in the text unless they are anchored, as in Flux.
type Identity struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// Annotations is what a HelmRelease's annotations ask for. A field is empty if its annotation is absent.
type Annotations struct {
	Identities        []Identity
	TrustedRootSecret string
	KeyringSecret     string
}

// ParseAnnotations reads a HelmRelease's annotations. One that is present but empty is an error,
// so that a template which renders to nothing doesn't turn a check off.
func ParseAnnotations(annotations map[string]string) (Annotations, error) {
	var parsed Annotations
	var err error
	if text, ok := annotations[IdentitiesAnnotation]; ok {
		if parsed.Identities, err = ParseIdentities(text); err != nil {
			return Annotations{}, err
		}
	}
	if parsed.TrustedRootSecret, err = secretName(annotations, TrustedRootAnnotation); err != nil {
		return Annotations{}, err
	}
	if parsed.KeyringSecret, err = secretName(annotations, KeyringAnnotation); err != nil {
		return Annotations{}, err
	}
	return parsed, nil
}

// ParseIdentities reads the value of IdentitiesAnnotation.
func ParseIdentities(text string) ([]Identity, error) {
	const example = `[{issuer: '^https://accounts\.example\.com$', subject: '^ci@example\.com$'}]`
	var identities []Identity
	if err := yaml.UnmarshalStrict([]byte(text), &identities); err != nil {
		return nil, refuse("annotation %s is not a list such as %s: %w", IdentitiesAnnotation, example, err)
	}
	if len(identities) == 0 {
		return nil, refuse("annotation %s names nobody: write a list such as %s", IdentitiesAnnotation, example)
	}
	if err := checkIdentities(identities); err != nil {
		return nil, refuse("annotation %s: %w", IdentitiesAnnotation, err)
	}
	return identities, nil
}

func checkIdentities(identities []Identity) error {
	for i, identity := range identities {
		for _, field := range [][2]string{{"issuer", identity.Issuer}, {"subject", identity.Subject}} {
			if field[1] == "" {
				return refuse("identity %d has no %s, which would accept any: give both issuer and subject",
					i+1, field[0])
			}
			if _, err := regexp.Compile(field[1]); err != nil {
				return refuse("the %s of identity %d is not a regular expression: %w", field[0], i+1, err)
			}
		}
	}
	return nil
}

func secretName(annotations map[string]string, key string) (string, error) {
	name, ok := annotations[key]
	name = strings.TrimSpace(name)
	// The value is not quoted: it may be key material that was pasted in place of a name.
	if ok && len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", refuse("annotation %s must be the name of a Secret, with no namespace", key)
	}
	return name, nil
}
