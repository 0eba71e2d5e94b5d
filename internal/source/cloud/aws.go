package cloud

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	roleAnnotation = "eks.amazonaws.com/role-arn"
	awsAudience    = "sts.amazonaws.com"
	fallbackRegion = "us-east-1"
	maxSessionName = 64
	// awsKeptFor is how long the settings serve before they are read again.
	awsKeptFor = time.Hour

	// regionPattern must not match s3 or s3-eu-west-1. With those, a service's host would be a bucket's.
	regionPattern = `[a-z]{2,4}(?:-[a-z]+)+-\d+`
)

var (
	awsRegion = regexp.MustCompile(`^` + regionPattern + `$`)
	roleARN   = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]{1,576}$`)
)

func (a *account) readAWSAnnotations() (err error) {
	a.principal, err = a.requiredAnnotation(roleAnnotation, roleARN, "arn:aws:iam::123456789012:role/charts")
	return err
}

// awsConfig returns the process's settings. Loading them sends no request.
func (i *Identity) awsConfig(ctx context.Context) (aws.Config, error) {
	return cached(ctx, i.cache.Pod(AWS), "settings", func(ctx context.Context) (aws.Config, time.Time, error) {
		// The SDK adds AWS_CA_BUNDLE only to a client of its own type.
		client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.Proxy = proxy })
		loaded, err := config.LoadDefaultConfig(ctx,
			config.WithDefaultRegion(fallbackRegion),
			config.WithHTTPClient(client),
			config.WithLogger(logging.Nop{}),
			config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewBefore }),
		)
		if err != nil {
			err = fmt.Errorf("provider aws: %w", err)
		}
		return loaded, time.Now().Add(awsKeptFor), err
	})
}

// AWSKeys returns the identity's keys. A ServiceAccount's come from the STS of region, or if that is empty the pod's.
func (i *Identity) AWSKeys(ctx context.Context, region string) (aws.Credentials, error) {
	cfg, err := i.awsConfig(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	if i.account == nil {
		// The SDK keeps these itself.
		keys, err := cfg.Credentials.Retrieve(ctx)
		if err != nil {
			return keys, i.noCredentials(explainAWS(err), "")
		}
		return keys, nil
	}
	if region != "" && !awsRegion.MatchString(region) {
		return aws.Credentials{}, fmt.Errorf("%.64q is not a region of AWS: write it like eu-west-1", region)
	}
	cfg.Region = cmp.Or(region, cfg.Region)
	return i.roleKeys(ctx, cfg)
}

func (i *Identity) roleKeys(ctx context.Context, cfg aws.Config) (aws.Credentials, error) {
	purpose := "keys " + cfg.Region + " " + aws.ToString(cfg.BaseEndpoint)
	return cached(ctx, i, purpose, func(ctx context.Context) (aws.Credentials, time.Time, error) {
		keys, err := i.account.assumeRole(ctx, cfg)
		if err != nil {
			err = i.noCredentials(err, "the trust policy of "+i.account.principal+" allows")
		}
		return keys, keys.Expires, err
	})
}

func (a *account) assumeRole(ctx context.Context, cfg aws.Config) (aws.Credentials, error) {
	token, err := a.token(ctx, awsAudience)
	if err != nil {
		return aws.Credentials{}, err
	}
	session := "helmrun." + a.object.Namespace + "." + a.object.Name
	// Nothing is asked as the pod, which need have no identity.
	cfg.Credentials = nil
	answer, err := sts.NewFromConfig(cfg).AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{
		RoleArn:          &a.principal,
		RoleSessionName:  new(session[:min(len(session), maxSessionName)]),
		WebIdentityToken: &token,
	})
	if err != nil {
		return aws.Credentials{}, explainAWS(err)
	}
	if answer.Credentials == nil {
		return aws.Credentials{}, errors.New("the answer of STS has no keys")
	}
	return aws.Credentials{
		AccessKeyID:     aws.ToString(answer.Credentials.AccessKeyId),
		SecretAccessKey: aws.ToString(answer.Credentials.SecretAccessKey),
		SessionToken:    aws.ToString(answer.Credentials.SessionToken),
		CanExpire:       true,
		Expires:         aws.ToTime(answer.Credentials.Expiration),
	}, nil
}

// explainAWS leaves out the service's own words, and the request's ID.
func explainAWS(err error) error {
	if refused, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Errorf("AWS answered %.64s", refused.ErrorCode())
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if address, invalid := url.Parse(failed.URL); invalid == nil {
			return unreachable(address.Host, failed)
		}
	}
	return err
}

// signedBy signs a request whose body is body.
func signedBy(keys aws.Credentials, service, region, body string) func(*http.Request) error {
	return func(req *http.Request) error {
		return v4.NewSigner().SignHTTP(req.Context(), keys, req, hexDigest(body), service, region, time.Now())
	}
}

func hexDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
