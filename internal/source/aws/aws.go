// Package aws logs in to ECR and S3 with the pod's own AWS identity.
package aws

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/helmrun/helmrun/internal/source/transport"
)

const (
	// renewBefore keeps keys and tokens from running out during a download.
	renewBefore     = 5 * time.Minute
	maxAnswerSize   = 1 << 20
	fallbackRegion  = "us-east-1"
	tokenOperation  = "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken"
	operationFormat = "application/x-amz-json-1.1"
)

// ecrHost matches Amazon's registries, and captures the FIPS mark, the region and the domain.
var ecrHost = regexp.MustCompile(
	`^\d{12}\.dkr[.-]ecr(-fips)?\.([a-z]{2,4}(?:-[a-z]+)+-\d+)\.(amazonaws\.com(?:\.cn)?|amazonaws\.eu|on\.aws)$`,
)

// Identity is the process's AWS identity, found as the AWS SDK finds it. Its zero value is ready.
type Identity struct {
	mu     sync.Mutex
	config *aws.Config
	tokens map[string]token
}

type token struct {
	Login    string  `json:"authorizationToken"`
	Expires  float64 `json:"expiresAt"`
	Registry string  `json:"proxyEndpoint"`
}

func (i *Identity) load(ctx context.Context) (*aws.Config, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.config == nil {
		loaded, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(fallbackRegion),
			config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewBefore }))
		if err != nil {
			return nil, fmt.Errorf("provider aws: %w", err)
		}
		i.config, i.tokens = &loaded, map[string]token{}
	}
	return i.config, nil
}

// Keys returns the current keys, renewed if need be.
func (i *Identity) Keys(ctx context.Context) (aws.Credentials, error) {
	cfg, err := i.load(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	keys, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return keys, fmt.Errorf(
			"provider aws found no identity: give an IAM role to the service accounts of the controller "+
				"and of runs: %w",
			err)
	}
	return keys, nil
}

// Registry returns the login for an ECR registry. It is renewed before it runs out.
func (i *Identity) Registry(host string, route Route) (authn.Authenticator, error) {
	if host == "public.ecr.aws" {
		return authn.Anonymous, nil
	}
	if route.Plain && ecrHost.MatchString(host) {
		return nil, errors.New("provider aws sends its token to ECR over HTTPS alone: remove spec.insecure")
	}
	return &registry{i, host}, route.Check()
}

type registry struct {
	identity *Identity
	host     string
}

func (r *registry) Authorization() (*authn.AuthConfig, error) {
	return r.AuthorizationContext(context.Background())
}

func (r *registry) AuthorizationContext(ctx context.Context) (*authn.AuthConfig, error) {
	cfg, err := r.identity.load(ctx)
	if err != nil {
		return nil, err
	}
	region, endpoint, isAmazons := ecrEndpoint(r.host, cfg.Region)
	custom := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_ECR"), os.Getenv("AWS_ENDPOINT_URL"))
	// The token is the pod's and the host is a tenant's, who must not be able to collect it.
	notECR := fmt.Errorf("provider aws sends its token only to ECR, and %s is not an ECR registry", r.host)
	if !isAmazons && custom == "" {
		return nil, notECR
	}
	t, err := r.identity.token(ctx, region, cmp.Or(custom, endpoint))
	if err != nil {
		return nil, err
	}
	if _, issuedFor, _ := strings.Cut(t.Registry, "://"); !isAmazons && issuedFor != r.host {
		return nil, notECR
	}
	login, err := base64.StdEncoding.DecodeString(t.Login)
	user, password, ok := strings.Cut(string(login), ":")
	if err != nil || !ok {
		return nil, errors.New("ECR gave a malformed token")
	}
	return &authn.AuthConfig{Username: user, Password: password}, nil
}

func ecrEndpoint(host, defaultRegion string) (region, endpoint string, isAmazons bool) {
	match := ecrHost.FindStringSubmatch(host)
	switch {
	case match == nil:
		return defaultRegion, "", false
	case match[3] == "on.aws":
		return match[2], "https://ecr" + match[1] + "." + match[2] + ".api.aws", true
	case match[1] != "":
		return match[2], "https://ecr-fips." + match[2] + "." + match[3], true
	}
	return match[2], "https://api.ecr." + match[2] + "." + match[3], true
}

func (i *Identity) token(ctx context.Context, region, endpoint string) (token, error) {
	key := region + " " + endpoint
	i.mu.Lock()
	t := i.tokens[key]
	i.mu.Unlock()
	if time.Until(time.Unix(int64(t.Expires), 0)) > renewBefore {
		return t, nil
	}
	t, err := i.requestToken(ctx, region, endpoint)
	if err != nil {
		return token{}, fmt.Errorf("getting a token from ECR at %s: %w", endpoint, err)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.tokens[key] = t
	return t, nil
}

// requestToken makes the one call that is needed of ECR's API, and so spares every binary its generated client.
func (i *Identity) requestToken(ctx context.Context, region, endpoint string) (token, error) {
	keys, err := i.Keys(ctx)
	if err != nil {
		return token{}, err
	}
	body := []byte("{}")
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return token{}, err
	}
	req.Header.Set("Content-Type", operationFormat)
	req.Header.Set("X-Amz-Target", tokenOperation)
	sum := sha256.Sum256(body)
	if err := v4.NewSigner().
		SignHTTP(ctx, keys, req, hex.EncodeToString(sum[:]), "ecr", region, time.Now()); err != nil {
		return token{}, err
	}
	connection, err := transport.NewTransport(transport.Config{})
	if err != nil {
		return token{}, err
	}
	defer connection.Close()
	resp, err := connection.RoundTrip(req)
	if err != nil {
		return token{}, transport.Explain(err)
	}
	defer resp.Body.Close()
	var answer struct {
		Tokens  []token `json:"authorizationData"`
		Refusal string  `json:"__type"`
	}
	if json.NewDecoder(io.LimitReader(resp.Body, maxAnswerSize)).Decode(&answer) != nil || len(answer.Tokens) == 0 {
		return token{}, fmt.Errorf("it answered %d %.64s: the role needs the right ecr:GetAuthorizationToken",
			resp.StatusCode, answer.Refusal)
	}
	return answer.Tokens[0], nil
}
