package cloud

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

func TestOnlyS3sOwnHostsAreS3(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_S3", "https://store.test:9000")
	for address, want := range map[string]bool{
		"https://s3.amazonaws.com":                                    true,
		"https://s3-eu-west-1.amazonaws.com":                          true,
		"https://charts.s3.dualstack.eu-west-1.amazonaws.com":         true,
		"https://s3-fips.us-gov-west-1.amazonaws.com:443":             true,
		"https://s3.cn-north-1.amazonaws.com.cn":                      true,
		"https://bucket.vpce-0a1-b2c.s3.us-east-1.vpce.amazonaws.com": true,
		"https://store.test:9000":                                     true,
		"http://store.test:9000":                                      false,
		"https://store.test":                                          false,
		"http://s3.amazonaws.com":                                     false,
		"https://s3.amazonaws.com.example.com":                        false,
		"https://s3.execute-api.us-east-1.amazonaws.com":              false,
		"https://s3-1.us-east-1.elb.amazonaws.com":                    false,
		"https://a-1.s3-object-lambda.us-east-1.amazonaws.com":        false,
	} {
		u, _ := url.Parse(address)
		if err := CheckS3(u); (err == nil) != want {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestEachRequestIsHeldToS3(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_S3", "https://store.test:9000")
	// With no transport behind it, a request that was let through would panic.
	if resp, err := (OnlyS3{}).RoundTrip(httptest.NewRequest(http.MethodGet, "https://other.test/", nil)); err == nil {
		_ = resp.Body.Close()
		t.Error("a request for another host was answered")
	}
}
