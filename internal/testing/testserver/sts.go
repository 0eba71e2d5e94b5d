package testserver

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// AWSSessionToken comes with the keys that the mock of STS hands out.
const AWSSessionToken = "only-the-mocks-take-this-session"

const stsAnswer = `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials>
<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken>
<Expiration>%s</Expiration>
</Credentials></%[1]sResult></%[1]sResponse>`

// NewSTS is a mock of a token service on loopback. It trades secret, as a web identity token or as an LDAP password,
// for the mocks' keys, which claim to last for life.
func NewSTS(t testing.TB, secret string, life time.Duration) *Server {
	t.Helper()
	return Serve(t, Options{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("WebIdentityToken")+r.FormValue("LDAPPassword") != secret {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(
				w,
				`<ErrorResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><Error><Code>AccessDenied</Code>`+
					`</Error></ErrorResponse>`,
			)
			return
		}
		fmt.Fprintf(
			w,
			stsAnswer,
			r.FormValue("Action"),
			AWSAccessKey,
			AWSSecretKey,
			AWSSessionToken,
			time.Now().Add(life).UTC().Format(time.RFC3339),
		)
	}))
}

// WebIdentityEnv is AWSEnv for a pod that has no keys, only a token to trade at sts.
func WebIdentityEnv(t testing.TB, endpoint string, sts *Server, token string) map[string]string {
	t.Helper()
	env, file := AWSEnv(endpoint), filepath.Join(t.TempDir(), "token")
	failOnError(t, os.WriteFile(file, []byte(token), 0o600))
	env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], env["AWS_ENDPOINT_URL_STS"] = "", "", sts.URL
	env["AWS_WEB_IDENTITY_TOKEN_FILE"], env["AWS_ROLE_ARN"] = file, "arn:aws:iam::123456789012:role/charts"
	return env
}
