package cloud

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// eksTokenLife leaves a minute of EKS's 15 for clocks that differ.
const eksTokenLife = 14 * time.Minute

var (
	// eksARN captures the partition, the region and the name.
	eksARN = regexp.MustCompile(
		`^arn:(aws|aws-us-gov|aws-cn|aws-eusc):eks:(` + regionPattern + `):\d{12}:cluster/([A-Za-z0-9][\w-]*)$`,
	)
	awsDomains = map[string]string{
		"aws":        "amazonaws.com",
		"aws-us-gov": "amazonaws.com",
		"aws-cn":     "amazonaws.com.cn",
		"aws-eusc":   "amazonaws.eu",
	}
)

type eks struct{ *Identity }

// parseEKS takes an ARN that checkName has passed.
func parseEKS(arn string) (domain, region, name string) {
	match := eksARN.FindStringSubmatch(arn)
	return awsDomains[match[1]], match[2], match[3]
}

func (eks) checkName(arn string) error {
	if !eksARN.MatchString(arn) {
		return wrongClusterName(arn, "arn:aws:eks:eu-west-1:123456789012:cluster/NAME")
	}
	return nil
}

func (eks) owns(host string) bool {
	return isUnder(host, ".eks.amazonaws.com") || isUnder(host, ".eks.amazonaws.com.cn")
}

func (e eks) endpoints(ctx context.Context, arn string) ([]endpoint, error) {
	domain, region, name := parseEKS(arn)
	keys, err := e.AWSKeys(ctx, region)
	if err != nil {
		return nil, err
	}
	api := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_EKS"), os.Getenv("AWS_ENDPOINT_URL"), "https://eks."+region+"."+domain)
	var answer struct {
		Cluster struct {
			ARN, Endpoint        string
			CertificateAuthority struct{ Data []byte }
		}
	}
	address := strings.TrimSuffix(api, "/") + "/clusters/" + name
	if err := call(ctx, http.MethodGet, address, "", signedBy(keys, "eks", region, ""), &answer); err != nil {
		return nil, fmt.Errorf("describing %s: %w: check the name, and that the role may eks:DescribeCluster", arn, err)
	}
	// EKS looks in the role's own account, where another cluster may have the same name.
	if answer.Cluster.ARN != arn {
		return nil, fmt.Errorf(`the role is in another account than %s: use one of that account, or give "address" `+
			`and "ca.crt"`, arn)
	}
	return addEndpoint(nil, answer.Cluster.Endpoint, answer.Cluster.CertificateAuthority.Data), nil
}

// token is a signed request for GetCallerIdentity, which the cluster sends to STS. It names the cluster.
func (e eks) token(ctx context.Context, arn string) (Token, error) {
	domain, region, name := parseEKS(arn)
	keys, err := e.AWSKeys(ctx, region)
	if err != nil {
		return Token{}, err
	}
	address := "https://sts." + region + "." + domain + "/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Token{}, err
	}
	req.Header.Set("X-K8s-Aws-Id", name)
	now := time.Now()
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, keys, req, hexDigest(""), "sts", region, now)
	token := Token{"k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed)), now.Add(eksTokenLife)}
	if keys.CanExpire && keys.Expires.Before(token.Expires) {
		token.Expires = keys.Expires
	}
	return token, err
}
