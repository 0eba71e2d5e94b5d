package bucket_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/source/bucket"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const accessKey, secretKey, sessionToken = "id-" + hidden, "key-" + hidden, "session-" + hidden

func keys(access, secret string) map[string][]byte {
	return map[string][]byte{"accesskey": []byte(access), "secretkey": []byte(secret)}
}

func TestStaticKeys(t *testing.T) {
	// Nothing but the source's own Secret may sign.
	t.Setenv("AWS_ACCESS_KEY_ID", accessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secretKey)
	_, opts := served(t, testserver.S3Options{AccessKey: accessKey, SecretKey: secretKey}, chart)
	for want, secret := range map[string]map[string][]byte{
		"access is denied": nil,
		"refused the credentials (InvalidAccessKeyId)":    keys(accessKey+"x", secretKey),
		"refused the credentials (SignatureDoesNotMatch)": keys(accessKey, secretKey+"x"),
		"must hold accesskey and secretkey":               {},
	} {
		opts.Secret = secret
		wantRefusal(t, opts, want)
	}
	opts.Secret = keys("\ufeff"+accessKey, secretKey+"\n")
	wantFiles(t, opts, chart)
}

func TestRegionAndTransport(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	var signed atomic.Value
	server := intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		signed.Store(r.Header.Get("Authorization"))
		return false
	})
	server.TLS = donor.TLS
	_, opts := served(t, server, chart)
	opts.Insecure, opts.Region, opts.Secret = false, "eu-north-1", keys(accessKey, secretKey)

	wantRefusal(t, opts, "unknown authority")
	opts.Transport = donor.Client().Transport
	wantFiles(t, opts, chart)
	if got := signed.Load().(string); !strings.Contains(got, "/eu-north-1/s3/") {
		t.Errorf("signed as %q", got)
	}
}

func TestRightsThatStopAtThePrefix(t *testing.T) {
	_, opts := served(t, intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/charts/web/") || r.URL.Query().Get("prefix") == "web/" {
			return false
		}
		w.WriteHeader(http.StatusForbidden)
		return true
	}), chart)
	wantRefusal(t, opts, "access is denied")
	opts.Prefix = "web/"
	wantFiles(t, opts, chart)
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	var visits atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer elsewhere.Close()
	_, opts := served(t, intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere.URL+r.RequestURI, http.StatusTemporaryRedirect)
		return true
	}), chart)

	opts.STS = &bucket.STS{Provider: "ldap", Endpoint: "http://" + opts.Endpoint, Secret: login(hidden)}
	wantRefusal(t, opts, "credentials don't follow a redirect")
	opts.Secret = keys(accessKey, secretKey)
	wantRefusal(t, opts, "status 307")
	if visits.Load() > 0 {
		t.Error("a redirect was followed")
	}
}

func login(password string) map[string][]byte {
	return map[string][]byte{"username": []byte("ci"), "password": []byte(password)}
}

func TestTemporaryKeys(t *testing.T) {
	_, base := served(
		t,
		testserver.S3Options{AccessKey: accessKey, SecretKey: secretKey, SessionToken: sessionToken},
		chart,
	)
	var calls atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		const namespace = "https://sts.amazonaws.com/doc/2011-06-15/"
		if r.FormValue("LDAPPassword") != hidden &&
			(r.FormValue("WebIdentityToken") != hidden || r.FormValue("RoleArn") != "reader") {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(
				w,
				"<ErrorResponse xmlns=%q><Error><Code>AccessDenied</Code><Message>%s</Message></Error></ErrorResponse>",
				namespace,
				r.FormValue("LDAPPassword"),
			)
			return
		}
		fmt.Fprintf(
			w,
			"<%[1]sResponse xmlns=%[2]q><%[1]sResult><Credentials>"+
				"<AccessKeyId>%[3]s</AccessKeyId><SecretAccessKey>%[4]s</SecretAccessKey>"+
				"<SessionToken>%[5]s</SessionToken><Expiration>%[6]s</Expiration>"+
				"</Credentials></%[1]sResult></%[1]sResponse>",
			r.FormValue(
				"Action",
			),
			namespace,
			accessKey,
			secretKey,
			sessionToken,
			time.Now().Add(time.Hour).Format(time.RFC3339),
		)
	}))
	defer service.Close()

	t.Run("ldap", func(t *testing.T) {
		opts := base
		opts.STS = &bucket.STS{Provider: "ldap", Endpoint: service.URL, Secret: login(hidden)}
		wantFiles(t, opts, chart)
		if got := calls.Load(); got != 1 {
			t.Errorf("asked for keys %d times, want once", got)
		}
		opts.STS.Secret = login(hidden + "x")
		wantRefusal(t, opts, "the token service "+service.URL+" refused the credentials (AccessDenied)")
		opts.STS.Secret = nil
		wantRefusal(t, opts, "must hold username and password")
	})

	t.Run("aws", func(t *testing.T) {
		token := filepath.Join(t.TempDir(), "token")
		if err := os.WriteFile(token, []byte(hidden), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
		t.Setenv("AWS_ROLE_ARN", "reader")
		t.Setenv("AWS_ENDPOINT_URL_STS", "")
		opts := base
		opts.STS = &bucket.STS{Provider: "aws", Endpoint: service.URL}
		calls.Store(0)
		wantRefusal(t, opts, "an identity's token is not sent to "+service.URL)
		if calls.Load() > 0 {
			t.Error("the token went to an endpoint that only the Bucket names")
		}
		t.Setenv("AWS_ENDPOINT_URL_STS", service.URL)
		wantFiles(t, opts, chart)
		t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "")
		wantRefusal(t, opts, "the pod has no AWS_WEB_IDENTITY_TOKEN_FILE")
	})

	t.Run("from the caller", func(t *testing.T) {
		opts := base
		opts.Credentials = func(context.Context) (bucket.Keys, error) {
			return bucket.Keys{AccessKeyID: accessKey, SecretAccessKey: secretKey, SessionToken: sessionToken}, nil
		}
		wantFiles(t, opts, chart)
		opts.Credentials = func(context.Context) (bucket.Keys, error) {
			return bucket.Keys{},
				errors.New("the pod has no role")
		}
		wantRefusal(t, opts, "the pod has no role")
	})
}
