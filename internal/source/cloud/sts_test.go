package cloud

import "testing"

func TestOnlyAmazonsOwnHostsAreSTS(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_STS", "https://sts.test/")
	for endpoint, want := range map[string]bool{
		"https://sts.amazonaws.com":                             true,
		"https://sts.eu-north-1.amazonaws.com":                  true,
		"https://sts-fips.us-gov-west-1.amazonaws.com":          true,
		"https://sts.cn-north-1.amazonaws.com.cn":               true,
		"https://vpce-0a1-b2c.sts.us-east-1.vpce.amazonaws.com": true,
		"https://sts.test":                                      true,
		"":                                                      false,
		"http://sts.amazonaws.com":                              false,
		"https://sts.s3-us-west-2.amazonaws.com":                false,
		"https://a1.execute-api.us-east-1.amazonaws.com":        false,
		"https://sts.amazonaws.com.example.com":                 false,
		"https://example.com/https://sts.amazonaws.com":         false,
	} {
		if got := CheckSTS(endpoint) == nil; got != want {
			t.Errorf("%s is taken for Amazon's: %v, want %v", endpoint, got, want)
		}
	}
}
