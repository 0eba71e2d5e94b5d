package webhooktest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
)

// Names of the Secrets that the Triggers check.
const (
	WebhookSecret  = "helmrun-webhooks"
	RollbackSecret = "helmrun-rollback-tokens"
)

// Secrets returns the data of each Secret, with what value returns for each key.
func Secrets(value func(key string) string) map[string]map[string]string {
	secrets := map[string]map[string]string{WebhookSecret: {}, RollbackSecret: {}}
	for name, keys := range map[string][]string{WebhookSecret: {"github", "gitlab", "harbor", "distribution"},
		RollbackSecret: {"shop", "billing"}} {
		for _, key := range keys {
			secrets[name][key] = value(key)
		}
	}
	return secrets
}

// Token is the secret with which the genuine samples are sent.
func Token(key string) string { return "the-sample-secret-of-" + key }

// Sender is a service that sends one type of event.
type Sender struct {
	// Key is that of its secret. GitHub signs with it, GitLab has a header of its own, and the rest send a bearer
	// token.
	Key   string
	Event string
}

// Header returns what the sender puts on body, given a secret.
func (s Sender) Header(secret string, body []byte) http.Header {
	header := s.anonymous()
	switch s.Key {
	case "github":
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	case "gitlab":
		header.Set("X-Gitlab-Token", secret)
	default:
		header.Set("Authorization", "Bearer "+secret)
	}
	return header
}

func (s Sender) anonymous() http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	if s.Event != "" {
		header.Set("X-"+s.Key+"-Event", s.Event)
	}
	return header
}
