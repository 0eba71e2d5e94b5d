package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/source/bucket"
)

// bucketRequest is a Bucket's spec with its Secrets read.
type bucketRequest struct {
	spec *sourcev1.BucketSpec
	opts bucket.Options
	// access changes with the credentials.
	access string
}

func (j *job) locateInBucket(ctx context.Context) (located, error) {
	listing, r, err := j.listBucket(ctx)
	if err != nil {
		return located{}, err
	}
	leftOver := j.Pin
	if leftOver == listing.Revision {
		leftOver = ""
	} else if strings.HasPrefix(leftOver, "sha256:") {
		return located{}, outOfRange("%s has changed from the pin %s to %s, and a bucket keeps no history",
			r.opts.URL(), j.Pin, listing.Revision)
	}
	return j.locateInTree(tree{
		id: digestOf(r.access, listing.Revision), content: listing.Revision, url: r.opts.URL(),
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

func (j *job) listBucket(ctx context.Context) (*bucket.Listing, bucketRequest, error) {
	list := func(r bucketRequest) (*bucket.Listing, error) {
		return ask(ctx, j, "list "+r.access, func(ctx context.Context) (*bucket.Listing, error) {
			return bucket.List(ctx, r.opts)
		})
	}
	spec, moved := j.mirroredBucket()
	r, err := j.bucketRequest(ctx, spec, moved)
	if err != nil {
		return nil, r, err
	}
	if moved || mayBePublic(spec) {
		listing, err := list(r)
		if moved || !errors.Is(err, bucket.ErrNotPublic) {
			return listing, r, err
		}
		// This is no stall, as the container may yet be created or made public.
		if j.Origin.Untrusted {
			return nil, r, fmt.Errorf("%w; %s", err, errCloudIdentity.Error())
		}
	}
	if r, err = j.withBucketIdentity(ctx, r); err != nil {
		return nil, r, err
	}
	listing, err := list(r)
	return listing, r, err
}

// mirroredBucket rewrites the endpoint. A mirror on another host speaks the same API, and gets no credentials.
func (j *job) mirroredBucket() (_ *sourcev1.BucketSpec, moved bool) {
	spec := *j.Origin.Bucket
	address, moved := j.Origin.Mirrors.Rewrite(bucket.Options{Endpoint: spec.Endpoint, Insecure: spec.Insecure}.Base())
	if moved {
		var scheme string
		scheme, spec.Endpoint, _ = strings.Cut(address, "://")
		spec.Insecure, spec.SecretRef, spec.STS = scheme == "http", nil, nil
	}
	return &spec, moved
}

func (j *job) bucketRequest(ctx context.Context, spec *sourcev1.BucketSpec, moved bool) (bucketRequest, error) {
	namespace := j.Origin.Ref.Namespace
	r := bucketRequest{spec: spec, opts: bucket.Options{
		Provider: spec.Provider,
		Endpoint: spec.Endpoint,
		Bucket:   spec.BucketName,
		Region:   spec.Region,
		Prefix:   spec.Prefix,
		Insecure: spec.Insecure,
		Ignore:   *cmp.Or(spec.Ignore, new("")),
		MaxSize:  j.Origin.Limits.Checkout,
	}}
	// The bucket package words the refusal of an endpoint that doesn't parse, here and for spec.sts.
	var home *url.URL
	if endpoint, err := r.opts.EndpointURL(); err == nil {
		home = certificateHome(endpoint.Host, moved)
	}
	proxy := secretRef(namespace, spec.ProxySecretRef)
	store, err := j.route(ctx, home, secretRef(namespace, spec.CertSecretRef), proxy)
	if err != nil {
		return r, err
	}
	secret, err := j.get.secret(ctx, secretRef(namespace, spec.SecretRef))
	if err != nil {
		return r, err
	}
	r.opts.Transport, r.opts.Secret = store.Transport, secret.Data
	r.opts.Tokens, r.opts.TokenKey = &j.session.tokens, digestOf(store.id, secret)
	// A Client lists all its Buckets in one session.
	r.access = digestOf(r.opts.TokenKey, spec, r.opts.MaxSize)
	if spec.STS == nil {
		return r, nil
	}
	stsHome, _ := url.Parse(spec.STS.Endpoint)
	service, err := j.route(ctx, stsHome, secretRef(namespace, spec.STS.CertSecretRef), proxy)
	if err != nil {
		return r, err
	}
	login, err := j.get.secret(ctx, secretRef(namespace, spec.STS.SecretRef))
	r.opts.STS = &bucket.STS{
		Provider:  spec.STS.Provider,
		Endpoint:  spec.STS.Endpoint,
		Secret:    login.Data,
		Transport: service.Transport,
	}
	r.access = digestOf(r.access, service.id, login)
	return r, err
}
