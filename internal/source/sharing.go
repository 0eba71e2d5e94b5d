package source

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

// UnsharedError is in the refusal of a source with credentials to another namespace.
type UnsharedError struct{ Kind, Namespace, Name string }

// Command shares the source with every namespace.
func (e *UnsharedError) Command() string {
	return fmt.Sprintf("kubectl annotate %s %s -n %s %s=true",
		strings.ToLower(e.Kind), e.Name, e.Namespace, names.SharedAnnotation)
}

func (e *UnsharedError) Error() string {
	return fmt.Sprintf("%s has credentials, and is not shared with other namespaces. "+
		"Create a source in this namespace, or have its owner share it: %s", ref(*e), e.Command())
}

// CheckAccess says whether the policy lets hr use its sources. It contacts no source.
func CheckAccess(ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, rules policy.Policy) error {
	opts := Under(rules, Limits{})
	if _, err := describe(ctx, reading(objects), hr, "", opts); err != nil {
		return err
	}
	return checkFileAccess(ctx, objects, hr, opts)
}

// admit holds hr's use of a source to the boundaries of namespaces. viaShared says that a shared HelmChart leads to it.
func (w *want) admit(hr *helmv2.HelmRelease, source client.Object, viaShared bool, rules policy.Policy) error {
	at := w.Origin.Ref
	if err := rules.CheckInput(hr, "its "+at.Kind+" "+at.Name, at.Namespace); err != nil {
		return err
	}
	w.Origin.Untrusted = !rules.Trusts(at.Namespace)
	if w.Origin.Untrusted && usesCloudIdentity(source) {
		return rules.Untrusted(at.Namespace, ownIdentityHint(at.Kind), "%s would use helmrun's own cloud identity", at)
	}
	w.Guest = at.Namespace != hr.Namespace && !rules.Trusts(hr.Namespace) && !viaShared && !isShared(source)
	return w.admitGuest(at, source)
}

func (r recipe) admitGuest(at ref, source client.Object) error {
	if r.Guest && hasCredentials(source) && !isShared(source) {
		return failure.Stall(failure.AccessDenied, "%w", (*UnsharedError)(&at))
	}
	return nil
}

// errCloudIdentity stands where helmrun's identity would be used, behind the check that admit has made of the source.
// It also covers the repository of a chart's dependency.
var errCloudIdentity = failure.Stall(failure.AccessDenied,
	"only a source in a trusted namespace may use helmrun's own cloud identity: "+
		"give it a serviceAccountName or a secretRef")

// ownIdentityHint says how a kind of source does without helmrun's identity.
func ownIdentityHint(kind string) string {
	switch kind {
	case sourcev1.HelmRepositoryKind:
		return "Give it a secretRef"
	case sourcev1.GitRepositoryKind:
		return "Give it a serviceAccountName"
	}
	return "Give it a secretRef or a serviceAccountName"
}

func isShared(source client.Object) bool {
	return source.GetAnnotations()[names.SharedAnnotation] == "true" ||
		source.GetLabels()[names.SharedAnnotation] == "true"
}

func usesCloudIdentity(source client.Object) bool {
	switch source := source.(type) {
	case *sourcev1.HelmRepository:
		return cloud.IsProvider(source.Spec.Provider) && source.Spec.SecretRef == nil
	case *sourcev1.OCIRepository:
		spec := source.Spec
		return cloud.IsProvider(spec.Provider) && spec.SecretRef == nil && spec.ServiceAccountName == ""
	case *sourcev1.GitRepository:
		// With a cloud's provider, the Secret gives only certificates.
		return cloud.IsProvider(source.Spec.Provider) && source.Spec.ServiceAccountName == ""
	case *sourcev1.Bucket:
		return needsOwnIdentity(&source.Spec)
	}
	return false
}

// hasCredentials says whether a source may yield what a stranger could not fetch.
func hasCredentials(source client.Object) bool {
	switch source := source.(type) {
	case *sourcev1.HelmRepository:
		spec := source.Spec
		return spec.SecretRef != nil || spec.CertSecretRef != nil || usesCloudIdentity(source) || hasUser(spec.URL)
	case *sourcev1.OCIRepository:
		spec := source.Spec
		return spec.SecretRef != nil || spec.CertSecretRef != nil || spec.ProxySecretRef != nil ||
			spec.ServiceAccountName != "" || usesCloudIdentity(source)
	case *sourcev1.GitRepository:
		// What it includes may have credentials of its own.
		spec := source.Spec
		return spec.SecretRef != nil || spec.ProxySecretRef != nil || len(spec.Include) > 0 || hasUser(spec.URL) ||
			cloud.IsProvider(spec.Provider)
	case *sourcev1.Bucket:
		spec := source.Spec
		return spec.SecretRef != nil || spec.CertSecretRef != nil || spec.ProxySecretRef != nil ||
			spec.STS != nil || namesCloudIdentity(&spec)
	}
	// Nothing tells where an ExternalArtifact's producer got its content.
	return true
}

// hasUser says whether a URL has a user or a query, in which a token may stand.
func hasUser(address string) bool {
	parsed, err := url.Parse(address)
	return err != nil || parsed.User != nil || parsed.RawQuery != ""
}
