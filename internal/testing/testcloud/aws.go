package testcloud

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// Region is the only one of AWS that answers.
const Region = "eu-west-1"

const (
	awsAccount  = "123456789012"
	awsAudience = "sts.amazonaws.com"
	awsScope    = "aws"
	stsHost     = "sts." + Region + ".amazonaws.com"
	amzDate     = "20060102T150405Z"

	stsKeys = `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken>
<Expiration>%s</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`
	stsRefusal = `<ErrorResponse><Error><Code>AccessDenied</Code><Message>refused %s</Message></Error>
<RequestId>%s</RequestId></ErrorResponse>`
)

var (
	sessionName   = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)
	signedHeaders = regexp.MustCompile(`SignedHeaders=([^,]+)`)
)

func roleOf(principal string) string { return "arn:aws:iam::" + awsAccount + ":role/" + principal }

func hexDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// AWSKeys returns the keys that STS hands out to a principal.
func AWSKeys(principal string) aws.Credentials {
	id := strings.ToUpper(hexDigest([]byte(principal))[:16])
	return aws.Credentials{
		AccessKeyID:     "ASIA" + id,
		SecretAccessKey: Secret + "-key-" + id,
		SessionToken:    Secret + "-session-" + id,
	}
}

func (c *Cloud) serveAWS() map[string]string {
	c.Handle(stsHost, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.FormValue("WebIdentityToken")
		principal := subjectOf(token, awsAudience)
		if !c.trusts(r.FormValue("RoleArn"), principal) || !sessionName.MatchString(r.FormValue("RoleSessionName")) {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, stsRefusal, token, rand.Text())
			return
		}
		keys := AWSKeys(principal)
		_, expires := c.issue(keys.SessionToken, principal, awsScope)
		fmt.Fprintf(w, stsKeys, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken,
			expires.UTC().Format(time.RFC3339))
	}))
	env := testserver.AWSEnv("")
	env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"] = "", ""
	env["AWS_ENDPOINT_URL_EKS"], env["AWS_CA_BUNDLE"] = "", ""
	env["AWS_WEB_IDENTITY_TOKEN_FILE"], env["AWS_ROLE_ARN"] = c.podTokenFile(awsAudience), c.trust(roleOf(Pod), Pod)
	return env
}

// AWSPrincipal returns who has signed a request for a service in Region, or "".
func (c *Cloud) AWSPrincipal(r *http.Request, service string) string {
	principal := c.principal(r.Header.Get("X-Amz-Security-Token"), awsScope)
	signed := signedHeaders.FindStringSubmatch(r.Header.Get("Authorization"))
	at, err := time.Parse(amzDate, r.Header.Get("X-Amz-Date"))
	if principal == "" || signed == nil || err != nil {
		return ""
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	again := must(http.NewRequestWithContext(r.Context(), r.Method, "https://"+r.Host+r.RequestURI, nil))
	again.ContentLength = r.ContentLength
	for name := range strings.SplitSeq(signed[1], ";") {
		if value := r.Header.Get(name); value != "" {
			again.Header.Set(name, value)
		}
	}
	must(0, v4.NewSigner().SignHTTP(r.Context(), AWSKeys(principal), again, hexDigest(body), service, Region, at))
	if again.Header.Get("Authorization") != r.Header.Get("Authorization") {
		return ""
	}
	return principal
}
