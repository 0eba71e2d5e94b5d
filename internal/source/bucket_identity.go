package source

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/bucket"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

// namesCloudIdentity says whether a Bucket acts as a ServiceAccount or as helmrun itself, unless it has a Secret.
func namesCloudIdentity(spec *sourcev1.BucketSpec) bool {
	if spec.STS != nil {
		return spec.STS.Provider == cloud.AWS
	}
	return cloud.IsProvider(spec.Provider)
}

// mayBePublic says whether a Bucket is first read with no credentials. Flux's spec for a public container is the same
// as for one that helmrun's own identity may read.
func mayBePublic(spec *sourcev1.BucketSpec) bool {
	return spec.Provider == cloud.Azure && spec.SecretRef == nil && spec.ServiceAccountName == ""
}

// needsOwnIdentity says whether the spec alone shows that a Bucket can be read only as helmrun itself.
func needsOwnIdentity(spec *sourcev1.BucketSpec) bool {
	return namesCloudIdentity(spec) && spec.SecretRef == nil && spec.ServiceAccountName == "" && !mayBePublic(spec)
}

// withBucketIdentity gives a request the cloud identity that its spec or its Secret asks for, if any.
func (j *job) withBucketIdentity(ctx context.Context, r bucketRequest) (bucketRequest, error) {
	var clientID string
	if r.spec.Provider == cloud.Azure {
		clientID = bucket.ManagedIdentity(r.opts.Secret)
	}
	if clientID == "" && (r.opts.Secret != nil || !namesCloudIdentity(r.spec)) {
		return r, nil
	}
	r.opts.Secret = nil
	if j.session.anonymous {
		r.opts.STS = nil
		return r, nil
	}
	if clientID != "" && j.Origin.Untrusted {
		return r, failure.Stall(failure.AccessDenied, "the Secret of spec.secretRef has a clientId with no "+
			"clientSecret or clientCertificate, which names a managed identity, and %w", errCloudIdentity)
	}
	provider := r.spec.Provider
	if r.spec.STS != nil {
		provider = cloud.AWS
	}
	identity, err := j.cloudIdentity(ctx, provider, r.spec.ServiceAccountName)
	if err != nil {
		return r, err
	}
	// In a preview, the user's identity stands in for any that only a cluster has.
	if clientID != "" && j.session.user == nil {
		identity = j.session.clouds.Managed(clientID)
	}
	r.access = digestOf(r.access, identity.ID())
	if provider == cloud.AWS {
		r.opts.Credentials, r.opts.Transport = keysOf(identity, r.spec), cloud.OnlyS3{Next: r.opts.Transport}
		// The bucket package would trade the pod's token there, and not the ServiceAccount's.
		if r.spec.ServiceAccountName != "" {
			r.opts.STS = nil
		}
		return r, checkS3Route(r.spec)
	}
	// The bucket package sends the token only over HTTPS, to the cloud's own hosts.
	r.opts.Token = tokenOf(identity, provider)
	return r, cloud.Route{OwnAuthority: r.spec.CertSecretRef != nil, OwnProxy: r.spec.ProxySecretRef != nil}.Check()
}

func keysOf(identity *cloud.Identity, spec *sourcev1.BucketSpec) func(context.Context) (bucket.Keys, error) {
	return func(ctx context.Context) (_ bucket.Keys, err error) {
		var keys aws.Credentials
		if spec.ServiceAccountName != "" && spec.STS != nil {
			keys, err = identity.AWSKeysFrom(ctx, spec.STS.Endpoint)
		} else {
			keys, err = identity.AWSKeys(ctx, spec.Region)
		}
		return bucket.Keys{
			AccessKeyID:     keys.AccessKeyID,
			SecretAccessKey: keys.SecretAccessKey,
			SessionToken:    keys.SessionToken,
		}, err
	}
}

func tokenOf(identity *cloud.Identity, provider string) bucket.TokenFunc {
	if provider == cloud.GCP {
		return identity.GoogleToken
	}
	return func(ctx context.Context) (cloud.Token, error) {
		return identity.AzureToken(ctx, cloud.AzureStorageScope)
	}
}

// checkS3Route keeps an identity's keys and token from whoever wrote the Bucket.
func checkS3Route(spec *sourcev1.BucketSpec) error {
	store := &url.URL{Scheme: "https", Host: strings.TrimSuffix(spec.Endpoint, "/")}
	if spec.Insecure {
		store.Scheme = "http"
	}
	way := cloud.Route{
		Plain:        spec.Insecure,
		OwnAuthority: spec.CertSecretRef != nil,
		OwnProxy:     spec.ProxySecretRef != nil,
	}
	if sts := spec.STS; sts != nil {
		way.Plain = way.Plain || !strings.HasPrefix(sts.Endpoint, "https://")
		way.OwnAuthority = way.OwnAuthority || sts.CertSecretRef != nil
	}
	return cmp.Or(way.Check(), cloud.CheckS3(store))
}

// refuseUnsupportedBucket repeats the rules of the CRD, which a Bucket in a file has not met.
func refuseUnsupportedBucket(owner ref, spec *sourcev1.BucketSpec) error {
	switch account := spec.ServiceAccountName; {
	case account != "" && !cloud.IsProvider(spec.Provider):
		return unsupported(owner, "serviceAccountName", "", "remove it, or set spec.provider to aws, azure or gcp")
	case account != "" && spec.SecretRef != nil:
		return unsupported(owner, "serviceAccountName", "with spec.secretRef", "remove one of them")
	case spec.STS != nil && (spec.Provider == cloud.GCP || spec.Provider == cloud.Azure):
		return unsupported(owner, "sts", "with provider "+spec.Provider, "remove it")
	case account != "" && spec.STS != nil &&
		*spec.STS != (sourcev1.BucketSTSSpec{Provider: cloud.AWS, Endpoint: spec.STS.Endpoint}):
		return unsupported(owner, "serviceAccountName", "with this spec.sts",
			"give spec.sts only the provider aws and an endpoint")
	}
	return refuseUnknownProvider(owner, spec.Provider, cloud.AWS, cloud.Azure, cloud.GCP)
}
