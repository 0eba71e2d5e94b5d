package testserver

import (
	"encoding/json"
	"maps"
	"net/http"

	"github.com/golang-jwt/jwt/v4"
)

const (
	// GoogleTokenHost is where GoogleKeyTokens must be served.
	GoogleTokenHost = "oauth2.googleapis.com"
	// GoogleKeyToken is what it hands out.
	GoogleKeyToken = "ya29.s3cr3t"

	googleTokenURL = "https://" + GoogleTokenHost + "/token"
	googleAccount  = "reader@shop.iam.gserviceaccount.com"
)

// GoogleKey returns the key file of a service account, with some fields changed.
func GoogleKey(changes map[string]any) string {
	fields := map[string]any{
		"type":            "service_account",
		"project_id":      "shop",
		"private_key_id":  "key-1",
		"private_key":     RSAKeyPEM(),
		"client_email":    googleAccount,
		"token_uri":       googleTokenURL,
		"universe_domain": "googleapis.com",
	}
	maps.Copy(fields, changes)
	file, _ := json.MarshalIndent(fields, "", "  ")
	return string(file) + "\n"
}

// GoogleKeyTokens trades a JWT that GoogleKey has signed for a token, if it asks only to read Cloud Storage.
func GoogleKeyTokens(w http.ResponseWriter, r *http.Request) {
	claims := jwt.MapClaims{}
	assertion, err := jwt.ParseWithClaims(r.FormValue("assertion"), claims,
		func(*jwt.Token) (any, error) { return RSAKey().Public(), nil }, jwt.WithValidMethods([]string{"RS256"}))
	isGrant := r.URL.Path == "/token" && r.FormValue("grant_type") == "urn:ietf:params:oauth:grant-type:jwt-bearer"
	isValid := err == nil && assertion.Header["kid"] == "key-1" && claims["iss"] == googleAccount &&
		claims["aud"] == googleTokenURL && claims["scope"] == "https://www.googleapis.com/auth/devstorage.read_only"
	if !isGrant || !isValid {
		answerJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant", "error_description": "s3cr3t"})
		return
	}
	answerJSON(w, http.StatusOK, map[string]any{"access_token": GoogleKeyToken, "expires_in": 3599})
}
