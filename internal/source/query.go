package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// Query returns a digest of what hr asks of its source, and of the checks and keys that its chart must pass.
// It contacts no source. How the source is reached, and what its objects are called, make no difference.
//
// It is stored with a chart's copy. If the way that it is made changes, no copy stands in for a source until that has
// answered again.
func Query(ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, opts Options) (string, error) {
	w, err := describe(ctx, reading(objects), hr, "", opts)
	if err != nil {
		return "", err
	}
	return w.query(ctx, reading(objects))
}

// IsOutage says whether an error of a poll or a fetch leaves the last good chart in use. A refusal does not.
func IsOutage(err error) bool {
	described := failure.Of(err, failure.SourceNotReady)
	return described != nil && !described.Stalled &&
		described.Reason != failure.VerificationError && described.Reason != failure.ValuesError
}

func isRefusal(err error) bool {
	return err != nil && failure.Of(err, failure.SourceNotReady).Reason == failure.VerificationError
}

// Answer ties a poll's chart to the keys that it was checked with, which a later call of Query might not read.
type Answer struct {
	// Query is empty if it could not be worked out.
	Query string
	// Archive is the SHA-256 of the chart's archive.
	Archive [sha256.Size]byte
}

// answerOf describes what a poll has found. A poll's getter reads each object once, so the keys are the same.
// Only its Query counts if the chart was known, as b then has no archive.
func (j *job) answerOf(ctx context.Context, b built) Answer {
	if j.Probe {
		return Answer{}
	}
	query, _ := j.query(ctx, j.get) // Without one, no copy is brought up to date.
	return Answer{Query: query, Archive: sha256.Sum256(b.archive)}
}

// facts are the terms of a query, by name. The names and the values are a stored format.
// A default is left out, so that neither spelling it nor a new kind of fact changes a query.
type facts map[string][]string

func (f facts) add(name string, values ...string) {
	if slices.ContainsFunc(values, func(value string) bool { return value != "" }) {
		f[name] = values
	}
}

func (f facts) addUnless(name, value, byDefault string) {
	if value != byDefault {
		f.add(name, value)
	}
}

func (f facts) flag(name string, set bool) {
	if set {
		f.add(name, "true")
	}
}

// addURL leaves out a user and a query, which may be credentials.
func (f facts) addURL(name, url string) {
	f.add(name, strings.TrimRight(transport.Scrub(strings.TrimSpace(url)), "/"))
}

func (f facts) addIgnore(name string, rules *string) { f.add(name, *cmp.Or(rules, new(""))) }

// addKeys adds a Secret's data, and not its name. secret may be nil.
func (f facts) addKeys(name string, secret *verify.Secret) {
	if secret != nil {
		f.add(name, digestOf(secret.Data))
	}
}

func (w *want) query(ctx context.Context, get getter) (string, error) {
	f, o := facts{}, w.Origin
	f.add("kind", o.Ref.Kind)
	w.addChartFacts(f)
	keys, err := get.verifiers(ctx, w.Checks)
	if err != nil {
		return "", err
	}
	f.addChecks(keys)
	f.flag("requireVerified", w.RequireVerified)
	switch {
	case o.Helm != nil:
		f.addURL("url", o.Helm.URL)
	case o.OCI != nil:
		// An inline one has the kind of its HelmRelease.
		f.add("kind", sourcev1.OCIRepositoryKind)
		f.addOCIRepository(o.OCI)
	case o.Git != nil:
		err = f.addGitRepository(ctx, get, o.Ref, o.Git, "", map[ref]bool{})
	case o.Bucket != nil:
		// An endpoint may have a SAS token and no scheme.
		endpoint, _, _ := strings.Cut(o.Bucket.Endpoint, "?")
		f.addURL("endpoint", endpoint)
		f.add("bucket", o.Bucket.BucketName)
		f.add("prefix", o.Bucket.Prefix)
		f.addIgnore("ignore", o.Bucket.Ignore)
	default:
		err = f.addExternalArtifact(ctx, get, o.Ref)
	}
	if err != nil {
		return "", err
	}
	return digestOf(f), nil
}

func (w *want) addChartFacts(f facts) {
	f.add("chart", w.Chart)
	// The pin of a suspended source is not the user's.
	if w.Held == nil {
		f.add("pin", w.Pin)
	}
	f.add("valuesFiles", w.ValuesFiles...)
	f.flag("ignoreMissingValuesFiles", w.IgnoreMissing && len(w.ValuesFiles) > 0)
	f.add("acceptedDigests", slices.Sorted(slices.Values(w.AcceptedDigests))...)
	if w.Origin.Helm != nil {
		f.addUnless("version", strings.TrimSpace(w.Version), "*")
	} else {
		f.flag("byRevision", w.ByRevision)
	}
}

func (f facts) addChecks(v Verifiers) {
	f.addKeys("keyring", v.Keyring)
	if v.Notation != nil {
		f.addKeys("notation", &v.Notation.Trust)
	}
	for i, check := range v.Cosign {
		name := fmt.Sprintf("cosign.%d", i)
		f.flag(name, true)
		f.addKeys(name+".keys", check.Keys)
		f.addKeys(name+".root", check.TrustedRoot)
		for n, identity := range check.Identities {
			f.add(fmt.Sprintf("%s.identity.%d", name, n), identity.Issuer, identity.Subject)
		}
	}
}

func (f facts) addOCIRepository(spec *sourcev1.OCIRepositorySpec) {
	f.addURL("url", spec.URL)
	at := *cmp.Or(spec.Reference, &sourcev1.OCIRepositoryRef{})
	f.add("digest", at.Digest)
	f.add("semver", at.SemVer, at.SemverFilter)
	f.addUnless("tag", at.Tag, "latest")
	layer := *cmp.Or(spec.LayerSelector, &sourcev1.OCILayerSelector{})
	f.add("mediaType", layer.MediaType)
	f.flag("copy", layer.Operation == sourcev1.OCILayerCopy)
	f.addIgnore("ignore", spec.Ignore)
}

// addGitRepository puts prefix before each name. seen has the repositories that have been added.
func (f facts) addGitRepository(
	ctx context.Context,
	get getter,
	self ref,
	spec *sourcev1.GitRepositorySpec,
	prefix string,
	seen map[ref]bool,
) error {
	seen[self] = true
	f.addURL(prefix+"url", spec.URL)
	at := *cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{})
	f.add(prefix+"commit", at.Commit)
	f.add(prefix+"ref", at.Name)
	f.add(prefix+"semver", at.SemVer)
	f.add(prefix+"tag", at.Tag)
	// A commit must be in the history of a branch only if one is named.
	if at.Commit != "" || at.Branch != "master" {
		f.add(prefix+"branch", at.Branch)
	}
	f.flag(prefix+"submodules", spec.RecurseSubmodules)
	f.add(prefix+"sparseCheckout", spec.SparseCheckout...)
	f.addIgnore(prefix+"ignore", spec.Ignore)
	if spec.Verification != nil {
		keys, err := get.secret(ctx, secretRef(self.Namespace, &spec.Verification.SecretRef))
		if err != nil {
			return err
		}
		f.addKeys(prefix+"verify.keys", &keys)
		f.addUnless(prefix+"verify.mode", strings.ToLower(string(spec.Verification.Mode)), "head")
	}
	for i, include := range spec.Include {
		other, name := ref{self.Kind, self.Namespace, include.GitRepositoryRef.Name}, fmt.Sprint(prefix, "include.", i)
		f.add(name, other.Name, include.FromPath, cmp.Or(include.ToPath, other.Name))
		// The fetch words the refusal of a cycle, or of too many.
		if seen[other] || len(seen) > maxIncludes {
			continue
		}
		obj, err := get(ctx, other)
		if err == nil {
			err = f.addGitRepository(ctx, get, other, &obj.(*sourcev1.GitRepository).Spec, name+".", seen)
		}
		if err != nil {
			return fmt.Errorf("spec.include of %s: %w", other.Name, err)
		}
	}
	return nil
}

func (f facts) addExternalArtifact(ctx context.Context, get getter, self ref) error {
	obj, err := get(ctx, self)
	if err != nil {
		return err
	}
	if published := obj.(*sourcev1.ExternalArtifact).Status.Artifact; published != nil {
		f.add("digest", published.Digest)
	}
	return nil
}
