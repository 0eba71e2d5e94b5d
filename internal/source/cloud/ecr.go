package cloud

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
)

const (
	publicECR       = "public.ecr.aws"
	tokenOperation  = "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken"
	operationFormat = "application/x-amz-json-1.1"
)

// ecrHost matches Amazon's registries, and captures the FIPS mark, the region and the domain.
var ecrHost = regexp.MustCompile(
	`^\d{12}\.dkr[.-]ecr(-fips)?\.(` + regionPattern + `)\.(amazonaws\.com(?:\.cn)?|amazonaws\.eu|on\.aws)$`,
)

type ecrToken struct {
	Login    string  `json:"authorizationToken"`
	Expires  float64 `json:"expiresAt"`
	Registry string  `json:"proxyEndpoint"`
}

// customECR returns the API that the operator has named in place of Amazon's, or "".
func customECR() string {
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_ECR"), os.Getenv("AWS_ENDPOINT_URL"))
}

func (i *Identity) ecrLogin(ctx context.Context, host string) (*authn.AuthConfig, error) {
	cfg, err := i.awsConfig(ctx)
	if err != nil {
		return nil, err
	}
	region, endpoint, isAmazons := ecrEndpoint(host, cfg.Region)
	endpoint = cmp.Or(customECR(), endpoint)
	t, err := cached(ctx, i, "ecr "+region+" "+endpoint, func(ctx context.Context) (ecrToken, time.Time, error) {
		t, err := i.requestECRToken(ctx, region, endpoint)
		return t, time.Unix(int64(t.Expires), 0), err
	})
	if err != nil {
		return nil, err
	}
	// The operator's API vouches for one registry that is not Amazon's.
	if _, issuedFor, _ := strings.Cut(t.Registry, "://"); !isAmazons && issuedFor != host {
		return nil, i.foreignRegistry(host)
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

func (i *Identity) requestECRToken(ctx context.Context, region, endpoint string) (ecrToken, error) {
	keys, err := i.AWSKeys(ctx, region)
	if err != nil {
		return ecrToken{}, err
	}
	const body = "{}"
	prepare := func(req *http.Request) error {
		req.Header.Set("Content-Type", operationFormat)
		req.Header.Set("X-Amz-Target", tokenOperation)
		return signedBy(keys, "ecr", region, body)(req)
	}
	var answer struct {
		Tokens []ecrToken `json:"authorizationData"`
	}
	if err := call(ctx, http.MethodPost, endpoint, body, prepare, &answer); err != nil {
		return ecrToken{}, fmt.Errorf(
			"getting a token from ECR: %w: the role needs the right ecr:GetAuthorizationToken", err)
	}
	if len(answer.Tokens) == 0 {
		return ecrToken{}, errors.New("ECR gave no token")
	}
	return answer.Tokens[0], nil
}
