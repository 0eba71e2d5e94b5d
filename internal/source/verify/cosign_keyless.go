package verify

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sigstore/cosign/v2/pkg/cosign"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// TrustedRootKey is the entry of a Secret that holds a Sigstore trusted root.
const TrustedRootKey = "trusted_root.json"

// publicRootLife is how long the public Sigstore's roots are used before they are downloaded again.
const publicRootLife = time.Hour

// keyless accepts a signature whose certificate comes from a trusted authority and names a listed identity.
type keyless struct {
	root       root.TrustedMaterial
	identities []cosign.Identity
}

func newKeyless(ctx context.Context, c Cosign) (signers, error) {
	if len(c.Identities) == 0 {
		return nil, fmt.Errorf("a keyless check with no identity would accept anyone: "+
			"set verify.matchOIDCIdentity or the annotation %s, "+
			"or name a Secret of keys in verify.secretRef", IdentitiesAnnotation)
	}
	if err := checkIdentities(c.Identities); err != nil {
		return nil, err
	}
	var allowed keyless
	for _, identity := range c.Identities {
		allowed.identities = append(allowed.identities, cosign.Identity{
			IssuerRegExp:  identity.Issuer,
			SubjectRegExp: identity.Subject,
		})
	}
	var err error
	if c.TrustedRoot != nil {
		allowed.root, err = readTrustedRoot(*c.TrustedRoot)
	} else {
		allowed.root, err = publicRoot(ctx, c.RootTransport)
	}
	return allowed, err
}

func (k keyless) accept(ctx context.Context, sig claim) (string, error) {
	cert, err := k.certificate(ctx, sig)
	if err != nil {
		return "", fmt.Errorf("a signature is not vouched for by the trusted root: %w", err)
	}
	extensions := cosign.CertExtensions{Cert: cert}
	signer := fmt.Sprintf("%s (issuer %s)",
		strings.Join(cryptoutils.GetSubjectAlternateNames(cert), ", "), extensions.GetIssuer())
	if cosign.CheckCertificatePolicy(cert, &cosign.CheckOpts{Identities: k.identities}) != nil {
		return "", fmt.Errorf(
			"a signature is by %s, who matches none of the identities: add one if you trust that signer",
			signer)
	}
	return signer, nil
}

// certificate verifies all but the identity: cosign takes only one for a bundle, and a refusal should name the signer.
// Each service that the root lists must have seen the signature. A private Sigstore may lack some.
func (k keyless) certificate(ctx context.Context, sig claim) (*x509.Certificate, error) {
	hasLog := len(k.root.RekorLogs()) > 0
	opts := &cosign.CheckOpts{
		TrustedMaterial:     k.root,
		Identities:          []cosign.Identity{{IssuerRegExp: ".*", SubjectRegExp: ".*"}},
		IgnoreSCT:           len(k.root.CTLogs()) == 0,
		IgnoreTlog:          !hasLog,
		UseSignedTimestamps: !hasLog,
		Offline:             true,
	}
	cert, err := sig.verify(ctx, opts)
	// An entry in version 2 of Rekor carries no time: a timestamp authority gives it.
	if err != nil && hasLog && len(k.root.TimestampingAuthorities()) > 0 {
		opts.UseSignedTimestamps = true
		if stamped, stampErr := sig.verify(ctx, opts); stampErr == nil {
			cert, err = stamped, nil
		}
	}
	if err == nil && cert == nil {
		err = errors.New("it has no certificate")
	}
	return cert, err
}

func readTrustedRoot(secret Secret) (root.TrustedMaterial, error) {
	data, ok := secret.Data[TrustedRootKey]
	if !ok {
		return nil, fmt.Errorf("there is no %s in %s: add the output of cosign trusted-root create",
			TrustedRootKey, secret)
	}
	trusted, err := root.NewTrustedRootFromJSON(data)
	// The parser's error is dropped, as it quotes the Secret.
	if err != nil {
		return nil, fmt.Errorf(
			"%s in %s is not a Sigstore trusted root: use the output of cosign trusted-root create",
			TrustedRootKey, secret)
	}
	if len(trusted.FulcioCertificateAuthorities()) == 0 ||
		len(trusted.RekorLogs())+len(trusted.TimestampingAuthorities()) == 0 {
		return nil, fmt.Errorf(
			"%s in %s must list a certificate authority, and a transparency log or a timestamp authority",
			TrustedRootKey, secret)
	}
	return trusted, nil
}

type datedRoot struct {
	root    *root.TrustedRoot
	expires time.Time
}

// lastPublicRoot is safe to share: TUF verifies it against a root that is built in, whoever downloaded it.
var lastPublicRoot atomic.Pointer[datedRoot]

var giveTrustedRoot = failure.Hint{
	Field: "spec.verify.trustedRootSecretRef",
	Text: "name a Secret with " + TrustedRootKey + " in verify.trustedRootSecretRef or the annotation " +
		TrustedRootAnnotation,
	TaskText: "put " + TrustedRootKey + " in the workspace keys",
}

func publicRoot(ctx context.Context, transport http.RoundTripper) (root.TrustedMaterial, error) {
	if last := lastPublicRoot.Load(); last != nil && time.Now().Before(last.expires) {
		return last.root, nil
	}
	downloader := fetcher.NewDefaultFetcher()
	downloader.SetHTTPClient(boundClient{ctx, &http.Client{Transport: transport}})
	// Nothing goes to disk: a pod has no home folder and a read-only file system.
	trusted, err := root.FetchTrustedRootWithOptions(
		tuf.DefaultOptions().WithDisableLocalCache().WithFetcher(downloader),
	)
	if err != nil {
		return nil, failure.Errorf("downloading the public Sigstore's roots from %s: %w. With no route there, %s",
			tuf.DefaultMirror, err, giveTrustedRoot)
	}
	lastPublicRoot.Store(&datedRoot{trusted, time.Now().Add(publicRootLife)})
	return trusted, nil
}

// boundClient gives a context to the TUF client, which takes none.
type boundClient struct {
	ctx    context.Context
	client *http.Client
}

func (b boundClient) Do(req *http.Request) (*http.Response, error) {
	return b.client.Do(req.WithContext(b.ctx))
}
