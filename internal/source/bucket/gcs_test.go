package bucket_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/helmrun/helmrun/internal/source/bucket"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func googleWithKeys(t *testing.T) (*hosts, bucket.Options) {
	store := &testserver.GCS{Admits: func(token string) bool { return token == testserver.GoogleKeyToken }}
	store.Put(chart)
	h := serveHosts(t, map[string]http.Handler{
		gcsHost:                    store,
		testserver.GoogleTokenHost: http.HandlerFunc(testserver.GoogleKeyTokens),
	})
	return h, bucket.Options{Provider: cloud.GCP, Endpoint: gcsHost, Bucket: "charts", Transport: h}
}

// utf16 returns text as Windows PowerShell saves it.
func utf16(t *testing.T, text string) string {
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestGoogleKeyAsPeopleSaveIt(t *testing.T) {
	h, opts := googleWithKeys(t)
	var trades atomic.Int32
	h.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Host == testserver.GoogleTokenHost {
			trades.Add(1)
		}
		return false
	})
	key := testserver.GoogleKey(nil)
	saved := []string{
		key, "\ufeff" + key, strings.ReplaceAll(key, "\n", "\r\n"), utf16(t, key),
		testserver.GoogleKey(map[string]any{"token_uri": "https://accounts.google.com/o/oauth2/token"}),
	}
	for _, file := range saved {
		opts.Secret = secret(files{"serviceaccount": file})
		wantFiles(t, opts, chart)
	}
	if got := int(trades.Load()); got != len(saved) {
		t.Errorf("%d tokens for %d downloads", got, len(saved))
	}

	opts.Secret = secret(files{"serviceaccount": testserver.GoogleKey(map[string]any{"private_key_id": "deleted"})})
	wantRefusal(t, opts, "the Secret's key was refused by Google (HTTP 400)")
	opts.Secret, opts.Token = nil, giveGoodToken
	wantRefusal(t, opts, "roles/storage.objectViewer")
}

func TestGoogleSecretsThatAreRefusedBeforeAnyRequest(t *testing.T) {
	h, opts := googleWithKeys(t)
	key := testserver.GoogleKey
	for _, test := range []struct{ file, want string }{
		{"", "must hold serviceaccount"},
		{base64.StdEncoding.EncodeToString([]byte(key(nil))), "is not a JSON object"},
		{key(map[string]any{"private_key": hidden}), "a private_key in PEM"},
		{key(map[string]any{"token_uri": "https://" + otherHost + "/token"}), "token_uri that is not Google's"},
		{key(map[string]any{"type": "authorized_user"}), "must have the type service_account"},
		{key(map[string]any{"type": "impersonated_service_account"}), "must have the type service_account"},
		{key(map[string]any{
			"type":              "external_account",
			"token_url":         "https://" + otherHost + "/token",
			"credential_source": map[string]string{"file": "clouds_test.go"},
		}), "must have the type service_account"},
	} {
		opts.Secret = secret(files{"serviceaccount": test.file})
		wantRefusal(t, opts, test.want)
	}
	opts.Secret, opts.Endpoint = secret(files{"serviceaccount": key(nil)}), otherHost
	wantRefusal(t, opts, "token is not sent to https://"+otherHost)
	opts.Endpoint, opts.Insecure = gcsHost, true
	wantRefusal(t, opts, "without spec.insecure")
	if got := h.proxy.Requests(""); got > 0 {
		t.Errorf("%d requests were made", got)
	}
}
