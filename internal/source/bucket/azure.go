package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// The domains of storage accounts in Azure's clouds.
const (
	azurePublicDomain     = ".core.windows.net"
	azureGovernmentDomain = ".core.usgovcloudapi.net"
	azureChinaDomain      = ".core.chinacloudapi.cn"
	// azureZonedDomain is the public cloud's too.
	azureZonedDomain = ".storage.azure.net"
)

var blobHost = regexp.MustCompile(`^[a-z0-9-]+(?:\.z\d+)?(?:\.privatelink)?\.blob(\.[a-z.]+)(?::443)?$`)

// isBlobService says whether an endpoint is that of an account in one of Azure's clouds, over HTTPS.
func isBlobService(endpoint *url.URL, domain string) bool {
	match := blobHost.FindStringSubmatch(strings.ToLower(endpoint.Host))
	if match == nil || endpoint.Scheme != "https" {
		return false
	}
	return match[1] == domain || match[1] == azureZonedDomain && domain == azurePublicDomain
}

// azureStore is a container in Azure Blob Storage.
type azureStore struct {
	client      *container.Client
	prefix      string
	isAnonymous bool
}

func newAzure(opts Options) (store, error) {
	endpoint, err := opts.EndpointURL()
	if err != nil {
		return nil, err
	}
	login := azureLogin{token: opts.Token, domain: cloud.AzureStorageSuffix()}
	if opts.Secret != nil {
		if login, err = azureLoginIn(opts, endpoint); err != nil {
			return nil, err
		}
	}
	if login.token != nil && !isBlobService(endpoint, login.domain) {
		return nil, fmt.Errorf("an Azure token is not sent to %s://%s: set spec.endpoint to "+
			"https://ACCOUNT.blob%s. For another host, put accountKey or sasKey in a Secret",
			endpoint.Scheme, endpoint.Host, login.domain)
	}
	// As in Flux, the Secret's SAS token is merged into the endpoint's query.
	query := endpoint.Query()
	for name, values := range login.sas {
		query[name] = values
	}
	address := url.URL{
		Scheme: endpoint.Scheme, Host: endpoint.Host, RawQuery: query.Encode(),
		Path: strings.TrimSuffix(endpoint.Path, "/") + "/" + opts.Bucket,
	}
	settings := &container.ClientOptions{ClientOptions: azureOptions(cloudTransport{
		token: login.token,
		checkedAnswers: checkedAnswers{
			next:        opts.Transport,
			api:         "the account's blob service",
			isForObject: func(req *http.Request) bool { return req.URL.Query().Get("comp") != "list" },
		},
	})}
	s := azureStore{prefix: opts.Prefix, isAnonymous: login.token == nil && login.key == nil && !query.Has("sig")}
	if login.key != nil {
		s.client, err = container.NewClientWithSharedKeyCredential(address.String(), login.key, settings)
	} else {
		s.client, err = container.NewClientWithNoCredential(address.String(), settings)
	}
	return s, err
}

// azureOptions leaves retries to the transport.
func azureOptions(next http.RoundTripper) azcore.ClientOptions {
	return azcore.ClientOptions{Transport: directly{next}, Retry: policy.RetryOptions{MaxRetries: -1}}
}

// directly sends with no http.Client, which would follow redirects, and quote a URL's SAS token in its errors.
type directly struct{ http.RoundTripper }

func (d directly) Do(req *http.Request) (*http.Response, error) { return d.RoundTrip(req) }

func (s azureStore) objects(ctx context.Context) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		query := &container.ListBlobsFlatOptions{MaxResults: new(int32(pageLength))}
		if s.prefix != "" {
			query.Prefix = &s.prefix
		}
		for pages := s.client.NewListBlobsFlatPager(query); pages.More(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(object{}, s.refusal(err))
				return
			}
			if page.Segment == nil {
				yield(object{}, errNoListing)
				return
			}
			for _, item := range page.Segment.BlobItems {
				if !yield(azureObject(item)) {
					return
				}
			}
		}
	}
}

var errNoListing = errors.New(
	"the answer is not a list of blobs: spec.endpoint must be the address of the account's blob service",
)

func azureObject(item *container.BlobItem) (object, error) {
	about := item.Properties
	if item.Name == nil || about == nil || about.ETag == nil || about.ContentLength == nil {
		return object{}, errNoListing
	}
	listed := object{key: *item.Name, etag: quoted(*about.ETag), size: *about.ContentLength}
	// An account with a hierarchical namespace lists its folders, with no slash after them.
	if about.ResourceType != nil && *about.ResourceType == "directory" {
		listed.key += "/"
	}
	return listed, nil
}

// quoted returns an ETag as a download has it, and so Flux's revision. A listing leaves out the quotes.
func quoted(etag azcore.ETag) string { return `"` + strings.Trim(string(etag), `"`) + `"` }

func (s azureStore) open(ctx context.Context, o object) (io.ReadCloser, error) {
	resp, err := s.client.NewBlobClient(o.key).DownloadStream(ctx, nil)
	switch {
	case bloberror.HasCode(err, bloberror.BlobNotFound):
		return nil, errNoObject
	case err != nil:
		return nil, s.refusal(err)
	case resp.Body == nil:
		return nil, unexpectedStatus(http.StatusNotModified)
	case o.isListed() && (resp.ETag == nil || quoted(*resp.ETag) != o.etag):
		_ = resp.Body.Close()
		return nil, ErrChanged
	}
	return resp.Body, nil
}

// refusal uses none of the server's own words, which may quote a signature.
func (s azureStore) refusal(err error) error {
	refused, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return transport.Explain(err)
	}
	code := bloberror.Code(refused.ErrorCode)
	switch code {
	case bloberror.ContainerNotFound:
		return errNoBucket
	case bloberror.BlobArchived:
		return errors.New("it is in the archive tier: rehydrate it, or leave it out with spec.ignore")
	case bloberror.ResourceNotFound, "PublicAccessNotPermitted":
		if s.isAnonymous {
			return ErrNotPublic
		}
	}
	switch {
	case !transport.IsDenied(transport.StatusError(refused.StatusCode)):
		return unexpectedStatus(refused.StatusCode)
	case s.isAnonymous:
		return ErrNotPublic
	case code == bloberror.AuthenticationFailed:
		return errors.New("the server refused the credentials (AuthenticationFailed): check the Secret's accountKey, " +
			"or that its sasKey is for this container and has not expired")
	case code == bloberror.InvalidAuthenticationInfo:
		return errors.New("the server refused the token (InvalidAuthenticationInfo): " +
			"check that the identity is of the storage account's tenant")
	case code == bloberror.AuthorizationFailure, code == bloberror.AuthorizationSourceIPMismatch:
		return fmt.Errorf("%w (%s): check that the account's firewall, and any SAS token, admit this cluster",
			errDenied, code)
	case code == "KeyBasedAuthenticationNotPermitted":
		return errors.New("the account does not allow keys: use a service principal or workload identity")
	}
	return fmt.Errorf("%w: give the identity the role Storage Blob Data Reader, or a SAS token the permissions "+
		"Read and List", errDenied)
}
