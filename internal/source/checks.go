package source

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/oci"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// checks are the signatures that a packaged chart must have. All of them must pass.
type checks struct {
	Cosign  []cosignCheck
	Keyring ref
	// Notation is the zero value if there is no such check.
	Notation notationCheck `json:",omitzero"`
}

type notationCheck struct {
	Trust      ref
	Repository string
}

type cosignCheck struct {
	Keys, Root ref
	Identities []verify.Identity
}

const (
	cosignProvider   = "cosign"
	notationProvider = "notation"
)

func (c checks) any() bool {
	return len(c.Cosign) > 0 || c.Keyring != (ref{}) || c.Notation != (notationCheck{})
}

// describeChecks refuses a check that the source can't carry out, and a source with none if the policy wants one.
func describeChecks(hr *helmv2.HelmRelease, w *want, chart *sourcev1.OCIRepositoryVerification) (checks, error) {
	o := w.Origin
	verification, owner, field := (*sourcev1.OCIRepositoryVerification)(nil), o.Ref, "verify"
	if o.OCI != nil {
		verification = o.OCI.Verify
		if owner == releaseRef(hr) {
			field = "chart.spec.verify"
		}
	} else if chart != nil {
		verification = chart
		if owner = w.Via; owner == (ref{}) {
			owner, field = releaseRef(hr), "chart.spec.verify"
		}
	}
	var notation notationCheck
	if verification != nil && cmp.Or(verification.Provider, cosignProvider) != cosignProvider {
		var err error
		if notation, err = describeNotation(w, verification, owner, field); err != nil {
			return checks{}, err
		}
		// The annotations are cosign's, so they can only add a check of their own.
		verification = nil
	}
	c, err := combineChecks(verification, o.Ref.Namespace, hr.Annotations, hr.Namespace)
	c.Notation = notation
	switch inRegistry := o.isRegistry(); {
	case err != nil:
		return checks{}, err
	case len(c.Cosign) > 0 && !inRegistry:
		asked := "the annotation " + verify.IdentitiesAnnotation
		if verification != nil {
			asked = "spec." + field + " of " + owner.String()
		}
		return checks{}, failure.Stall(failure.Unsupported,
			"%s asks for cosign, which signs only charts in a registry, not those of %s: %s",
			asked, o.Ref, howToVerify(o))
	case c.Keyring != (ref{}) && !inRegistry && o.Helm == nil:
		return checks{}, failure.Stall(failure.Unsupported,
			"the annotation %s asks for a provenance file, which %s doesn't have: %s",
			verify.KeyringAnnotation, o.Ref, howToVerify(o))
	case w.RequireVerified && !c.any() && (o.Git == nil || o.Git.Verification == nil):
		return checks{}, failure.New(failure.VerificationError,
			"the policy refuses unverified charts, and nothing verifies that of %s: %s",
			o.Ref, howToVerify(o))
	}
	return c, nil
}

func (o origin) isRegistry() bool {
	return o.OCI != nil || o.Helm != nil && o.Helm.Type == sourcev1.HelmRepositoryTypeOCI
}

// describeNotation reads a verification whose provider is not cosign. field is its path in owner's spec.
func describeNotation(
	w *want,
	verification *sourcev1.OCIRepositoryVerification,
	owner ref,
	field string,
) (notationCheck, error) {
	o := w.Origin
	check := notationCheck{Trust: secretRef(o.Ref.Namespace, verification.SecretRef)}
	switch {
	case verification.Provider != notationProvider:
		return check, unsupported(owner, field+".provider", verification.Provider, "use cosign or notation")
	case !o.isRegistry():
		return check, failure.Stall(failure.Unsupported,
			"spec.%s of %s asks for notation, which signs only charts in a registry, not those of %s: %s",
			field, owner, o.Ref, howToVerify(o))
	case check.Trust == (ref{}):
		return check, failure.New(failure.VerificationError,
			"spec.%s of %s asks for notation, and has no secretRef: name a Secret with %s and certificates",
			field, owner, verify.TrustPolicyKey)
	case o.OCI != nil:
		check.Repository = o.OCI.URL
	default:
		check.Repository = chartURL(o.Helm.URL, w.Chart)
	}
	return check, nil
}

// chartURL returns the repository in a registry that holds a chart.
func chartURL(folder, chart string) string { return strings.TrimRight(folder, "/") + "/" + chart }

// combineChecks lets annotations complete a check or add one, and never weaken that of another namespace.
func combineChecks(
	verification *sourcev1.OCIRepositoryVerification,
	namespace string,
	annotations map[string]string,
	annotated string,
) (checks, error) {
	asked, err := verify.ParseAnnotations(annotations)
	if err != nil {
		return checks{}, err
	}
	named := func(name string) ref {
		if name == "" {
			return ref{}
		}
		return secretRef(annotated, &meta.LocalObjectReference{Name: name})
	}
	c := checks{Keyring: named(asked.KeyringSecret)}
	extra := cosignCheck{Root: named(asked.TrustedRootSecret), Identities: asked.Identities}
	if verification != nil {
		own := cosignCheck{
			Keys: secretRef(namespace, verification.SecretRef),
			Root: secretRef(namespace, verification.TrustedRootSecretRef),
		}
		for _, identity := range verification.MatchOIDCIdentity {
			own.Identities = append(own.Identities, verify.Identity(identity))
		}
		switch {
		case own.Keys != (ref{}):
		case own.Identities == nil:
			own.Root, own.Identities, extra = cmp.Or(own.Root, extra.Root), extra.Identities, cosignCheck{}
		case own.Root == (ref{}) && extra.Identities == nil && namespace == annotated:
			own.Root, extra = extra.Root, cosignCheck{}
		}
		c.Cosign = append(c.Cosign, own)
	}
	if extra.Identities != nil || extra.Root != (ref{}) {
		c.Cosign = append(c.Cosign, extra)
	}
	return c, nil
}

func howToVerify(o origin) string {
	switch {
	case o.OCI != nil, o.Git != nil:
		return "set the source's spec.verify"
	case o.Helm != nil && o.Helm.Type == sourcev1.HelmRepositoryTypeOCI:
		return "set the chart's verify"
	case o.Helm != nil:
		return "name a Secret of PGP keys in the annotation " + verify.KeyringAnnotation
	}
	return "this kind of source has no signatures, so publish the chart to a registry or Git"
}

// Verifiers are the signatures that a packaged chart must have, with their keys read. All of them must pass.
// Being part of a chart's key, they make a change of keys verify it again.
type Verifiers struct {
	Cosign []verify.Cosign
	// Keyring, if set, has the PGP keys of the chart's provenance file.
	Keyring *verify.Secret
	// Notation may be nil. FetchChart sets its Repository.
	Notation *verify.Notation `json:",omitempty"`
}

// inRegistry checks the signatures that a registry keeps beside a manifest, and says in chart what they show.
// direct reaches other hosts, with no credentials.
func (v Verifiers) inRegistry(
	ctx context.Context,
	repo *oci.Repository,
	direct http.RoundTripper,
	chart *artifact.Chart,
) error {
	for _, check := range v.Cosign {
		check.RootTransport = direct
		said, err := check.Verify(oci.Bounded(ctx), repo.Name.Digest(chart.OCIDigest), repo.Options(ctx)...)
		if err != nil {
			return err
		}
		chart.Verified = sentences(chart.Verified, said)
	}
	if v.Notation == nil {
		return nil
	}
	signed, err := v.Notation.Verify(oci.Bounded(ctx), repo, chart.OCIDigest, direct)
	if err != nil {
		return err
	}
	chart.Verified = sentences(chart.Verified, signed.Sentence)
	if !signed.Until.IsZero() {
		chart.VerifiedUntil = signed.Until.Unix()
	}
	if !signed.RecheckAt.IsZero() {
		chart.RecheckAt = signed.RecheckAt.Unix()
	}
	return nil
}

func (get getter) verifiers(ctx context.Context, c checks) (v Verifiers, err error) {
	read := func(r ref) *verify.Secret {
		if err != nil || r == (ref{}) {
			return nil
		}
		var secret verify.Secret
		secret, err = get.secret(ctx, r)
		return &secret
	}
	v.Keyring = read(c.Keyring)
	if trust := read(c.Notation.Trust); trust != nil {
		v.Notation = &verify.Notation{Trust: *trust, Repository: c.Notation.Repository}
	}
	for _, check := range c.Cosign {
		v.Cosign = append(v.Cosign, verify.Cosign{
			Keys:        read(check.Keys),
			TrustedRoot: read(check.Root),
			Identities:  check.Identities,
		})
	}
	return v, err
}

// sentences joins what several checks found.
func sentences(parts ...string) string {
	var said []string
	for _, part := range parts {
		if part != "" {
			said = append(said, part)
		}
	}
	return strings.Join(said, "; ")
}
