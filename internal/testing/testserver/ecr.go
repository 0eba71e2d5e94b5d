package testserver

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// The keys that the mocks of AWS accept.
const (
	AWSAccessKey = "AKIAHELMRUNTESTS0000"
	AWSSecretKey = "only-the-mocks-take-this-key"
)

// ECR is a mock of Amazon's registry: a real registry that takes only the passwords which its API hands out.
type ECR struct {
	*Registry
	API *Server

	passwords sync.Map
}

// NewECR serves on host until the test ends. Its tokens claim to last for life.
func NewECR(t testing.TB, host string, life time.Duration) *ECR {
	t.Helper()
	e := &ECR{}
	e.Registry = NewRegistry(t, Options{Host: host, Wrap: func(store http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			if _, issued := e.passwords.Load(password); user != "AWS" || !issued {
				w.Header().Set("WWW-Authenticate", `Basic realm="ecr"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			store.ServeHTTP(w, r)
		})
	}})
	e.API = Serve(t, Options{Host: host}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signature := r.Header.Get("Authorization")
		if !strings.Contains(signature, "Credential="+AWSAccessKey+"/") ||
			!strings.Contains(signature, "/ecr/aws4_request") ||
			!strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".GetAuthorizationToken") {
			http.Error(w, `{"__type":"UnrecognizedClientException"}`, http.StatusBadRequest)
			return
		}
		password := rand.Text()
		e.passwords.Store(password, true)
		fmt.Fprintf(w, `{"authorizationData":[{"authorizationToken":%q,"expiresAt":%d.0,"proxyEndpoint":%q}]}`,
			base64.StdEncoding.EncodeToString([]byte("AWS:"+password)), time.Now().Add(life).Unix(), e.URL)
	}))
	return e
}

// Expire ends every token that has been handed out.
func (e *ECR) Expire() { e.passwords.Clear() }

// AWSEnv returns the environment of a process whose identity is the mocks' keys, and whose every AWS API is at
// endpoint. It switches off instance metadata, and every other way of finding an identity.
func AWSEnv(endpoint string) map[string]string {
	return map[string]string{
		"AWS_EC2_METADATA_DISABLED":              "true",
		"AWS_REGION":                             "eu-west-1",
		"AWS_ENDPOINT_URL":                       endpoint,
		"AWS_ENDPOINT_URL_ECR":                   endpoint,
		"AWS_ENDPOINT_URL_S3":                    endpoint,
		"AWS_ENDPOINT_URL_STS":                   endpoint,
		"AWS_ACCESS_KEY_ID":                      AWSAccessKey,
		"AWS_SECRET_ACCESS_KEY":                  AWSSecretKey,
		"AWS_SESSION_TOKEN":                      "",
		"AWS_CONFIG_FILE":                        os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE":            os.DevNull,
		"AWS_PROFILE":                            "",
		"AWS_WEB_IDENTITY_TOKEN_FILE":            "",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI":     "",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "",
	}
}
