package source

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/source/bucket"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

func (j *job) locateInBucket(ctx context.Context) (located, error) {
	opts, access, err := j.bucketOptions(ctx)
	if err != nil {
		return located{}, err
	}
	listing, err := ask(ctx, j, "list "+access, func(ctx context.Context) (*bucket.Listing, error) {
		return bucket.List(ctx, opts)
	})
	if err != nil {
		return located{}, err
	}
	leftOver := j.Pin
	if leftOver == listing.Revision {
		leftOver = ""
	} else if strings.HasPrefix(leftOver, "sha256:") {
		return located{}, outOfRange("%s has changed from the pin %s to %s, and a bucket keeps no history",
			opts.URL(), j.Pin, listing.Revision)
	}
	return j.locateInTree(tree{
		id: digestOf(access, listing.Revision), content: listing.Revision, url: opts.URL(),
		write: func(ctx context.Context, dir string) (contents, error) {
			return timed(ctx, j, func(ctx context.Context) (contents, error) {
				return contents{
					revision: listing.Revision,
					hash:     strings.TrimPrefix(listing.Revision, "sha256:"),
				}, listing.Download(ctx, dir)
			})
		},
	}, leftOver)
}

// bucketOptions also returns a key that changes with the credentials.
func (j *job) bucketOptions(ctx context.Context) (bucket.Options, string, error) {
	spec, namespace := j.mirroredBucket(), j.Origin.Ref.Namespace
	opts := bucket.Options{
		Endpoint: spec.Endpoint,
		Bucket:   spec.BucketName,
		Region:   spec.Region,
		Prefix:   spec.Prefix,
		Insecure: spec.Insecure,
		Ignore:   *cmp.Or(spec.Ignore, new("")),
		MaxSize:  j.Origin.Limits.Checkout,
	}
	proxy := secretRef(namespace, spec.ProxySecretRef)
	home := certificateHome(strings.TrimSuffix(spec.Endpoint, "/"), spec.Endpoint != j.Origin.Bucket.Endpoint)
	store, err := j.route(ctx, home, secretRef(namespace, spec.CertSecretRef), proxy)
	if err != nil {
		return opts, "", err
	}
	secret, err := j.get.secret(ctx, secretRef(namespace, spec.SecretRef))
	if err != nil {
		return opts, "", err
	}
	opts.Transport, opts.Secret = store.Transport, secret.Data
	if spec.Provider == awsProvider {
		identity := j.session.clouds.Pod(cloud.AWS)
		opts.Credentials = func(ctx context.Context) (bucket.Keys, error) {
			keys, err := identity.AWSKeys(ctx, "")
			return bucket.Keys{
				AccessKeyID:     keys.AccessKeyID,
				SecretAccessKey: keys.SecretAccessKey,
				SessionToken:    keys.SessionToken,
			}, err
		}
	}
	if secret.Data == nil && usesPodIdentity(spec) {
		if j.Origin.Untrusted {
			return opts, "", errCloudIdentity
		}
		if err := checkPodIdentityRoute(spec); err != nil {
			return opts, "", err
		}
		opts.Transport = cloud.OnlyS3{Next: store.Transport}
	}
	if spec.STS == nil {
		return opts, digestOf(store.id, secret), nil
	}
	// The bucket package words the refusal of an endpoint that doesn't parse.
	stsHome, _ := url.Parse(spec.STS.Endpoint)
	service, err := j.route(ctx, stsHome, secretRef(namespace, spec.STS.CertSecretRef), proxy)
	if err != nil {
		return opts, "", err
	}
	login, err := j.get.secret(ctx, secretRef(namespace, spec.STS.SecretRef))
	opts.STS = &bucket.STS{
		Provider:  spec.STS.Provider,
		Endpoint:  spec.STS.Endpoint,
		Secret:    login.Data,
		Transport: service.Transport,
	}
	return opts, digestOf(store.id, secret, service.id, login), err
}

func usesPodIdentity(spec *sourcev1.BucketSpec) bool {
	if spec.STS != nil {
		return spec.STS.Provider == awsProvider
	}
	return spec.Provider == awsProvider
}

// checkPodIdentityRoute keeps the pod's keys and token from whoever wrote the Bucket.
func checkPodIdentityRoute(spec *sourcev1.BucketSpec) error {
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
