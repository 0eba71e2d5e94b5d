package cloud

import "testing"

func TestOnlyAmazonsRegistriesAreECR(t *testing.T) {
	for host, want := range map[string]string{
		"123456789012.dkr.ecr.eu-west-1.amazonaws.com":           "https://api.ecr.eu-west-1.amazonaws.com",
		"123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn":       "https://api.ecr.cn-north-1.amazonaws.com.cn",
		"123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com":  "https://ecr-fips.us-gov-west-1.amazonaws.com",
		"123456789012.dkr-ecr.eu-west-1.on.aws":                  "https://ecr.eu-west-1.api.aws",
		"123456789012.dkr.ecr.eu-west-1.amazonaws.com.evil.test": "",
		// These are buckets, which anybody can name.
		"123456789012.dkr.ecr.s3.amazonaws.com":           "",
		"123456789012.dkr.ecr.s3-eu-west-1.amazonaws.com": "",
	} {
		if _, got, isAmazons := ecrEndpoint(host, "us-east-1"); got != want || isAmazons != (want != "") {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}
