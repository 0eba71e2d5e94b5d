package bucket

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"cloud.google.com/go/auth"
	storage "google.golang.org/api/storage/v1"

	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/transport"
)

const googleTokenURL = "https://oauth2.googleapis.com/token"

// googleKey is all that is read of a service account's key file. The SDK's own loader is not given the file: other
// types of it name files to read, programs to run and URLs to call.
type googleKey struct {
	Type         string `json:"type"`
	Email        string `json:"client_email"`
	PrivateKeyID string `json:"private_key_id"`
	PrivateKey   string `json:"private_key"`
	TokenURI     string `json:"token_uri"`
}

func parseGoogleKey(secret map[string][]byte) (googleKey, error) {
	const (
		subject = "the key serviceaccount of spec.secretRef's Secret"
		fix     = "put in it the file that gcloud iam service-accounts keys create writes"
	)
	// Old files name the same service by its former URLs.
	tokenURIs := []string{
		"", googleTokenURL, "https://accounts.google.com/o/oauth2/token", "https://www.googleapis.com/oauth2/v4/token",
	}
	var key googleKey
	file := textOf(secret["serviceaccount"])
	err := json.Unmarshal([]byte(file), &key)
	block, _ := pem.Decode([]byte(key.PrivateKey))
	switch {
	case file == "":
		return key, errors.New("the Secret of spec.secretRef must hold serviceaccount, a service account's JSON key. " +
			"For HMAC keys, set spec.provider to generic")
	case err != nil:
		return key, fmt.Errorf("%s is not a JSON object: %s", subject, fix)
	case key.Type != "service_account":
		return key, fmt.Errorf("%s must have the type service_account: %s. For workload identity, "+
			"set spec.serviceAccountName in place of spec.secretRef", subject, fix)
	case key.Email == "" || block == nil:
		return key, fmt.Errorf("%s lacks client_email, or a private_key in PEM: %s", subject, fix)
	case !slices.Contains(tokenURIs, key.TokenURI):
		return key, fmt.Errorf("%s has a token_uri that is not Google's: set it to %s", subject, googleTokenURL)
	}
	return key, nil
}

// googleKeyToken trades the Secret's key for tokens that can only read Cloud Storage.
func googleKeyToken(opts Options) (TokenFunc, error) {
	key, err := parseGoogleKey(opts.Secret)
	if err != nil {
		return nil, err
	}
	provider, err := auth.New2LOTokenProvider(&auth.Options2LO{
		Email:        key.Email,
		PrivateKey:   []byte(key.PrivateKey),
		PrivateKeyID: key.PrivateKeyID,
		TokenURL:     googleTokenURL,
		Scopes:       []string{storage.DevstorageReadOnlyScope},
		Client:       noRedirects(opts.Transport),
	})
	if err != nil {
		return nil, err
	}
	return opts.cached(func(ctx context.Context) (cloud.Token, error) {
		token, err := provider.Token(ctx)
		if refused, ok := errors.AsType[*auth.Error](err); ok && refused.Response != nil {
			return cloud.Token{}, googleKeyRefusal(refused.Response.StatusCode)
		}
		if err != nil {
			return cloud.Token{}, fmt.Errorf("no token from Google for the Secret's key: %w", transport.Explain(err))
		}
		return cloud.Token{Value: token.Value, Expires: token.Expiry}, nil
	}), nil
}

func googleKeyRefusal(status int) error {
	if status == http.StatusBadRequest || status == http.StatusUnauthorized {
		return fmt.Errorf("the Secret's key was refused by Google (HTTP %d): check that the key and its "+
			"service account still exist, and are enabled", status)
	}
	return fmt.Errorf("no token from Google for the Secret's key: %w", transport.StatusError(status))
}
