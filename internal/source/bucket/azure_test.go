package bucket_test

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/helmrun/helmrun/internal/source/bucket"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	tenant, application = "aaaabbbb-0000-cccc-1111-dddd2222eeee", "00001111-aaaa-2222-bbbb-3333cccc4444"

	entraHost, governmentEntraHost = "login.microsoftonline.com", "login.microsoftonline.us"
	governmentBlobHost             = "shop.blob.core.usgovcloudapi.net"
)

var accountKey = base64.StdEncoding.EncodeToString([]byte(hidden))

// entra has Entra ID's flow for client credentials, for one application with one secret and one certificate.
type entra struct{ sawChain atomic.Bool }

func (e *entra) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	refuse := func(code int) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error": "invalid_client", "error_codes": [%d], "error_description": %q}`, code, hidden)
	}
	base := "https://" + r.Host + "/" + tenant
	tokenURL := base + "/oauth2/v2.0/token"
	switch address := "https://" + r.Host + r.URL.Path; {
	case address == base+"/v2.0/.well-known/openid-configuration":
		fmt.Fprintf(w, `{"issuer": %q, "authorization_endpoint": %q, "token_endpoint": %q}`,
			base+"/v2.0", base+"/oauth2/v2.0/authorize", tokenURL)
	case address != tokenURL:
		refuse(90002)
	case r.FormValue("grant_type") != "client_credentials" || r.FormValue("client_id") != application:
		refuse(700016)
	case !strings.HasPrefix(r.FormValue("scope")+" ", "https://storage.azure.com/.default "):
		refuse(70011)
	case r.FormValue("client_secret") != hidden && !e.isSigned(r.FormValue("client_assertion"), tokenURL):
		refuse(7000215)
	default:
		fmt.Fprintf(w, `{"token_type": "Bearer", "expires_in": 3599, "access_token": %q}`, goodToken+"-"+r.Host)
	}
}

func (e *entra) isSigned(assertion, audience string) bool {
	var claims jwt.RegisteredClaims
	token, err := jwt.ParseWithClaims(assertion, &claims,
		func(*jwt.Token) (any, error) { return testserver.RSAKey().Public(), nil })
	if err != nil {
		return false
	}
	e.sawChain.Store(token.Header["x5c"] != nil)
	return claims.Subject == application && claims.Issuer == application && claims.VerifyAudience(audience, true)
}

func azureWithKeys(t *testing.T) (*hosts, *entra, bucket.Options) {
	for _, name := range []string{"AZURE_AUTHORITY_HOST", "AZURE_REGIONAL_AUTHORITY_NAME", "MSAL_FORCE_REGION"} {
		t.Setenv(name, "")
	}
	account := func(issuer string) http.Handler {
		store := &testserver.AzureBlob{Key: accountKey, Signature: hidden + "+/=", Admits: func(token string) bool {
			return token == goodToken+"-"+issuer
		}}
		store.Put(chart)
		return store
	}
	signIn := &entra{}
	h := serveHosts(t, map[string]http.Handler{
		entraHost: signIn, governmentEntraHost: signIn, "azurite.test": account(""),
		blobHost: account(entraHost), governmentBlobHost: account(governmentEntraHost),
	})
	return h, signIn, bucket.Options{
		Provider: cloud.Azure, Endpoint: "https://" + blobHost, Bucket: "charts", Transport: h,
	}
}

func principal(more files) map[string][]byte {
	data := files{"tenantId": tenant + "\n", "clientId": application + "\r\n"}
	maps.Copy(data, more)
	return secret(data)
}

func TestAzureKeysAndSASTokens(t *testing.T) {
	const sas = "sv=2024-11-04&sp=rl&sig=" + hidden + "%2B%2F%3D"
	_, _, opts := azureWithKeys(t)
	for _, test := range []struct {
		endpoint string
		secret   files
		want     string
	}{
		{endpoint: "https://" + blobHost + "/", secret: files{"accountKey": accountKey + "\r\n"}},
		{endpoint: "https://azurite.test/shop", secret: files{"accountKey": accountKey}},
		{endpoint: blobHost, secret: files{"accountKey": utf16(t, accountKey+"\r\n")}},
		{endpoint: blobHost, secret: files{"sasKey": sas}},
		{endpoint: blobHost, secret: files{"sasKey": "\ufeff?" + sas}},
		{endpoint: blobHost, secret: files{"sasKey": "?" + sas + "\n"}},
		{endpoint: blobHost + "?sig=old&sr=c", secret: files{"sasKey": sas}},
		{endpoint: blobHost + "?" + sas},
		{endpoint: blobHost + "?sig=" + hidden, want: "has not expired"},
		{blobHost, files{"sasKey": "sig=" + hidden}, "has not expired"},
		{blobHost, files{"sasKey": "https://" + blobHost + "/charts?" + sas}, "is not a SAS token"},
		{blobHost, files{"sasKey": "sig=%" + hidden}, "is not a SAS token"},
		{blobHost, files{"accountKey": "b3RoZXI="}, "check the Secret's accountKey"},
		{blobHost, files{"accountKey": "AccountName=shop;AccountKey=" + hidden}, "not a connection string"},
		{blobHost, files{"accesskey": hidden}, "must hold accountKey, or sasKey"},
		{blobHost, files{"authorityHost": entraHost}, "must hold accountKey, or sasKey"},
		{"https://ci:" + hidden + "@" + blobHost, files{"sasKey": sas}, "with no password"},
		{"https://unknown.test", files{"sasKey": sas}, "Bad Gateway"},
	} {
		opts.Endpoint, opts.Secret = test.endpoint, nil
		if test.secret != nil {
			opts.Secret = secret(test.secret)
		}
		if test.want == "" {
			wantFiles(t, opts, chart)
		} else {
			wantRefusal(t, opts, test.want)
		}
	}
}

func TestAzureServicePrincipalWithASecret(t *testing.T) {
	h, _, opts := azureWithKeys(t)
	for _, test := range []struct {
		secret files
		want   string
	}{
		{files{"clientSecret": hidden, "authorityHost": "https://" + otherHost}, "must be one of Microsoft's"},
		{files{"clientSecret": hidden, "authorityHost": "http://" + entraHost}, "must be one of Microsoft's"},
		{files{"clientSecret": hidden, "authorityHost": governmentEntraHost}, "token is not sent to https://shop"},
		{files{"clientSecret": hidden, "tenantId": "../" + hidden}, "must be a tenant's ID or domain"},
		{files{"clientSecret": hidden, "tenantId": ""}, "none of them empty"},
		{files{"clientSecret": ""}, "none of them empty"},
		{files{"clientCertificate": hidden}, "clientCertificate of spec.secretRef's Secret can't be read"},
	} {
		opts.Secret = principal(test.secret)
		wantRefusal(t, opts, test.want)
	}
	if got := h.proxy.Requests(""); got > 0 {
		t.Errorf("%d requests were made with Secrets that are refused", got)
	}

	opts.Secret = principal(files{"clientSecret": hidden + "\n"})
	wantFiles(t, opts, chart)
	opts.Secret = principal(files{"clientSecret": hidden + "-old"})
	wantRefusal(t, opts, "AADSTS7000215")
	opts.Secret = principal(files{"clientSecret": hidden, "tenantId": "shop.example"})
	wantRefusal(t, opts, "AADSTS90002")
	opts.Secret = principal(files{"clientSecret": hidden, "authorityHost": "https://" + governmentEntraHost + "/\n"})
	opts.Endpoint = governmentBlobHost
	wantFiles(t, opts, chart)
	opts.Secret, opts.Endpoint = principal(files{"clientSecret": hidden, "authorityHost": "login.chinacloudapi.cn"}),
		"shop.blob.core.chinacloudapi.cn"
	wantRefusal(t, opts, "no token from Entra ID for the Secret's service principal: Bad Gateway")

	opts.Secret, opts.Endpoint, opts.Token = nil, blobHost, giveGoodToken
	wantRefusal(t, opts, "Storage Blob Data Reader")
}

func TestAzureServicePrincipalWithACertificate(t *testing.T) {
	_, signIn, opts := azureWithKeys(t)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	key := testserver.RSAKey()
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	bundle := testserver.RSAKeyPEM() + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	for sendChain, want := range map[string]bool{"": false, "false": false, "1": true, "True\n": true} {
		opts.Secret = principal(files{
			"clientCertificate":          "\ufeff" + strings.ReplaceAll(bundle, "\n", "\r\n"),
			"clientCertificateSendChain": sendChain,
		})
		wantFiles(t, opts, chart)
		if signIn.sawChain.Load() != want {
			t.Errorf("with clientCertificateSendChain %q, the chain was sent: %t", sendChain, !want)
		}
	}

	file := filepath.Join(t.TempDir(), "bundle.pem")
	if err := os.WriteFile(file, []byte(bundle), 0o600); err != nil {
		t.Fatal(err)
	}
	openssl := testenv.Program(t, toolbox.OpenSSL)
	packed, err := exec.CommandContext(t.Context(), openssl, "pkcs12", "-export", "-legacy",
		"-in", file, "-passout", "pass:"+hidden).Output()
	if err != nil {
		t.Fatal(err)
	}
	opts.Secret = principal(files{"clientCertificate": string(packed), "clientCertificatePassword": hidden + "\n"})
	wantFiles(t, opts, chart)
	opts.Secret = principal(files{"clientCertificate": string(packed), "clientCertificatePassword": hidden + "-old"})
	wantRefusal(t, opts, "with its clientCertificatePassword")
}

func TestOnlyAClientIDWithNoCredentialIsAManagedIdentity(t *testing.T) {
	for _, test := range []struct {
		secret map[string][]byte
		want   string
	}{
		{secret(files{"clientId": application + "\n"}), application},
		{principal(nil), application},
		{principal(files{"clientSecret": ""}), ""},
		{principal(files{"clientCertificate": hidden}), ""},
		{secret(files{"accountKey": accountKey}), ""},
	} {
		if got := bucket.ManagedIdentity(test.secret); got != test.want {
			t.Errorf("got %q for %q, want %q", got, test.secret, test.want)
		}
	}
}
