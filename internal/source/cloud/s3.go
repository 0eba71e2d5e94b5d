package cloud

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"

	"github.com/helmrun/helmrun/internal/source/transport"
)

// s3Host matches S3's own hosts, with or without a bucket before them.
// Other names under amazonaws.com can be anybody's.
var s3Host = regexp.MustCompile(
	`^([\w.-]+\.)?s3(-accesspoint)?(-fips|-accelerate|-external-1|express-[a-z0-9-]+)?(\.dualstack)?` +
		`([.-][a-z]{2,4}(-[a-z]+)+-\d+)?(\.vpce)?\.amazonaws\.(com|com\.cn|eu)(:443)?$`,
)

// CheckS3 refuses an address that is neither S3's nor the one that the operator has named.
func CheckS3(u *url.URL) error {
	if u.Scheme == "https" && s3Host.MatchString(u.Host) {
		return nil
	}
	named, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")))
	if err == nil && named.Host != "" && transport.SameHost(named, u) {
		return nil
	}
	return fmt.Errorf(
		"an AWS identity's keys are not sent to %s: spec.endpoint must be one of S3's, without spec.insecure, "+
			"or the one in helmrun's environment variable AWS_ENDPOINT_URL_S3. For another store, "+
			"name a Secret in spec.secretRef",
		transport.Scrub(u.Scheme+"://"+u.Host))
}

// OnlyS3 holds each request to CheckS3: a client makes its hosts out of the bucket's name and region too.
type OnlyS3 struct{ Next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (o OnlyS3) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := CheckS3(req.URL); err != nil {
		return nil, err
	}
	return o.Next.RoundTrip(req)
}
