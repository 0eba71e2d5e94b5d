package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/externalaccount"
	"cloud.google.com/go/compute/metadata"
)

const (
	googleAccountAnnotation  = "iam.gke.io/gcp-service-account"
	googleProviderAnnotation = "gcp.auth.fluxcd.io/workload-identity-provider"

	gkeAPI              = "https://container.googleapis.com/v1/"
	googleSTS           = "https://sts.googleapis.com/v1/token"
	googleImpersonation = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/%s:generateAccessToken"
)

var (
	// GKE needs the second to know a user by their address.
	googleScopes = []string{
		"https://www.googleapis.com/auth/cloud-platform",
		"https://www.googleapis.com/auth/userinfo.email",
	}
	googleAccount  = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*@[a-z0-9.-]+\.gserviceaccount\.com$`)
	googleProvider = regexp.MustCompile(
		`^projects/\d+/locations/global/workloadIdentityPools/[a-z0-9-]+/providers/[a-z0-9-]+$`,
	)
)

// readGoogleAnnotations needs neither: on GKE, IAM can name a ServiceAccount itself.
func (a *account) readGoogleAnnotations() (err error) {
	a.principal, err = a.annotation(googleAccountAnnotation, googleAccount, "charts@PROJECT.iam.gserviceaccount.com")
	if err != nil {
		return err
	}
	a.issuer, err = a.annotation(googleProviderAnnotation, googleProvider,
		"projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER")
	return err
}

// GoogleToken returns the identity's access token.
func (i *Identity) GoogleToken(ctx context.Context) (Token, error) {
	return cachedToken(ctx, i, "token", func(ctx context.Context) (Token, error) {
		fetch := googleTokenOfPod
		if i.account != nil {
			fetch = i.account.googleToken
		}
		token, err := fetch(ctx)
		if err != nil {
			return Token{}, i.noCredentials(err, "the workload identity pool and any service account allow")
		}
		return token, nil
	})
}

// googleTokenOfPod looks where Application Default Credentials are. It leaves only the files to the SDK's search,
// which asks once for a metadata server, and believes for ever that one which was still starting is not there.
func googleTokenOfPod(ctx context.Context) (Token, error) {
	var e exchange
	if hasGoogleCredentialsFile() {
		found, err := credentials.DetectDefault(&credentials.DetectOptions{Scopes: googleScopes, Client: e.client()})
		if err != nil {
			return Token{}, e.explain(err)
		}
		return googleTokenFrom(ctx, found, &e)
	}
	query := url.Values{"scopes": {strings.Join(googleScopes, ",")}}
	text, err := metadata.NewClient(e.client()).
		GetWithContext(ctx, "instance/service-accounts/default/token?"+query.Encode())
	if err != nil {
		return Token{}, e.explain(err)
	}
	var answer struct {
		Token   string `json:"access_token"`
		Seconds int    `json:"expires_in"`
	}
	if json.Unmarshal([]byte(text), &answer) != nil || answer.Token == "" {
		return Token{}, errors.New("the metadata server gave no token")
	}
	return Token{answer.Token, time.Now().Add(time.Duration(answer.Seconds) * time.Second)}, nil
}

func hasGoogleCredentialsFile() bool {
	_, err := os.Stat(filepath.Join(os.Getenv("HOME"), ".config/gcloud/application_default_credentials.json"))
	return err == nil || os.Getenv("GOOGLE_APPLICATION_CREDENTIALS") != ""
}

func googleTokenFrom(ctx context.Context, source auth.TokenProvider, e *exchange) (Token, error) {
	token, err := source.Token(ctx)
	if err != nil {
		return Token{}, e.explain(err)
	}
	return Token{token.Value, token.Expiry}, nil
}

func (a *account) googleToken(ctx context.Context) (Token, error) {
	forKubernetes, forGoogle, err := a.googleAudiences(ctx)
	if err != nil {
		return Token{}, err
	}
	token, err := a.token(ctx, forKubernetes)
	if err != nil {
		return Token{}, err
	}
	var e exchange
	opts := &externalaccount.Options{
		Audience:             forGoogle,
		SubjectTokenType:     "urn:ietf:params:oauth:token-type:jwt",
		SubjectTokenProvider: subjectToken(token),
		TokenURL:             googleSTS,
		Scopes:               googleScopes,
		Client:               e.client(),
	}
	if a.principal != "" {
		opts.ServiceAccountImpersonationURL = fmt.Sprintf(googleImpersonation, a.principal)
	}
	federated, err := externalaccount.NewCredentials(opts)
	if err != nil {
		return Token{}, err
	}
	return googleTokenFrom(ctx, federated, &e)
}

// googleAudiences returns the audience of the account's token, and that of the request which trades it.
func (a *account) googleAudiences(ctx context.Context) (forKubernetes, forGoogle string, _ error) {
	if a.issuer != "" {
		audience := "//iam.googleapis.com/" + a.issuer
		return audience, audience, nil
	}
	var e exchange
	var project, location, name string
	for _, fact := range []struct {
		path string
		into *string
	}{
		{"project/project-id", &project},
		{"instance/attributes/cluster-location", &location},
		{"instance/attributes/cluster-name", &name},
	} {
		value, err := metadata.NewClient(e.client()).GetWithContext(ctx, fact.path)
		if err != nil {
			return "", "", localError{fmt.Errorf("outside GKE, %s needs the annotation %s, and GKE's metadata "+
				"server did not name this cluster: %w", a, googleProviderAnnotation, e.explain(err))}
		}
		*fact.into = strings.TrimSpace(value)
	}
	pool := project + ".svc.id.goog"
	cluster := gkeAPI + "projects/" + project + "/locations/" + location + "/clusters/" + name
	return pool, "identitynamespace:" + pool + ":" + cluster, nil
}

type subjectToken string

func (t subjectToken) SubjectToken(context.Context, *externalaccount.RequestOptions) (string, error) {
	return string(t), nil
}
