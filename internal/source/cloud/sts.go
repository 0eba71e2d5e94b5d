package cloud

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/helmrun/helmrun/internal/source/transport"
)

// amazonSTS matches Amazon's own token services. Other names under amazonaws.com can be anybody's.
var amazonSTS = regexp.MustCompile(
	`^https://(sts(-fips)?(\.` + regionPattern + `)?|vpce-[a-z0-9-]+\.sts\.` + regionPattern + `\.vpce)` +
		`\.amazonaws\.com(\.cn)?$`,
)

// CheckSTS keeps a Kubernetes token from whoever wrote a Bucket's spec.sts.endpoint.
func CheckSTS(endpoint string) error {
	bare, named := strings.TrimSuffix(endpoint, "/"), strings.TrimSuffix(os.Getenv("AWS_ENDPOINT_URL_STS"), "/")
	if amazonSTS.MatchString(bare) || named != "" && bare == named {
		return nil
	}
	return fmt.Errorf("an identity's token is not sent to %s: spec.sts.endpoint must be one of Amazon's, "+
		"or the one in helmrun's environment variable AWS_ENDPOINT_URL_STS", transport.Scrub(endpoint))
}

// AWSKeysFrom is AWSKeys for a ServiceAccount whose Bucket names its STS. AWS_ENDPOINT_URL_STS still comes first.
func (i *Identity) AWSKeysFrom(ctx context.Context, endpoint string) (aws.Credentials, error) {
	if err := CheckSTS(endpoint); err != nil {
		return aws.Credentials{}, err
	}
	cfg, err := i.awsConfig(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	cfg.BaseEndpoint = &endpoint
	return i.roleKeys(ctx, cfg)
}
