package bucket

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

// Keys sign requests to S3.
type Keys struct {
	AccessKeyID, SecretAccessKey, SessionToken string
}

// STS is spec.sts: a service that hands out temporary keys.
type STS struct {
	// Provider is "ldap", or "aws" to trade the pod's web identity token.
	Provider string
	// Endpoint is an http or https URL.
	Endpoint string
	// Secret is the data of sts.secretRef, for ldap: username and password.
	Secret map[string][]byte
	// Transport carries the CA and client certificate of sts.certSecretRef, and the proxy.
	// Nil means http.DefaultTransport.
	Transport http.RoundTripper
}

// textOf reads a Secret's value, which may have been a file of any editor's.
func textOf(value []byte) string {
	text, _ := io.ReadAll(charset.NewReader(bytes.NewReader(value)))
	return strings.TrimSpace(string(text))
}

// credentials never falls back on the environment or on instance metadata.
func (o Options) credentials() (*credentials.Credentials, error) {
	switch {
	case o.Secret != nil:
		access, secret := textOf(o.Secret["accesskey"]), textOf(o.Secret["secretkey"])
		if access == "" || secret == "" {
			return nil, errors.New("the Secret of spec.secretRef must hold accesskey and secretkey")
		}
		return credentials.NewStaticV4(access, secret, ""), nil
	case o.STS != nil:
		service, err := o.STS.service()
		if err != nil {
			return nil, err
		}
		return credentials.New(tokenService{service, o.STS.Endpoint}), nil
	case o.Credentials != nil:
		return credentials.New(keyFunc(o.Credentials)), nil
	}
	return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
}

func (s *STS) service() (credentials.Provider, error) {
	if u, err := url.Parse(s.Endpoint); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return nil, errors.New("spec.sts.endpoint must be an http or https URL with no password")
	}
	// The password or token is in the request's body, which a redirect would send on.
	client := &http.Client{
		Transport: cmp.Or(s.Transport, http.DefaultTransport),
		CheckRedirect: func(*http.Request, []*http.Request) error {
			return errors.New("credentials don't follow a redirect")
		},
	}
	switch s.Provider {
	case "ldap":
		user, password := string(s.Secret["username"]), string(s.Secret["password"])
		if user == "" || password == "" {
			return nil, errors.New("the Secret of spec.sts.secretRef must hold username and password")
		}
		return &credentials.LDAPIdentity{
			Client:       client,
			STSEndpoint:  s.Endpoint,
			LDAPUsername: user,
			LDAPPassword: password,
		}, nil
	case "aws":
		return s.webIdentity(client)
	}
	return nil, failure.Stall(failure.Unsupported, "spec.sts.provider %q is not supported: use aws or ldap", s.Provider)
}

func (s *STS) webIdentity(client *http.Client) (credentials.Provider, error) {
	if err := cloud.CheckSTS(s.Endpoint); err != nil {
		return nil, err
	}
	tokenFile := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")
	if tokenFile == "" {
		return nil, errors.New("spec.sts needs a web identity, and the pod has no AWS_WEB_IDENTITY_TOKEN_FILE: " +
			"give its service account an IAM role, or remove spec.sts")
	}
	return &credentials.STSWebIdentity{
		Client:      client,
		STSEndpoint: s.Endpoint,
		RoleARN:     os.Getenv("AWS_ROLE_ARN"),
		GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
			token, err := os.ReadFile(tokenFile)
			return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
		},
	}, nil
}

// tokenService names the service in its errors, and drops the service's own words, which may quote the user.
type tokenService struct {
	credentials.Provider
	endpoint string
}

func (t tokenService) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := t.Provider.RetrieveWithCredContext(cc)
	if refusal, ok := errors.AsType[credentials.ErrorResponse](err); ok {
		return value, fmt.Errorf("the token service %s refused the credentials (%.64s): check spec.sts",
			t.endpoint, refusal.STSError.Code)
	}
	if err != nil {
		return value, fmt.Errorf("the token service %s gave no keys: %w", t.endpoint, err)
	}
	return value, nil
}

// keyFunc asks the caller for keys at each request.
type keyFunc func(context.Context) (Keys, error)

func (keyFunc) IsExpired() bool { return true }

func (f keyFunc) Retrieve() (credentials.Value, error) { return f.RetrieveWithCredContext(nil) }

func (f keyFunc) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	ctx := context.Background()
	if cc != nil && cc.Context != nil {
		ctx = cc.Context
	}
	keys, err := f(ctx)
	return credentials.Value{
		AccessKeyID:     keys.AccessKeyID,
		SecretAccessKey: keys.SecretAccessKey,
		SessionToken:    keys.SessionToken,
		SignerType:      credentials.SignatureV4,
	}, err
}
